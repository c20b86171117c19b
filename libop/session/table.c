#include "libop/session/table.h"

#include <sys/param.h>

#include "libop/session/schema.h"
#include "libop/session/varints.h"

enum {
	/* A shorter column does not repay a Huffman table of its own. */
	LONG_COLUMN = 192,
	/* No writer leaves out so many columns that rows grow this much when they are read. */
	GREATEST_GROWTH = 32,
	ALWAYS_READ = 1 << 20,
	ROWS_AT_ONCE = 256,
};

static uint64_t load_number(const char *cell, size_t size)
{
	switch (size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)cell;
	case sizeof(uint16_t):
		return *(const uint16_t *)(const void *)cell;
	case sizeof(uint32_t):
		return *(const uint32_t *)(const void *)cell;
	default:
		return *(const uint64_t *)(const void *)cell;
	}
}

#define STORE_EACH(type)                                                                           \
	for (size_t row = 0; row < count; row++)                                                   \
	*(type *)(void *)(cell + row * row_size) = (type)values[row]

static void store_numbers(char *cell, size_t size, size_t row_size, const uint64_t *values,
			  size_t count)
{
	switch (size) {
	case sizeof(uint8_t):
		STORE_EACH(uint8_t);
		break;
	case sizeof(uint16_t):
		STORE_EACH(uint16_t);
		break;
	case sizeof(uint32_t):
		STORE_EACH(uint32_t);
		break;
	default:
		STORE_EACH(uint64_t);
	}
}

/* Small differences of either sign become small numbers: 0, -1, 1, -2 are 0, 1, 2, 3. */
static uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t stored)
{
	return stored >> 1 ^ -(stored & 1);
}

static void write_text(struct op_buffer *out, const char *text)
{
	op_buffer_bytes(out, text ? text : "", text ? strlen(text) + 1 : 1);
}

static void write_column(struct op_buffer *out, const struct op_column *column, const char *cell,
			 size_t row_size, size_t count)
{
	uint64_t previous = 0;

	for (size_t row = 0; row < count; row++, cell += row_size) {
		const struct op_bytes *bytes = (const void *)cell;
		uint64_t value;

		switch (column->kind) {
		case OP_COLUMN_NUMBER:
		case OP_COLUMN_FLAG:
			op_buffer_varint(out, load_number(cell, column->size));
			break;
		case OP_COLUMN_DELTA:
			value = load_number(cell, column->size);
			op_buffer_varint(out, zigzag(value - OP_EXCHANGE(previous, value)));
			break;
		case OP_COLUMN_TEXT:
		case OP_COLUMN_RARE_TEXT:
			write_text(out, *(const char *const *)(const void *)cell);
			break;
		case OP_COLUMN_CHARS:
			write_text(out, cell);
			break;
		case OP_COLUMN_BYTES:
			op_buffer_varint(out, bytes->size);
			op_buffer_bytes(out, bytes->at, bytes->size);
			break;
		}
	}
}

void op_table_write(struct op_payload *payload, enum op_table_type type, const void *rows,
		    size_t count)
{
	const struct op_schema *schema = &op_schemas[type];
	OP_AUTO_BUFFER struct op_buffer cells = { 0 };
	struct op_buffer *out = &payload->bytes;

	if (!count)
		return;
	op_buffer_varint(out, type);
	op_buffer_varint(out, count);
	op_buffer_varint(out, schema->column_count);
	for (size_t i = 0; i < schema->column_count; i++) {
		const struct op_column *column = &schema->columns[i];

		cells.size = 0;
		write_column(&cells, column, (const char *)rows + column->offset, schema->row_size,
			     count);
		op_buffer_varint(out, cells.size);
		op_buffer_bytes(out, cells.bytes, cells.size);
		out->failed |= cells.failed;
		if (cells.size >= LONG_COLUMN)
			out->failed |= !op_succeeded(op_vec_push(&payload->cuts, out->size));
	}
}

void op_payload_free(struct op_payload *payload)
{
	op_buffer_free(&payload->bytes);
	op_vec_free(&payload->cuts);
}

size_t op_table_row_size(enum op_table_type type)
{
	return op_schemas[type].row_size;
}

/* Whether the column holds one number again and again, as those of events and periods do. */
static bool is_constant(struct op_cursor in, size_t count)
{
	op_cursor_varint(&in);
	return !in.failed && in.position * count == in.size &&
	       !memcmp(in.bytes, in.bytes + in.position, in.size - in.position);
}

static struct op_error *read_numbers(struct op_cursor in, const struct op_column *column,
				     char *cell, size_t row_size, size_t count)
{
	bool repeats = column->kind == OP_COLUMN_NUMBER && is_constant(in, count);
	uint64_t values[ROWS_AT_ONCE], sum = 0;

	for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
		size_t rows = MIN(count - done, ROWS_AT_ONCE);

		if (!done || !repeats)
			op_varints_read(&in, values, rows);
		if (column->kind == OP_COLUMN_DELTA)
			for (size_t row = 0; row < rows; row++)
				values[row] = sum += unzigzag(values[row]);
		if (column->kind == OP_COLUMN_FLAG)
			for (size_t row = 0; row < rows; row++)
				values[row] = values[row] != 0;
		store_numbers(cell + done * row_size, column->size, row_size, values, rows);
	}
	return op_cursor_check(&in);
}

static struct op_error *read_column(struct op_cursor in, const struct op_column *column, char *cell,
				    size_t row_size, size_t count, struct op_pool *pool)
{
	const char *latest = NULL; /* names repeat, and comparing is quicker than interning */

	for (size_t row = 0; row < count && !in.failed; row++, cell += row_size) {
		struct op_bytes *bytes = (void *)cell;
		const char *text;

		switch (column->kind) {
		case OP_COLUMN_TEXT:
			text = op_cursor_string(&in);
			if (!latest || strcmp(latest, text) != 0)
				OP_TRY_ALLOC(latest = op_pool_string(pool, text));
			*(const char **)(void *)cell = latest;
			break;
		case OP_COLUMN_RARE_TEXT:
			text = op_cursor_string(&in);
			OP_TRY_ALLOC(*(const char **)(void *)cell =
					     op_pool_copy(pool, text, strlen(text)));
			break;
		case OP_COLUMN_CHARS:
			strncpy(cell, op_cursor_string(&in), column->size - 1);
			break;
		case OP_COLUMN_BYTES:
			bytes->size = op_cursor_varint(&in);
			bytes->at = op_cursor_bytes(&in, bytes->size);
			if (bytes->at)
				OP_TRY_ALLOC(bytes->at =
						     op_pool_copy(pool, bytes->at, bytes->size));
			break;
		default:
			return read_numbers(in, column, cell, row_size, count);
		}
	}
	return op_cursor_check(&in);
}

static bool holds_text(const struct op_column *column)
{
	return column->kind == OP_COLUMN_TEXT || column->kind == OP_COLUMN_RARE_TEXT;
}

static void fill_absent_text(const struct op_column *column, char *cell, size_t row_size,
			     size_t count)
{
	for (size_t row = 0; holds_text(column) && row < count; row++)
		*(const char **)(void *)(cell + row * row_size) = "";
}

static bool needs_pool(const struct op_schema *schema)
{
	for (size_t i = 0; i < schema->column_count; i++)
		if (holds_text(&schema->columns[i]) || schema->columns[i].kind == OP_COLUMN_BYTES)
			return true;
	return false;
}

struct op_error *op_table_read(struct op_cursor *in, enum op_table_type unwanted,
			       struct op_pool *pool, struct op_buffer *storage,
			       struct op_table *table)
{
	uint64_t type = op_cursor_varint(in);
	uint64_t count = op_cursor_varint(in);
	uint64_t stored_columns = op_cursor_varint(in);
	const struct op_schema *schema =
		&op_schemas[type < OP_TABLE_TYPES && type != unwanted ? type : 0];

	if (!pool && needs_pool(schema))
		schema = &op_schemas[0];
	/* Every cell takes at least a byte, which bounds what is allocated here. */
	in->failed |=
		!stored_columns || count > op_cursor_left(in) / stored_columns ||
		count * schema->row_size > ALWAYS_READ + GREATEST_GROWTH * count * stored_columns;
	OP_TRY(op_cursor_check(in));

	storage->size = 0;
	char *rows = (char *)op_buffer_room(storage, count * schema->row_size);
	OP_TRY_ALLOC(rows);
	memset(rows, 0, count * schema->row_size);
	for (size_t i = 0; i < MAX(stored_columns, schema->column_count) && !in->failed; i++) {
		if (i >= schema->column_count) {
			op_cursor_bytes(in, op_cursor_varint(in));
			continue;
		}
		const struct op_column *column = &schema->columns[i];
		if (i < stored_columns)
			OP_TRY(read_column(op_cursor_slice(in, op_cursor_varint(in)), column,
					   rows + column->offset, schema->row_size, count, pool));
		else
			fill_absent_text(column, rows + column->offset, schema->row_size, count);
	}
	*table = (struct op_table){ (enum op_table_type)(schema - op_schemas), rows,
				    schema->row_size ? count : 0, schema->row_size };
	return op_cursor_check(in);
}

struct op_error *op_table_keep_text(enum op_table_type type, void *row, struct op_pool *pool)
{
	const struct op_schema *schema = &op_schemas[type];

	for (size_t i = 0; i < schema->column_count; i++) {
		const char **text = (void *)((char *)row + schema->columns[i].offset);

		if (holds_text(&schema->columns[i]))
			OP_TRY_ALLOC(*text = op_pool_string(pool, *text ? *text : ""));
	}
	return NULL;
}
