#include "utils/format/firefox_tables.h"

#include <ctype.h>

struct function {
	uint32_t name, library, source;
};

struct frame {
	uint32_t function, library, address, line, inline_depth, kind;
};

struct library {
	uint32_t image, name;
};

/* In their rows, OP_NONE stands for what is absent. */
struct tables {
	struct op_page *page;
	OP_VEC(const char *) strings; /* escaped */
	op_id_vec sources;	      /* their names */
	OP_VEC(struct library) libraries;
	OP_VEC(struct function) functions;
	OP_VEC(struct frame) frames;
	struct op_index_map source_ids, library_ids, function_ids;
};

static void tables_free(struct tables *tables)
{
	op_vec_free(&tables->strings);
	op_vec_free(&tables->sources);
	op_vec_free(&tables->libraries);
	op_vec_free(&tables->functions);
	op_vec_free(&tables->frames);
	op_index_map_free(&tables->source_ids);
	op_index_map_free(&tables->library_ids);
	op_index_map_free(&tables->function_ids);
}

/* Set `*id` to the row for `key`. If that is new, it is `row`, and `text` is the next string. */
#define FIND_ROW(tables, rows, ids, key, id, text, row)                                            \
	do {                                                                                       \
		uint32_t *known;                                                                   \
		OP_TRY(op_index_map_slot(&(tables)->ids, key, (uint32_t)(tables)->rows.count,      \
					 &known));                                                 \
		*(id) = *known;                                                                    \
		if (*known == (tables)->rows.count) {                                              \
			OP_TRY(op_vec_push(&(tables)->rows, row));                                 \
			OP_TRY(op_vec_push(&(tables)->strings, text));                             \
		}                                                                                  \
	} while (0)

static uint32_t next_string(const struct tables *tables)
{
	return (uint32_t)tables->strings.count;
}

static struct op_error *find_library(struct tables *tables, uint32_t image, uint32_t *id)
{
	struct library library = { image, next_string(tables) };

	*id = OP_NONE;
	if (image != OP_NONE)
		FIND_ROW(tables, libraries, library_ids, image, id,
			 op_page_image(tables->page, image), library);
	return NULL;
}

/* Its functions have one file each. */
static struct op_error *find_function(struct tables *tables, const struct op_place *place,
				      uint32_t *id)
{
	struct op_page *page = tables->page;
	struct function function = { .source = OP_NONE };

	if (*place->file)
		FIND_ROW(tables, sources, source_ids, (uintptr_t)place->file, &function.source,
			 op_page_text(page, place->file), next_string(tables));
	OP_TRY(find_library(tables, op_profile_function(page->profile, place->function)->image,
			    &function.library));
	function.name = next_string(tables);
	FIND_ROW(tables, functions, function_ids, op_pair(place->function, function.source), id,
		 op_page_function(page, place->function, OP_NAME_PLAIN), function);
	return NULL;
}

static struct op_error *add_frame(struct tables *tables, const struct op_walk_frame *walked)
{
	/* It holds addresses in 32 signed bits, and depths in 8. */
	struct frame frame = {
		.address = walked->code.image != OP_NONE && walked->address.value <= INT32_MAX
				   ? (uint32_t)walked->address.value
				   : OP_NONE,
		.line = walked->place.line ? walked->place.line : OP_NONE,
		.inline_depth = walked->inline_depth < UINT8_MAX ? walked->inline_depth : UINT8_MAX,
		.kind = walked->kind,
	};

	OP_TRY(find_library(tables, walked->code.image, &frame.library));
	OP_TRY(find_function(tables, &walked->place, &frame.function));
	return op_vec_push(&tables->frames, frame);
}

/* A column from one member of each row. */
struct cells {
	const void *rows;
	size_t count, row_size, offset;
};
#define CELLS(vec, member)                                                                         \
	((struct cells){ (vec)->at, (vec)->count, sizeof(*(vec)->at),                              \
			 offsetof(__typeof__(*(vec)->at), member) })

static void write_column(FILE *out, const char *name, struct cells cells, const char *absent)
{
	fprintf(out, ",\n\"%s\":[", name);
	for (size_t i = 0; i < cells.count; i++) {
		uint32_t value;

		memcpy(&value, (const char *)cells.rows + i * cells.row_size + cells.offset,
		       sizeof(value));
		op_put(out, op_comma(i));
		if (value == OP_NONE)
			op_put(out, absent);
		else
			op_put_number(out, "", value);
	}
	op_put(out, "]");
}

/* Columns that have one value throughout. */
struct constant {
	const char *name, *value;
};

/* `constants` ends with a zeroed one. */
static void begin_table(FILE *out, const char *name, size_t rows, const struct constant *constants)
{
	fprintf(out, ",\n\"%s\":{\"length\":%zu", name, rows);
	for (; constants->name; constants++) {
		fprintf(out, ",\n\"%s\":[", constants->name);
		for (size_t i = 0; i < rows; i++) {
			op_put(out, op_comma(i));
			op_put(out, constants->value);
		}
		op_put(out, "]");
	}
}
#define BEGIN_TABLE(out, name, rows, ...)                                                          \
	begin_table(out, name, rows, (const struct constant[]){ __VA_ARGS__, { 0 } })

/* Breakpad reads the first 16 bytes of a build id as a little-endian GUID, and adds an age of 0. */
static void write_breakpad_id(FILE *out, const char *build_id)
{
	static const size_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	size_t length = strspn(build_id, "0123456789abcdef");

	for (size_t i = 0; i < 2 * OP_COUNT_OF(order); i++) {
		size_t digit = 2 * order[i / 2] + i % 2;

		putc_unlocked(digit < length ? toupper(build_id[digit]) : '0', out);
	}
	putc_unlocked('0', out);
}

static void write_libraries(const struct tables *tables)
{
	struct op_page *page = tables->page;
	const struct op_session *session = page->profile->session;

	op_put(page->out, "\"libs\":[");
	for (size_t i = 0; i < tables->libraries.count; i++) {
		uint32_t image = tables->libraries.at[i].image;
		const char *name = op_page_quoted(page, op_page_image(page, image));
		const char *path = op_page_quoted(page, op_page_image_path(page, image));
		const char *build_id = session->images.at[image].header.identity.build_id.hex;

		fprintf(page->out,
			"%s\n{\"arch\":%s,\"name\":%s,\"debugName\":%s,\"path\":%s,\"debugPath\":%"
			"s,"
			"\"codeId\":%s,\"breakpadId\":\"",
			op_comma(i), op_page_json(page, session->runs.at[0].machine), name, name,
			path, path, *build_id ? op_page_json(page, build_id) : "null");
		write_breakpad_id(page->out, build_id);
		op_put(page->out, "\"}");
	}
	op_put(page->out, "]");
}

static void write_frames(const struct tables *tables, FILE *out)
{
	BEGIN_TABLE(out, "frameTable", tables->frames.count, { "subcategory", "0" },
		    { "nativeSymbol", "null" }, { "innerWindowID", "null" }, { "column", "null" },
		    { "originalLocation", "null" });
	write_column(out, "func", CELLS(&tables->frames, function), "");
	write_column(out, "lib", CELLS(&tables->frames, library), "-1");
	write_column(out, "address", CELLS(&tables->frames, address), "-1");
	write_column(out, "line", CELLS(&tables->frames, line), "null");
	write_column(out, "inlineDepth", CELLS(&tables->frames, inline_depth), "");
	write_column(out, "category", CELLS(&tables->frames, kind), "");
	op_put(out, "}");
}

static void write_functions(const struct tables *tables, FILE *out)
{
	BEGIN_TABLE(out, "funcTable", tables->functions.count, { "isJS", "false" },
		    { "relevantForJS", "false" }, { "lineNumber", "null" },
		    { "columnNumber", "null" }, { "originalLocation", "null" });
	write_column(out, "name", CELLS(&tables->functions, name), "");
	write_column(out, "resource", CELLS(&tables->functions, library), "-1");
	write_column(out, "source", CELLS(&tables->functions, source), "null");
	op_put(out, "}");
	/* A resource of type 1 is a library. */
	BEGIN_TABLE(out, "resourceTable", tables->libraries.count, { "type", "1" },
		    { "host", "null" });
	write_column(out, "name", CELLS(&tables->libraries, name), "");
	op_put(out, "}");
	BEGIN_TABLE(out, "sources", tables->sources.count, { "id", "null" }, { "startLine", "1" },
		    { "startColumn", "1" }, { "sourceMapURL", "null" }, { "content", "null" });
	OP_FIREFOX_COLUMN(out, "filename", i, tables->sources.count, tables->sources.at[i]);
	op_put(out, "}");
}

static void write_stacks(const struct op_trie *stacks, FILE *out)
{
	const struct op_trie_node *rows = stacks->nodes.at + 1;
	size_t count = stacks->nodes.count - 1;

	op_put_number(out, ",\n\"stackTable\":{\"length\":", count);
	OP_FIREFOX_COLUMN(out, "frame", i, count, rows[i].label);
	OP_FIREFOX_COLUMN(out, "prefixOffset", i, count,
			  rows[i].parent == OP_EMPTY_STACK ? 0 : i + 1 - rows[i].parent);
	op_put(out, "}");
}

struct op_error *op_firefox_write_tables(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(tables_free) struct tables tables = { page };
	FILE *out = page->out;

	op_vec_each(name, &walk->profile.session->region_names)
		OP_TRY(op_vec_push(&tables.strings, op_page_text(page, name->name)));
	op_vec_each(frame, &walk->frames)
		OP_TRY(add_frame(&tables, frame));

	write_libraries(&tables);
	op_put(out, ",\n\"shared\":{\"stringArray\":[");
	for (size_t i = 0; i < tables.strings.count; i++)
		fprintf(out, "%s\n%s", op_comma(i), op_page_quoted(page, tables.strings.at[i]));
	op_put(out,
	       "],\n\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
	       "\"functionSize\":[]},\n"
	       "\"sourceLocationTable\":{\"length\":0,\"source\":[],\"line\":[],\"column\":[]}");
	write_functions(&tables, out);
	write_frames(&tables, out);
	write_stacks(&walk->stacks, out);
	op_put(out, "}");
	return NULL;
}
