#include "utils/format/html/columns.h"

#include <endian.h>
#include <libdeflate.h>
#include <resolv.h>
#include <string.h>
#include <sys/param.h>

#include "libop/base/cleanup.h"

enum {
	FASTEST = 1,
	BYTES_PER_LINE = 720,
	/* A browser gathers an element's text in buffers that it grows and copies. */
	BYTES_PER_PIECE = 64 * BYTES_PER_LINE,
};

OP_DEFINE_AUTO(struct libdeflate_compressor *, libdeflate_free_compressor);

static const struct {
	const char *name;
	enum op_html_encoding encoding;
} schema[] = {
#define DESCRIBE(table, column, encoding) { #table "." #column, OP_HTML_##encoding },
	OP_HTML_EACH_COLUMN(DESCRIBE)
};

/* As op_buffer_uint(), which is too slow for millions. */
static void put_wide(struct op_buffer *array, uint32_t number)
{
	uint8_t *room = op_buffer_room(array, sizeof(number));

	if (!room)
		return;
	number = htole32(number);
	memcpy(room, &number, sizeof(number));
	array->size += sizeof(number);
}

void op_html_put_number(struct op_html_columns *columns, enum op_html_column column,
			uint64_t number)
{
	__auto_type to = &columns->at[column];
	uint64_t base = OP_EXCHANGE(to->greatest, MAX(to->greatest, number));

	to->count++;
	if (schema[column].encoding == OP_HTML_ARRAY) {
		put_wide(&to->bytes, (uint32_t)number);
		return;
	}
	if (schema[column].encoding == OP_HTML_STEPS)
		number = number >= base ? 2 * (number - base) : 2 * (base - number) - 1;
	if (number == to->last) {
		to->repeats++;
		return;
	}
	for (; to->repeats; to->repeats--)
		op_buffer_varint(&to->bytes, to->last);
	op_buffer_varint(&to->bytes, to->last = number);
}

void op_html_put_text(struct op_html_columns *columns, enum op_html_column column, const char *text)
{
	op_buffer_bytes(&columns->at[column].bytes, text, strlen(text));
	op_buffer_bytes(&columns->at[column].bytes, "\n", 1);
	columns->at[column].count++;
}

void op_html_columns_free(struct op_html_columns *columns)
{
	for (size_t i = 0; i < OP_HTML_COLUMNS; i++)
		op_buffer_free(&columns->at[i].bytes);
	*columns = (struct op_html_columns){ 0 };
}

static void put_run(struct op_buffer *out, const void *bytes, size_t size)
{
	op_buffer_varint(out, size);
	op_buffer_bytes(out, bytes, size);
}

/* An array has four bytes for each value until its greatest is known. */
static void narrow(struct op_buffer *array, uint64_t greatest)
{
	size_t width = greatest <= UINT8_MAX ? 1 : greatest <= UINT16_MAX ? 2 : 4, size = 0;
	uint8_t *bytes = array->bytes;

	if (width == sizeof(uint32_t))
		return;
	/* The second byte of a narrower value is overwritten by the next. */
	for (size_t at = 0, end = array->size; at < end; at += sizeof(uint32_t), size += width)
		memmove(bytes + size, bytes + at, sizeof(uint16_t));
	array->size = size;
}

static struct op_error *join(struct op_html_columns *columns, struct op_buffer *joined)
{
	for (size_t i = 0; i < OP_HTML_COLUMNS; i++) {
		struct op_buffer *bytes = &columns->at[i].bytes;

		OP_TRY(op_buffer_check(bytes));
		if (schema[i].encoding == OP_HTML_ARRAY)
			narrow(bytes, columns->at[i].greatest);
		put_run(joined, schema[i].name, strlen(schema[i].name));
		op_buffer_varint(joined, schema[i].encoding);
		op_buffer_varint(joined, columns->at[i].count);
		op_buffer_varint(joined, columns->at[i].greatest);
		put_run(joined, bytes->bytes, bytes->size);
		op_buffer_free(bytes);
	}
	op_html_columns_free(columns);
	return op_buffer_check(joined);
}

/* In lines, since mail programs may break those that are longer than 998 bytes. */
static void write_piece(const uint8_t *bytes, size_t size, FILE *out)
{
	char line[BYTES_PER_LINE / 3 * 4 + 1];

	fputs("<script type=\"application/octet-stream\" class=\"data\">\n", out);
	for (size_t at = 0; at < size; at += BYTES_PER_LINE) {
		b64_ntop(bytes + at, MIN(size - at, BYTES_PER_LINE), line, sizeof(line));
		fprintf(out, "%s\n", line);
	}
	fputs("</script>\n", out);
}

struct op_error *op_html_columns_write(struct op_html_columns *columns, FILE *out)
{
	OP_AUTO_BUFFER struct op_buffer joined = { 0 };
	OP_AUTO(libdeflate_free_compressor)
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FASTEST);

	OP_TRY_ALLOC(compressor);
	OP_TRY(join(columns, &joined));
	size_t room = libdeflate_zlib_compress_bound(compressor, joined.size);
	OP_AUTO_FREE uint8_t *packed = malloc(room);

	OP_TRY_ALLOC(packed);
	size_t size = libdeflate_zlib_compress(compressor, joined.bytes, joined.size, packed, room);

	for (size_t at = 0; at < size; at += BYTES_PER_PIECE)
		write_piece(packed + at, MIN(size - at, BYTES_PER_PIECE), out);
	return NULL;
}
