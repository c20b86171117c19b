#include "libop/image/go_functions.h"

#include <sys/param.h>

#include "libop/base/cursor.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1

enum {
	ROW_SIZE = 8,
	END_PADDING = 64,
	NAME_LIMIT = 64 << 10,
};

struct table {
	uint64_t count, text_start;
	struct op_cursor names;
	/* Each row has a function's offset in the text, and where among these bytes the rest about
	 * it is. A last row has the end of the text. */
	struct op_cursor rows;
};

static struct op_cursor from_offset(struct op_cursor in, uint64_t offset)
{
	op_cursor_bytes(&in, offset);
	return in;
}

static bool read_header(const struct op_image *image, struct table *table)
{
	const struct op_image_info *info = op_image_info(image);
	GElf_Shdr header;
	Elf_Scn *section = op_image_section(image, ".gopclntab", &header)
				   ?: op_image_section(image, ".data.rel.ro.gopclntab", &header);
	const Elf_Data *data = elf_rawdata(section, NULL);
	size_t word = info->word_size;

	if (!data)
		return false;
	struct op_cursor whole = op_cursor_over(data->d_buf, data->d_size, "Go's functions");
	whole.big_endian = info->big_endian;
	struct op_cursor in = whole;
	uint32_t magic = op_cursor_u32(&in);
	op_cursor_bytes(&in, 3);
	bool has_our_words = op_cursor_u8(&in) == word;
	table->count = op_cursor_uint(&in, word);
	op_cursor_bytes(&in, word); /* the number of source files */
	table->text_start = op_cursor_uint(&in, word);
	table->names = from_offset(whole, op_cursor_uint(&in, word));
	op_cursor_bytes(&in, 3 * word); /* the tables for lines */
	table->rows = from_offset(whole, op_cursor_uint(&in, word));
	return !in.failed && has_our_words && (magic == MAGIC_OF_1_18 || magic == MAGIC_OF_1_20) &&
	       table->count < op_cursor_left(&table->rows) / ROW_SIZE;
}

/*
 * Some linkers leave the start out. It is that of .text only if Go's code fills that section: a
 * program that uses C has other code first.
 */
static bool find_text_start(const struct op_image *image, struct table *table)
{
	struct op_cursor last = from_offset(table->rows, table->count * ROW_SIZE);
	GElf_Shdr text;

	if (!table->text_start && op_image_section(image, ".text", &text) &&
	    text.sh_size - op_cursor_u32(&last) < END_PADDING)
		table->text_start = text.sh_addr;
	return table->text_start;
}

/* NULL if the details are not those of the function at `start`. */
static const char *name_in(const struct table *table, uint32_t details_at, uint32_t start)
{
	struct op_cursor details = from_offset(table->rows, details_at);
	bool is_its_own = op_cursor_u32(&details) == start;
	struct op_cursor names = from_offset(table->names, op_cursor_u32(&details));
	struct op_cursor name = op_cursor_slice(&names, MIN(op_cursor_left(&names), NAME_LIMIT));
	const char *text = op_cursor_string(&name);

	return is_its_own && !details.failed && !name.failed ? text : NULL;
}

struct op_error *op_go_functions_read(const struct op_image *image, op_go_function_vec *functions)
{
	struct table table;

	if (!read_header(image, &table) || !find_text_start(image, &table))
		return NULL;
	struct op_cursor rows = table.rows;
	uint32_t end = op_cursor_u32(&rows);
	for (uint64_t i = 0; i < table.count; i++) {
		uint32_t start = end;
		const char *name = name_in(&table, op_cursor_u32(&rows), start);

		end = op_cursor_u32(&rows);
		if (!name || end < start)
			break;
		struct op_range addresses = { table.text_start + start, table.text_start + end };
		OP_TRY(op_vec_push(functions, (struct op_go_function){ addresses, name }));
	}
	return NULL;
}
