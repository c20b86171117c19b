/* The columns of each table, and the struct members that they fill. Private to libop/session. */
#ifndef OP_SESSION_SCHEMA_H
#define OP_SESSION_SCHEMA_H

#include "libop/session/table.h"

enum op_column_kind {
	OP_COLUMN_NUMBER,
	OP_COLUMN_FLAG,
	OP_COLUMN_DELTA,     /* a number, stored as its difference from the row before */
	OP_COLUMN_TEXT,	     /* const char *, interned when it is read */
	OP_COLUMN_RARE_TEXT, /* the same, but it seldom repeats, and is only copied */
	OP_COLUMN_CHARS,     /* a char array in the row */
	OP_COLUMN_BYTES,     /* struct op_bytes */
};

struct op_column {
	enum op_column_kind kind;
	size_t offset, size;
};

struct op_schema {
	size_t row_size;
	const struct op_column *columns;
	size_t column_count;
};

extern const struct op_schema op_schemas[OP_TABLE_TYPES];

#endif
