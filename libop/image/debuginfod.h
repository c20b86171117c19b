/* Files from the servers in $DEBUGINFOD_URLS. libdebuginfod is loaded at the first request. */
#ifndef OP_IMAGE_DEBUGINFOD_H
#define OP_IMAGE_DEBUGINFOD_H

#include "libop/image/identity.h"

enum op_download_kind {
	OP_DOWNLOAD_DEBUG_FILE,
	OP_DOWNLOAD_IMAGE,
	OP_DOWNLOAD_SOURCE,
};

struct op_download {
	enum op_download_kind kind;
	const char *name;     /* of the image, or the source's path in the debug information */
	uint64_t done, total; /* bytes; `total` is 0 while it is not known */
	unsigned reports;     /* how often it has been shown before */
	bool is_over;
};

/* A zeroed one asks no server. */
struct op_debuginfod {
	const char *urls; /* $DEBUGINFOD_URLS, which the library reads for itself */
	/* Called while the network is waited for, and once after. A cached file needs no call. */
	void (*show)(const struct op_download *download);
	const char *failure; /* why no more is asked, or NULL */
	struct op_debuginfod_client *client;
};

/* The path of the file in the user's cache, which the caller frees; NULL if it is not to be had. */
char *op_debuginfod_fetch(struct op_debuginfod *servers, enum op_download_kind kind,
			  const struct op_build_id *id, const char *name);
void op_debuginfod_free(struct op_debuginfod *servers);

#endif
