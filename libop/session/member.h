/* A file on its way into an archive, of either form. */
#ifndef OP_SESSION_MEMBER_H
#define OP_SESSION_MEMBER_H

#include "libop/base/parse.h"
#include "libop/base/pool.h"

struct op_member {
	const char *name;   /* in the session's folder: relative, and with no ".." */
	const char *origin; /* the path of `fd`; NULL if it comes from the session */
	/* Where a tree would hold all of `fd` in place of that, such as /usr/bin/ls. Or NULL. */
	const char *system_path;
	int fd;
	uint64_t start, size;
	const op_range_vec *parts; /* sorted; the rest is left as zeros. NULL for all */
	uint64_t mtime_ns;
	bool is_compressed;
};

struct op_member_sink {
	void *context;
	struct op_error *(*put)(void *context, const struct op_member *member);
};

/* Put a member whose bytes are in memory. */
OP_MUST_CHECK struct op_error *op_member_put_bytes(const struct op_member_sink *sink,
						   struct op_member member, struct op_bytes bytes);

typedef struct op_error *op_chunk_taker(void *context, struct op_bytes chunk);

/* Call `take` with all of its bytes, in order. Errors: OP_ECORRUPT if its file has shrunk. */
OP_MUST_CHECK struct op_error *op_member_read(const struct op_member *member, op_chunk_taker *take,
					      void *context);

#endif
