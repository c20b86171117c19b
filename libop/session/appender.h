/* Puts blocks into a session's files. Private to libop/session. */
#ifndef OP_SESSION_APPENDER_H
#define OP_SESSION_APPENDER_H

#include "libop/session/block.h"
#include "libop/session/writer.h"

struct op_appended_file {
	uint64_t size;
	uint64_t size_when_compacted;
	uint64_t unpacked_size; /* of its blocks; with those of an earlier run, at least that */
	uint32_t blocks_since_compacted;
};

struct op_appender {
	const char *path;
	int folder;
	int manifest; /* locked, to tell readers that the recording goes on */
	ZSTD_CCtx *zstd;
	OP_VEC(struct op_appended_file) files; /* by enum op_session_file */
	struct op_buffer packed;
};

/* Borrows `path`. Close it even after a failure. */
OP_MUST_CHECK struct op_error *op_appender_open(struct op_appender *appender, const char *path);
void op_appender_close(struct op_appender *appender);

/* Go on after the first `size` bytes of an existing file. */
OP_MUST_CHECK struct op_error *op_appender_resume(struct op_appender *appender, uint32_t file,
						  uint64_t size);

/* Append `payload` as the block of `epoch`, and empty it. Sample files are compacted as they grow.
 */
OP_MUST_CHECK struct op_error *op_appender_write(struct op_appender *appender, uint32_t file,
						 uint32_t epoch, struct op_payload *payload);

/* Write an image's ELF file, in place of any earlier one. */
OP_MUST_CHECK struct op_error *op_appender_write_elf(struct op_appender *appender,
						     struct op_file_name name,
						     const struct op_elf_copy *elf);

#endif
