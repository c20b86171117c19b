#include "libimport/perf/origin.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "daemon/pipeline/locate.h"
#include "libimport/perf/kernel.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"

/* perf creates its file, and then takes up to this long to start sampling. */
#define START_UP_TIME (5 * OP_SECOND)
#define FAR_FUTURE (UINT64_MAX / 2)

enum {
	USUAL_CHAIN_LIMIT = 127,
};

void op_perf_origin_free(struct op_perf_origin *origin)
{
	op_queue_free(&origin->our_kernel);
	op_pool_free(&origin->text);
}

static uint64_t ns_of(struct statx_timestamp stamp)
{
	return (uint64_t)stamp.tv_sec * OP_SECOND + stamp.tv_nsec;
}

/* Where a file system has no time of birth, the last change stands for it. */
static struct statx status_of(int fd)
{
	struct statx status = { 0 };

	statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status);
	if (!(status.stx_mask & STATX_BTIME) || ns_of(status.stx_btime) > ns_of(status.stx_mtime))
		status.stx_btime = status.stx_mtime;
	return status;
}

const char *op_perf_cached(struct op_perf_origin *origin, const struct op_build_id *id,
			   const char *part)
{
	const char *folder = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (!*id->hex || !(folder || home))
		return NULL;
	const char *path =
		op_pool_printf(&origin->text, "%s%s/.build-id/%.2s/%s/%s", folder ?: home,
			       folder ? "" : "/.debug", id->hex, id->hex + 2, part);
	return path && !access(path, R_OK) ? path : NULL;
}

/* File systems hand a freed inode out again at once, but with another generation. */
static bool is_untouched_since_mapped(const struct op_perf_origin *origin,
				      const struct op_record *record, int fd)
{
	struct statx status = status_of(fd);
	long generation = 0;

	if (record->map.generation && !ioctl(fd, FS_IOC_GETVERSION, &generation) &&
	    (uint32_t)generation != record->map.generation)
		return false;
	/* perf links files into its cache, which sets their ctime. */
	uint64_t changed = ns_of(status.stx_nlink > 1 ? status.stx_mtime : status.stx_ctime);
	return status.stx_ino == record->map.inode &&
	       changed <= record->time + origin->time_to_1970;
}

static bool changed_while_recording(const struct op_perf_origin *origin, int fd)
{
	uint64_t changed = ns_of(status_of(fd).stx_ctime);

	return changed > origin->recorded.start && changed <= origin->recorded.end;
}

static struct op_error *open_with_id(const char *path, const struct op_build_id *id,
				     struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	OP_TRY(op_image_open_path(path, OP_IMAGE_COPY, &image));
	if (!op_perf_id_matches(id, &op_image_info(image)->identity.build_id))
		return op_error_new(OP_EREFUSED, "the file there now has another build id");
	*out = OP_TAKE(image);
	return NULL;
}

static struct op_error *find_by_id(struct op_perf_origin *origin, const char *path,
				   const struct op_build_id *id, struct op_image **image)
{
	struct op_error *error = open_with_id(path, id, image);
	const char *copy = error ? op_perf_cached(origin, id, "elf") : NULL;
	struct op_error *reason = NULL;

	if (error && !(copy && op_succeeded(open_with_id(copy, id, image))))
		reason =
			op_error_new(OP_ENOTFOUND,
				     "%s, and perf's cache has no copy of %s; import it again with "
				     "the file that ran under --root",
				     error->message, id->hex);
	op_error_free(error);
	return reason;
}

/* `perf inject --jit` writes these after the recording, with a mapping for each. */
static bool is_injected(const char *path)
{
	return !fnmatch("jitted-[0-9]*-[0-9]*.so", op_path_base(path), 0);
}

static struct op_error *find_file(void *context, const struct op_record *record, const char *path,
				  struct op_image **image)
{
	struct op_perf_origin *origin = context;
	struct op_build_id listed = op_perf_facts_build_id(&origin->file->facts, path);
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY_ALLOC(path = op_pool_printf(&origin->text, "%s%s", origin->root ?: "", path));
	if (*record->map.build_id.hex)
		return find_by_id(origin, path, &record->map.build_id, image);

	struct op_error *missing = op_file_open_regular(path, &fd);
	if (missing && !*listed.hex)
		return missing;
	op_error_free(missing);
	bool is_same =
		fd >= 0 && (is_injected(path) || is_untouched_since_mapped(origin, record, fd));
	if (is_same && !*listed.hex)
		return op_locate_open(OP_TAKE_FD(fd), path, image);
	if (!*listed.hex)
		return op_error_new(OP_EREFUSED,
				    "the file there now is not known to be the one that ran, as "
				    "perf kept no build id; record with --buildid-mmap");
	if (fd >= 0 && !is_same && changed_while_recording(origin, fd))
		return op_error_new(
			OP_EREFUSED,
			"the file was replaced during the recording, and perf kept only "
			"its last build id; record with --buildid-mmap");
	return find_by_id(origin, path, &listed, image);
}

static struct op_error *find_vdso(void *context, const struct op_record *record,
				  struct op_bytes *contents)
{
	return op_perf_kernel_vdso(context, record, contents);
}

static const char *distrust_of_map(const struct op_perf_origin *origin, int fd, uint64_t start)
{
	struct statx status = status_of(fd);
	uint64_t began = start + origin->time_to_1970, born = ns_of(status.stx_btime);

	if (status.stx_uid != origin->owner && status.stx_uid && origin->owner)
		return "another user owns its perf map";
	if (born > origin->recorded.end)
		return "its perf map is newer than the recording";
	if (start && born + OP_SECOND < began)
		return "its perf map is older than the process";
	return NULL;
}

static int open_perf_map(void *context, uint32_t pid, uint64_t start, const char **distrust)
{
	const struct op_perf_origin *origin = context;
	OP_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	/* Pids mean nothing on another machine, unless the user has brought its files. */
	if (!origin->root && op_perf_kernel_is_elsewhere(origin))
		return -1;
	snprintf(path, sizeof(path), "%s/tmp/perf-%u.map", origin->root ?: "", pid);
	if (!op_succeeded(op_file_open_regular(path, &fd)))
		return -1;
	*distrust = origin->root ? NULL : distrust_of_map(origin, fd, start);
	return *distrust ? -1 : OP_TAKE_FD(fd);
}

static uint64_t now(void *context)
{
	const struct op_perf_origin *origin = context;

	return origin->is_going_on ? op_now() : FAR_FUTURE;
}

/*
 * perf's clock counts from about the boot. If that was not this one, as the age of the file shows,
 * then only that age is left to go by.
 */
static void find_times(struct op_perf_origin *origin, uint64_t start)
{
	struct statx status = status_of(origin->file->fd);
	bool is_file = S_ISREG(status.stx_mode);
	uint64_t created = is_file ? ns_of(status.stx_btime) : op_clock_read(CLOCK_REALTIME);
	bool has_times = origin->file->layout.events.at->sample_type & PERF_SAMPLE_TIME;
	bool may_be_this_boot = has_times && start + op_time_to_1970() <= created + START_UP_TIME &&
				!op_perf_kernel_is_elsewhere(origin);

	origin->time_to_1970 = origin->file->facts.time_to_1970
				       ?: may_be_this_boot ? op_time_to_1970()
							   : created - start;
	origin->recorded = (struct op_range){ start + origin->time_to_1970,
					      is_file ? ns_of(status.stx_mtime) : UINT64_MAX };
	origin->is_going_on = !is_file && may_be_this_boot;
	origin->owner = is_file ? status.stx_uid : geteuid();
}

struct op_host op_perf_origin_host(struct op_perf_origin *origin, uint64_t start)
{
	const struct op_perf_layout *layout = &origin->file->layout;

	find_times(origin, start);
	struct op_host host = {
		.context = origin,
		.now = now,
		.find_file = find_file,
		.find_vdso = find_vdso,
		.open_perf_map = open_perf_map,
		.counts_idle_task = true,
		.kallsyms_path = origin->kallsyms_path,
		.kernel_chain_limit = layout->events.at->sample_max_stack ?: USUAL_CHAIN_LIMIT,
		.time_to_1970 = origin->time_to_1970,
	};

	op_locate_set_limits(&host, 0);
	return host;
}
