/* The end of what a command has written. It starts zeroed. */
#ifndef OP_TOP_TRANSCRIPT_H
#define OP_TOP_TRANSCRIPT_H

#include "libop/base/pool.h"
#include "libop/base/vec.h"

enum {
	OP_TRANSCRIPT_SIZE = 64 << 10
};

struct op_transcript {
	char ring[OP_TRANSCRIPT_SIZE];
	uint64_t written;
};

typedef OP_VEC(const char *) op_text_vec;

/* Take some of what `*fd`, which does not block, has ready. At its end, close it. */
void op_transcript_read(struct op_transcript *transcript, int *fd);

/* Append its lines, escaped and in `pool`. If the start is gone, the first line says so. */
OP_MUST_CHECK struct op_error *op_transcript_lines(const struct op_transcript *transcript,
						   struct op_pool *pool, op_text_vec *lines);

#endif
