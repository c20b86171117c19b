/* A session's files: runs of checksummed zstd blocks, one an epoch. Private to libop/session. */
#ifndef OP_SESSION_BLOCK_H
#define OP_SESSION_BLOCK_H

#include <zstd.h>

#include "libop/session/table.h"

enum {
	OP_SESSION_VERSION = 1
};

/* Stored numbers. An image's file is OP_FILE_IMAGES plus its id. */
enum op_session_file {
	OP_FILE_MANIFEST,
	OP_FILE_TASKS,
	OP_FILE_STACKS,
	OP_FILE_TIMELINE,
	OP_FILE_REGIONS,
	OP_FILE_IMAGES = 16,
};
enum {
	OP_FIXED_FILES = OP_FILE_REGIONS + 1
};

#define OP_IMAGES_FOLDER "images"
#define OP_JIT_FOLDER "jit"
#define OP_ELF_SUFFIX ".elf"
/* A file has this after its name until it is complete. */
#define OP_DRAFT_SUFFIX ".new"

struct op_file_name {
	char text[32];
};

/* Relative to the session's folder. */
struct op_file_name op_session_file_name(uint32_t file);

/* Likewise, of the ELF file of an image that is generated or kept. */
struct op_file_name op_session_elf_name(uint32_t image, enum op_image_kind kind);

/* Whether `fd` starts as a session's files do, of any version, or is cut short of that. */
bool op_block_file_is_ours(int fd);

/* Append what a file starts with to `out`. */
void op_block_start_file(struct op_buffer *out);

/* Append `payload` to `out` as one block, and empty it. */
OP_MUST_CHECK struct op_error *op_block_write(ZSTD_CCtx *zstd, uint32_t epoch,
					      struct op_payload *payload, struct op_buffer *out);

struct op_block {
	uint32_t epoch;
	size_t end; /* in the file */
	struct op_bytes packed;
};

struct op_block_file {
	struct op_file_name name;
	struct op_buffer bytes;
	OP_VEC(struct op_block) blocks; /* those before the first that is cut or damaged */
};

/* Open a regular file. `*fd` is -1 if it is absent. */
OP_MUST_CHECK struct op_error *op_folder_open_file(int folder, const char *name, int *fd);

/* A file that is absent has no blocks. Errors: OP_EUNSUPPORTED for a newer version, OP_ESYSTEM. */
OP_MUST_CHECK struct op_error *op_block_file_read(int folder, uint32_t file,
						  struct op_block_file *out);
OP_MUST_CHECK struct op_error *op_block_file_read_from(int fd, uint32_t file,
						       struct op_block_file *out);

/* The last block that was taken from a file that grows. A zeroed one is before the first. */
struct op_block_mark {
	uint64_t start;
	uint32_t epoch;
};

/*
 * Read the blocks of `fd` after `mark`, up to `last_epoch`, and move it on. In a file that has been
 * compacted since, the first of them repeats what was taken before.
 */
OP_MUST_CHECK struct op_error *op_block_file_read_after(int fd, uint32_t file, uint32_t last_epoch,
							struct op_block_mark *mark,
							struct op_block_file *out);
void op_block_file_free(struct op_block_file *file);

/* 0 if it has no blocks. */
uint32_t op_block_file_last_epoch(const struct op_block_file *file);

/* What reading tables needs, kept from one block to the next. */
struct op_block_reader {
	struct op_pool *pool;	     /* gets the tables' text */
	enum op_table_type unwanted; /* tables of this type have no rows */
	ZSTD_DCtx *zstd;
	struct op_buffer payload, rows;
};
void op_block_reader_free(struct op_block_reader *reader);

/* The rows last until it returns. */
typedef struct op_error *op_table_visitor(void *context, uint32_t epoch,
					  const struct op_table *table);

/* As the block claims. It is enormous if that cannot be told. */
uint64_t op_block_unpacked_size(const struct op_block *block);

/* `*zstd` is made if it is NULL. `payload` has its name, and is set over `storage`. */
OP_MUST_CHECK struct op_error *op_block_unpack(ZSTD_DCtx **zstd, const struct op_block *block,
					       struct op_buffer *storage,
					       struct op_cursor *payload);

/* Call `visit` with each table that is left in `in`. */
OP_MUST_CHECK struct op_error *op_block_visit_tables(struct op_cursor in, uint32_t epoch,
						     struct op_block_reader *reader,
						     op_table_visitor *visit, void *context);

/* Call `visit` with each table in the blocks up to and including `last_epoch`. */
OP_MUST_CHECK struct op_error *op_block_file_visit(const struct op_block_file *file,
						   uint32_t last_epoch,
						   struct op_block_reader *reader,
						   op_table_visitor *visit, void *context);

#endif
