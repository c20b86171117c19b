#include "config.h"

#include "libop/image/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

/* With libcurl and its TLS, linking the library would cost every run some milliseconds. */
#define LIBRARY "libdebuginfod.so.1"
#define EACH_CALL(CALL)                                                                            \
	CALL(begin)                                                                                \
	CALL(end)                                                                                  \
	CALL(find_debuginfo)                                                                       \
	CALL(find_executable)                                                                      \
	CALL(find_source)                                                                          \
	CALL(set_progressfn)                                                                       \
	CALL(get_url)

struct op_debuginfod_client {
#define DECLARE(name) __typeof__(debuginfod_##name) *(name);
	EACH_CALL(DECLARE)
	debuginfod_client *handle;
};

/* The request in hand, for the library's callback. */
static _Thread_local struct request {
	const struct op_debuginfod *servers;
	struct op_download download;
} request;

static int hear_progress(debuginfod_client *handle, long done, long total)
{
	/* Before it has a URL, the library may be counting files in its cache. */
	bool counts_bytes = request.servers->client->get_url(handle);

	request.download.done = counts_bytes && done > 0 ? (uint64_t)done : 0;
	request.download.total = counts_bytes && total > 0 ? (uint64_t)total : 0;
	request.servers->show(&request.download);
	request.download.reports++;
	return 0;
}

static struct op_debuginfod_client *begin(void)
{
	OP_AUTO_FREE struct op_debuginfod_client *client = calloc(1, sizeof(*client));
	void *library = dlopen(LIBRARY, RTLD_LAZY);
	bool is_whole = true;

	if (!client || !library)
		return NULL;
#define LOAD(name) is_whole &= !!(client->name = dlsym(library, "debuginfod_" #name));
	EACH_CALL(LOAD)
	if (!is_whole || !(client->handle = client->begin()))
		return NULL;
	client->set_progressfn(client->handle, hear_progress);
	return OP_TAKE(client);
}

/* A descriptor, or a negated errno. */
static int find(const struct op_debuginfod_client *client, const struct op_download *download,
		const struct op_build_id *id, char **path)
{
	const unsigned char *hex = (const unsigned char *)id->hex;

	if (download->kind == OP_DOWNLOAD_SOURCE)
		return client->find_source(client->handle, hex, 0, download->name, path);
	if (download->kind == OP_DOWNLOAD_IMAGE)
		return client->find_executable(client->handle, hex, 0, path);
	return client->find_debuginfo(client->handle, hex, 0, path);
}

char *op_debuginfod_fetch(struct op_debuginfod *servers, enum op_download_kind kind,
			  const struct op_build_id *id, const char *name)
{
	char *path = NULL;

	if (!servers->urls || servers->failure || !*id->hex)
		return NULL;
	if (!servers->client && !(servers->client = begin())) {
		servers->failure = LIBRARY " cannot be loaded; install libdebuginfod1";
		return NULL;
	}
	request = (struct request){ servers, { kind, name } };
	OP_AUTO_CLOSE int fd = find(servers->client, &request.download, id, &path);
	request.download.is_over = true;
	if (request.download.reports)
		servers->show(&request.download);
	/* A server that is down would cost its time-out again for each image. */
	if (fd == -ETIME || fd == -ECONNREFUSED || fd == -EHOSTUNREACH)
		servers->failure = strerror(-fd);
	return fd < 0 ? NULL : path;
}

void op_debuginfod_free(struct op_debuginfod *servers)
{
	if (servers->client)
		servers->client->end(servers->client->handle);
	free(OP_TAKE(servers->client));
}

#else

char *op_debuginfod_fetch(struct op_debuginfod *servers, enum op_download_kind kind,
			  const struct op_build_id *id, const char *name)
{
	(void)kind;
	(void)id;
	(void)name;
	servers->failure = "this opsis was built without it; install libdebuginfod-dev, and build "
			   "one that is not static";
	return NULL;
}

void op_debuginfod_free(struct op_debuginfod *servers)
{
	(void)servers;
}

#endif
