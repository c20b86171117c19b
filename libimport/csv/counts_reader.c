#include "libimport/csv/counts_reader.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>

#include "libimport/csv/rows.h"
#include "libop/base/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define WANTED_HEADER "start it with the line 'image,embedded_offset,address,samples'"

enum {
	PIECE = 256 << 10,
	PADDED_DIGITS = 8,
};

enum column {
	IMAGE,
	OFFSET,
	ADDRESS,
	SAMPLES,
	COLUMNS
};

static const char *const column_names[COLUMNS] = { "image", "embedded_offset", "address",
						   "samples" };

struct layout {
	char separator;
	uint64_t first_line;   /* of the data; 0 until it is known */
	size_t cells[COLUMNS]; /* SIZE_MAX for the offset, if there is none */
	size_t width;
	char like_offset[64]; /* the name of a column that may be meant as that */
};

struct table {
	struct op_counts *counts;
	const char *path;
	struct layout layout;
	struct op_index_map path_ids; /* by the image's name as written, interned */
	OP_VEC(const char *) paths;
	uint64_t rows;
};

static void table_free(struct table *table)
{
	op_index_map_free(&table->path_ids);
	op_vec_free(&table->paths);
}

OP_DEFINE_AUTO(struct op_csv_reader *, op_csv_close);

/* In any case, with or without what parts its words. */
static bool is_called(const char *cell, const char *name)
{
	for (;; cell++, name++) {
		cell += strspn(cell, "_- #");
		name += *name == '_';
		if (!*cell || tolower((unsigned char)*cell) != *name)
			return !*cell && !*name;
	}
}

/* Spreadsheets pad rows with empty cells. */
static size_t width_of(const struct op_csv_row *row)
{
	size_t width = row->count;

	while (!*row->cells[width - 1])
		width--;
	return width;
}

/* Tools that hold numbers as floats write 750.0. With three zeros, it may mean thousands. */
static bool read_number(const char *cell, uint64_t *number)
{
	const char *point = strchrnul(cell, '.');
	char digits[80];

	if (!*point)
		return op_parse_number(cell, number);
	snprintf(digits, sizeof(digits), "%.*s", (int)(point - cell), cell);
	return (!strcmp(point, ".0") || !strcmp(point, ".00")) &&
	       point - cell < (int)sizeof(digits) && op_parse_number(digits, number);
}

static struct op_error *take_as_header(void *context, const struct op_csv_row *row)
{
	struct layout *layout = context;
	struct layout found = { layout->separator,
				row->line + 1,
				{ SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX },
				width_of(row) };

	for (size_t i = row->count; i--;) {
		for (enum column column = 0; column < COLUMNS; column++)
			if (is_called(row->cells[i], column_names[column]))
				found.cells[column] = i;
		if (found.cells[OFFSET] == SIZE_MAX && is_called(row->cells[i], "offset"))
			found.cells[OFFSET] = i;
		if (strcasestr(row->cells[i], "off") || strcasestr(row->cells[i], "embed"))
			snprintf(found.like_offset, sizeof(found.like_offset), "%s", row->cells[i]);
	}
	if (!layout->first_line && found.cells[IMAGE] != SIZE_MAX &&
	    found.cells[ADDRESS] != SIZE_MAX && found.cells[SAMPLES] != SIZE_MAX)
		*layout = found;
	return NULL;
}

/* With no header, the first row shows which columns there are. */
static struct op_error *take_as_first_row(void *context, const struct op_csv_row *row)
{
	struct layout *layout = context;
	size_t width = width_of(row);
	uint64_t unused;

	if (layout->width || *row->cells[0] == '#')
		return NULL;
	layout->width = width;
	if ((width == COLUMNS || width == COLUMNS - 1) &&
	    read_number(row->cells[width - 2], &unused) &&
	    read_number(row->cells[width - 1], &unused))
		*layout = (struct layout){ layout->separator,
					   1,
					   { 0, width == COLUMNS ? 1 : SIZE_MAX, width - 2,
					     width - 1 },
					   width };
	return NULL;
}

static struct op_error *find_layout(struct table *table, struct op_bytes start)
{
	static op_csv_visitor *const ways[] = { take_as_header, take_as_first_row };

	if (memchr(start.at, '\0', start.size))
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "%s is not CSV in UTF-8: it is binary, or UTF-16",
				     table->path),
			"save it as 'CSV UTF-8'");
	for (size_t way = 0; way < OP_COUNT_OF(ways); way++) {
		for (const char *separator = ",;\t|"; *separator; separator++) {
			OP_AUTO(op_csv_close) struct op_csv_reader *reader = NULL;

			table->layout = (struct layout){ *separator };
			OP_TRY(op_csv_open(table->path, *separator, ways[way], &table->layout,
					   &reader));
			OP_TRY(op_csv_feed(reader, start));
			OP_TRY(op_csv_feed(reader, (struct op_bytes){ 0 }));
			if (table->layout.first_line)
				return NULL;
		}
	}
	return op_error_remedy(
		op_error_new(OP_ECORRUPT,
			     "%s has no header with the columns image, address and samples",
			     table->path),
		WANTED_HEADER);
}

/* A relative path is from the CSV file's folder, or else from ours. */
static const char *resolve(struct table *table, const char *written)
{
	OP_AUTO_FREE char *here = getcwd(NULL, 0);
	struct op_pool *text = &table->counts->text;
	const char *beside =
		*written == '/' ? written
				: op_pool_printf(text, "%.*s%s",
						 (int)(op_path_base(table->path) - table->path),
						 table->path, written);
	OP_AUTO_FREE char *real = beside ? realpath(beside, NULL) ?: realpath(written, NULL) : NULL;

	if (real || !beside)
		return real ? op_pool_string(text, real) : NULL;
	return *beside == '/' || !here ? op_pool_string(text, beside)
				       : op_pool_printf(text, "%s/%s", here, beside);
}

static struct op_error *path_of(struct table *table, const char *written, const char **path)
{
	uint32_t *id;

	OP_TRY_ALLOC(written = op_pool_string(&table->counts->text, written));
	OP_TRY(op_index_map_slot(&table->path_ids, (uintptr_t)written, (uint32_t)table->paths.count,
				 &id));
	if (*id == table->paths.count)
		OP_TRY(op_vec_push(&table->paths, resolve(table, written)));
	OP_TRY_ALLOC(*path = table->paths.at[*id]);
	return NULL;
}

static const char *cell_of(const struct table *table, const struct op_csv_row *row,
			   enum column column)
{
	return table->layout.cells[column] < row->count ? row->cells[table->layout.cells[column]]
							: "";
}

static struct op_error *bad_cell(const struct table *table, const struct op_csv_row *row,
				 enum column column)
{
	const char *cell = cell_of(table, row, column);

	if (!*cell)
		return op_error_new(OP_ECORRUPT, "%s, line %" PRIu64 ": the row has no %s",
				    table->path, row->line, column_names[column]);
	return op_error_remedy(op_error_new(OP_ECORRUPT,
					    "%s, line %" PRIu64
					    ": the %s '%.60s' is not a whole number of 64 bits",
					    table->path, row->line, column_names[column], cell),
			       "write it in decimal, or in hexadecimal after 0x, with no sign, "
			       "point or separator");
}

static struct op_error *take_row(void *context, const struct op_csv_row *row)
{
	struct table *table = context;
	uint64_t numbers[COLUMNS] = { 0 };
	const char *path;

	/* Comments, and the header again where files were joined. */
	if (row->line < table->layout.first_line || *row->cells[0] == '#' ||
	    is_called(cell_of(table, row, ADDRESS), "address"))
		return NULL;
	if (width_of(row) > table->layout.width)
		return op_error_remedy(
			op_error_new(OP_ECORRUPT,
				     "%s, line %" PRIu64
				     ": the row has %zu cells, and the first has %zu",
				     table->path, row->line, width_of(row), table->layout.width),
			"put quotes around a path that holds the separator");
	for (enum column column = 0; column < COLUMNS; column++) {
		const char *cell = cell_of(table, row, column);

		if (*cell ? column != IMAGE && !read_number(cell, &numbers[column])
			  : column != OFFSET)
			return bad_cell(table, row, column);
	}
	const char *address = cell_of(table, row, ADDRESS);
	if (*address == '0' && strspn(address, "0123456789") >= PADDED_DIGITS)
		return op_error_remedy(
			op_error_new(OP_ECORRUPT,
				     "%s, line %" PRIu64
				     ": the address '%.60s' looks hexadecimal, as nm prints it",
				     table->path, row->line, address),
			"put 0x before it, or drop its leading zeros if it is decimal");
	OP_TRY(path_of(table, cell_of(table, row, IMAGE), &path));
	table->rows++;
	return op_counts_add(table->counts, path, numbers[OFFSET],
			     (struct op_image_addr){ numbers[ADDRESS] }, numbers[SAMPLES]);
}

OP_DEFINE_AUTO(FILE *, fclose);

struct op_error *op_counts_read_csv(struct op_counts *counts, int fd, const char *path)
{
	OP_AUTO_CLEAR(table_free) struct table table = { counts, path };
	OP_AUTO(fclose) FILE *file = fdopen(dup(fd), "r");
	OP_AUTO(op_csv_close) struct op_csv_reader *reader = NULL;
	OP_AUTO_FREE char *piece = malloc(PIECE);

	OP_TRY_ALLOC(piece);
	struct op_bytes bytes = { piece, file ? fread(piece, 1, PIECE, file) : 0 };
	if (!file || ferror(file))
		return op_error_errno("cannot read %s", path);
	if (bytes.size >= strlen(BYTE_ORDER_MARK) &&
	    !memcmp(piece, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		bytes = (struct op_bytes){ piece + strlen(BYTE_ORDER_MARK),
					   bytes.size - strlen(BYTE_ORDER_MARK) };
	OP_TRY(find_layout(&table, bytes));
	if (table.layout.cells[OFFSET] == SIZE_MAX && *table.layout.like_offset)
		return op_error_remedy(
			op_error_new(OP_ECORRUPT, "%s has the column '%s', and no embedded_offset",
				     path, table.layout.like_offset),
			"call it that if it is one, and else remove it");
	OP_TRY(op_csv_open(path, table.layout.separator, take_row, &table, &reader));
	for (; bytes.size; bytes = (struct op_bytes){ piece, fread(piece, 1, PIECE, file) })
		OP_TRY(op_csv_feed(reader, bytes));
	if (ferror(file))
		return op_error_errno("cannot read %s", path);
	OP_TRY(op_csv_feed(reader, bytes));
	if (!table.rows)
		return op_error_new(OP_ECORRUPT, "%s has no rows of samples", path);
	return op_counts_add_input(counts, path);
}
