/* The members of an archive, by name. Nothing is unpacked to disk, so no name is ever a path. */
#ifndef OP_SESSION_ZIP_READER_H
#define OP_SESSION_ZIP_READER_H

#include <stdint.h>

#include "libop/base/error.h"

#define OP_ZIP_MEMBER_LIMIT (UINT64_C(16) << 30)

enum {
	/* The extra field "extended timestamp": a byte of flags, then seconds since 1970. */
	OP_ZIP_TIME_FIELD = 0x5455,
	OP_ZIP_HAS_MTIME = 1,
};

struct op_zip_reader;

/* Errors: OP_ECORRUPT, OP_ESYSTEM. */
OP_MUST_CHECK struct op_error *op_zip_reader_open(const char *path, struct op_zip_reader **reader);
void op_zip_reader_close(struct op_zip_reader *reader);

/*
 * A file in memory with the member's bytes and mtime; -1 if there is no such member.
 * Errors: OP_ECORRUPT, OP_EUNSUPPORTED past OP_ZIP_MEMBER_LIMIT, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_zip_reader_unpack(struct op_zip_reader *reader, const char *name,
						    int *fd);

#endif
