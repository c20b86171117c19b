#include "config.h"

#include "libimport/csv/rows.h"

#ifdef HAVE_LIBCSV

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>

#include "libop/base/buffer.h"
#include "libop/base/cleanup.h"

enum {
	ROW_LIMIT = 1 << 20
};

struct op_csv_reader {
	struct csv_parser parser;
	const char *name;
	op_csv_visitor *visit;
	void *context;
	struct op_error *error;

	struct op_csv_row row;
	struct op_buffer text; /* the row's cells, each with a NUL */
	bool has_text, after_return;
};

/* libcsv would take a tab for a space, even as the separator. */
static int is_space(unsigned char byte)
{
	return byte == ' ';
}

struct op_error *op_csv_open(const char *name, char separator, op_csv_visitor *visit, void *context,
			     struct op_csv_reader **reader)
{
	OP_TRY_ALLOC(*reader = malloc(sizeof(**reader)));
	**reader = (struct op_csv_reader){
		.name = name, .visit = visit, .context = context, .row.line = 1
	};
	csv_init(&(*reader)->parser, CSV_REPALL_NL);
	csv_set_delim(&(*reader)->parser, (unsigned char)separator);
	csv_set_space_func(&(*reader)->parser, is_space);
	csv_set_blk_size(&(*reader)->parser, 64 << 10);
	return NULL;
}

void op_csv_close(struct op_csv_reader *reader)
{
	if (!reader)
		return;
	csv_free(&reader->parser);
	op_error_free(reader->error);
	op_buffer_free(&reader->text);
	free(reader);
}

static void take_cell(void *bytes, size_t size, void *context)
{
	struct op_csv_reader *reader = context;
	const char *text = size ? bytes : "";

	for (size_t i = 0; i < size; i++)
		reader->row.line += text[i] == '\n';
	size = strnlen(text, size);
	for (; size && isspace((unsigned char)*text); size--)
		text++;
	while (size && isspace((unsigned char)text[size - 1]))
		size--;
	if (reader->row.count == OP_CSV_COLUMNS)
		return;
	reader->row.count++;
	reader->has_text |= !!size;
	op_buffer_bytes(&reader->text, text, size);
	op_buffer_uint(&reader->text, 0, 1);
}

static void take_row(int ending, void *context)
{
	struct op_csv_reader *reader = context;
	struct op_csv_row *row = &reader->row;
	bool ends_crlf = ending == '\n' && reader->after_return && !row->count;

	if (!reader->error && reader->has_text &&
	    !(reader->error = op_buffer_check(&reader->text))) {
		const char *text = (const char *)reader->text.bytes;

		for (size_t i = 0; i < row->count; i++, text += strlen(text) + 1)
			row->cells[i] = text;
		reader->error = reader->visit(reader->context, row);
	}
	row->line += !ends_crlf;
	row->count = reader->text.size = 0;
	reader->has_text = false;
	reader->after_return = ending == '\r';
}

struct op_error *op_csv_feed(struct op_csv_reader *reader, struct op_bytes bytes)
{
	if (!bytes.size)
		csv_fini(&reader->parser, take_cell, take_row, reader);
	else if (csv_parse(&reader->parser, bytes.at, bytes.size, take_cell, take_row, reader) !=
			 bytes.size &&
		 !reader->error)
		return op_error_nomem();
	if (!reader->error && csv_get_buffer_size(&reader->parser) + reader->text.size > ROW_LIMIT)
		return op_error_new(OP_EUNSUPPORTED,
				    "%s, line %" PRIu64
				    ": the row is longer than 1 MiB, or a quote is not closed",
				    reader->name, reader->row.line);
	return OP_TAKE(reader->error);
}

#else

#include "libop/base/optional.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static struct op_error *lack_libcsv(void)
{
	return op_error_built_without("read CSV", "libcsv", "libcsv-dev");
}

struct op_error *op_csv_open(const char *name, char separator, op_csv_visitor *visit, void *context,
			     struct op_csv_reader **reader)
{
	return lack_libcsv();
}

void op_csv_close(struct op_csv_reader *reader)
{
}

struct op_error *op_csv_feed(struct op_csv_reader *reader, struct op_bytes bytes)
{
	return lack_libcsv();
}

#endif
