/* The members of an archive, by name. Nothing is unpacked to disk, so no name is ever a path. */
#ifndef OP_SESSION_ZIP_READER_H
#define OP_SESSION_ZIP_READER_H

#include <stdint.h>

#include "libop/base/error.h"

/* Of a member, and of the file. Debian's minizip writes larger ones, but cannot read them. */
#define OP_ZIP_SIZE_LIMIT (UINT32_MAX - 1)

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
 * Errors: OP_ECORRUPT, OP_EUNSUPPORTED past OP_ZIP_SIZE_LIMIT, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_zip_reader_unpack(struct op_zip_reader *reader, const char *name,
						    int *fd);

#endif
