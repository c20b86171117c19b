/* Tables as they are stored: column by column, in varints. Private to libop/session. */
#ifndef OP_SESSION_TABLE_H
#define OP_SESSION_TABLE_H

#include "libop/base/buffer.h"
#include "libop/base/cursor.h"
#include "libop/session/model.h"

/* Stored numbers. */
enum op_table_type {
	OP_TABLE_EPOCH = 1,
	OP_TABLE_APPENDED,
	OP_TABLE_EVENT,
	OP_TABLE_RUN,
	OP_TABLE_SAMPLING,
	OP_TABLE_QUALITY,
	OP_TABLE_PROCESS,
	OP_TABLE_THREAD,
	OP_TABLE_IMAGE_HEADER,
	OP_TABLE_SEGMENT,
	OP_TABLE_CONTENTS,
	OP_TABLE_SYMBOL,
	OP_TABLE_COUNT,
	OP_TABLE_FRAME,
	OP_TABLE_STACK,
	OP_TABLE_SAMPLE,
	OP_TABLE_LOSS,
	OP_TABLE_BINDING,
	OP_TABLE_REGION_NAME,
	OP_TABLE_REGION,
	OP_TABLE_INSTANT,
	OP_TABLE_ARC,
	OP_TABLE_TYPES,
};

/* Rows that only the format itself needs. */
struct op_epoch_row {
	uint64_t start, end;
};

struct op_appended_row {
	uint32_t file; /* see enum op_session_file */
};

struct op_contents_row {
	struct op_bytes bytes;
};

struct op_symbol_row {
	uint64_t start, size, into_function;
	const char *name;
};

struct op_stack_row {
	uint32_t back_to_parent; /* the stack's id less its parent's */
	uint32_t frame;		 /* 0 for the first frame not yet used, else the frame's id + 1 */
};

/* A block's contents before compression. */
struct op_payload {
	struct op_buffer bytes;
	OP_VEC(size_t) cuts; /* where long columns end: each compresses best by itself */
};

/* Append a table, unless it has no rows. Check `payload->bytes` afterwards. */
void op_table_write(struct op_payload *payload, enum op_table_type type, const void *rows,
		    size_t count);
void op_payload_free(struct op_payload *payload);

struct op_table {
	enum op_table_type type;
	const void *rows;
	size_t count, row_size;
};

size_t op_table_row_size(enum op_table_type type);

static inline const void *op_table_row(const struct op_table *table, size_t index)
{
	return (const char *)table->rows + index * table->row_size;
}

/*
 * Read the next table into `storage`, with its text in `pool`. One of an unknown or `unwanted` type
 * has type 0 and no rows, as has one with text if `pool` is NULL. Unknown columns are skipped, and
 * absent ones are 0 or "". Errors: OP_ECORRUPT, OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_table_read(struct op_cursor *in, enum op_table_type unwanted,
					     struct op_pool *pool, struct op_buffer *storage,
					     struct op_table *table);

/* Make the text that `row` points to live in `pool`. */
OP_MUST_CHECK struct op_error *op_table_keep_text(enum op_table_type type, void *row,
						  struct op_pool *pool);

#endif
