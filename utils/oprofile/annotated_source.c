/* opannotate --source: whole files, the hottest first. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/base/folders.h"
#include "utils/annotate/code_text.h"
#include "utils/oprofile/annotated.h"
#include "utils/output.h"
#include "utils/text.h"

/* Samples on a line, or the start of a function there. */
struct mark {
	uint32_t line;
	struct op_cost *costs;
	const struct op_hot_function *function;
};

struct marked_file {
	struct op_source_file *file;
	struct op_cost *costs;
	OP_VEC(struct mark) marks;
};

struct marking {
	struct op_annotated *annotated;
	OP_VEC(struct marked_file) files;
	struct op_index_map ids;
	OP_VEC(const struct op_hot_function *) starts; /* on the line in hand */
	struct op_cost *costs;			       /* of that line */
	struct op_pool pool;
};

static void marking_free(struct marking *marking)
{
	op_vec_each(file, &marking->files)
		op_vec_free(&file->marks);
	op_vec_free(&marking->files);
	op_vec_free(&marking->starts);
	op_index_map_free(&marking->ids);
	op_pool_free(&marking->pool);
}

/* With `start`, that function starts on the line. Else the line's own samples are added. */
static struct op_error *add_mark(struct marking *marking, const struct op_code_line *line,
				 const struct op_hot_function *start)
{
	size_t columns = marking->annotated->hot.columns;
	struct mark mark = { line->number, op_costs_new(&marking->pool, columns), start };
	uint32_t *id;

	OP_TRY_ALLOC(mark.costs);
	OP_TRY(op_index_map_slot(&marking->ids, (uintptr_t)line->file,
				 (uint32_t)marking->files.count, &id));
	if (*id == marking->files.count) {
		struct marked_file file = { line->file, op_costs_new(&marking->pool, columns) };

		OP_TRY_ALLOC(file.costs);
		OP_TRY(op_vec_push(&marking->files, file));
	}
	if (!start) {
		op_costs_add(mark.costs, line->self, columns);
		op_costs_add(marking->files.at[*id].costs, line->self, columns);
	}
	return op_vec_push(&marking->files.at[*id].marks, mark);
}

static struct op_error *mark_function(struct marking *marking,
				      const struct op_hot_function *function)
{
	OP_AUTO_CLEAR(op_annotation_free) struct op_annotation annotation = { 0 };

	OP_TRY(op_annotated_annotate(marking->annotated, function, OP_WITH_LINES, &annotation));
	op_vec_each(line, &annotation.lines) {
		if (!line->file)
			continue;
		OP_TRY(add_mark(marking, line, NULL));
		if (line - annotation.lines.at == annotation.first_line)
			OP_TRY(add_mark(marking, line, function));
	}
	return NULL;
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return OP_COMPARE(a->line, b->line) ?: OP_COMPARE(a->function, b->function);
}

static int compare_files(const void *left, const void *right, void *columns)
{
	const struct marked_file *a = left, *b = right;

	return op_costs_compare(a->costs, b->costs, *(size_t *)columns)
		       ?: strcmp(a->file->path, b->file->path);
}

/* Gather the marks of `line` that `*next` is at, and move past them. */
static struct op_error *take_line(struct marking *marking, const struct marked_file *file,
				  uint32_t line, size_t *next)
{
	size_t columns = marking->annotated->hot.columns;

	marking->starts.count = 0;
	memset(marking->costs, 0, columns * sizeof(*marking->costs));
	for (; *next < file->marks.count && file->marks.at[*next].line == line; ++*next) {
		const struct mark *mark = &file->marks.at[*next];

		op_costs_add(marking->costs, mark->costs, columns);
		if (mark->function)
			OP_TRY(op_vec_push(&marking->starts, mark->function));
	}
	return NULL;
}

static struct op_error *write_summary(struct marking *marking, const struct marked_file *file,
				      FILE *out)
{
	const struct op_annotated *annotated = marking->annotated;
	const char *path = op_text_escape(&marking->pool, file->file->path, "");

	OP_TRY_ALLOC(path);
	fprintf(out, "/* \n * Total samples for file : \"%s\"\n * \n * ", path);
	op_annotated_write_counts(annotated, out, file->costs);
	fputs("\n */\n\n", out);
	OP_TRY(take_line(marking, file, 0, &(size_t){ 0 }));
	if (op_costs_samples(marking->costs, annotated->hot.columns)) {
		fputs("<credited to line zero> ", out);
		op_annotated_write_margin(annotated, out, marking->costs);
	}
	fputc('\n', out);
	return NULL;
}

static struct op_error *write_line(struct marking *marking, const char *text, FILE *out)
{
	OP_TRY_ALLOC(text);
	op_annotated_write_margin(marking->annotated, out, marking->costs);
	fputs(text, out);
	if (marking->starts.count)
		OP_TRY(op_annotated_write_totals(marking->annotated, out, marking->starts.at,
						 marking->starts.count));
	fputc('\n', out);
	return NULL;
}

static struct op_error *write_lines(struct marking *marking, const struct marked_file *file,
				    FILE *out)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	uint32_t line = 0;
	size_t next = 0;

	OP_TRY(take_line(marking, file, line, &next));
	op_vec_each(text, &file->file->lines) {
		OP_TRY(take_line(marking, file, ++line, &next));
		OP_TRY(write_line(marking, op_source_line_text(&pool, *text, 0), out));
	}
	/* The file is missing, or has become shorter. */
	while (next < file->marks.count) {
		line = file->marks.at[next].line;
		OP_TRY(take_line(marking, file, line, &next));
		OP_TRY(write_line(marking, op_pool_printf(&pool, "/* line %u */", line), out));
	}
	return NULL;
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* The session chooses all of `path` past `given` bytes, so there no link may lead it elsewhere. */
static struct op_error *refuse_links(const char *path, size_t given)
{
	for (const char *end = path + given; *end;) {
		end = strchrnul(end + 1, '/');
		OP_AUTO_FREE char *part = strndup(path, (size_t)(end - path));
		struct stat status;

		OP_TRY_ALLOC(part);
		if (!lstat(part, &status) && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
			return op_error_remedy(
				op_error_new(OP_EREFUSED, "%s is a link, FIFO or device", part),
				"remove it, or choose another --output-dir");
	}
	return NULL;
}

/* Its comments come last, so that lines keep their numbers. */
static struct op_error *write_own_file(struct marking *marking, const struct marked_file *file)
{
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };
	const char *source = file->file->text.path ?: file->file->path;
	OP_AUTO_FREE char *real = realpath(source, NULL);
	OP_AUTO_FREE char *flat = op_path_flatten(real ?: source);
	const char *path = flat ? op_pool_printf(&marking->pool, "%s%s",
						 marking->annotated->output_folder, flat)
				: NULL;

	OP_TRY_ALLOC(path);
	if (is_same_file(path, source))
		return op_error_remedy(op_error_new(OP_EREFUSED, "%s is the source itself", path),
				       "choose another --output-dir");
	OP_TRY(refuse_links(path, strlen(marking->annotated->output_folder)));
	OP_TRY(op_folders_make_for(path, ACCESSPERMS, NULL));
	OP_TRY(op_output_open(&output, path));
	OP_TRY(write_lines(marking, file, output.stream));
	OP_TRY(write_summary(marking, file, output.stream));
	OP_TRY(op_annotated_write_info(marking->annotated, output.stream));
	return op_output_finish(&output);
}

/* A pattern may match the whole path, or any one part of it. */
static bool matches(const op_path_vec *patterns, const char *path)
{
	op_vec_each(pattern, patterns) {
		if (!fnmatch(*pattern, path, 0))
			return true;
		for (const char *part = path; part; part = strchr(part + 1, '/'))
			if (!fnmatch(*pattern, part + (*part == '/'),
				     FNM_PATHNAME | FNM_LEADING_DIR))
				return true;
	}
	return false;
}

static bool is_wanted(const struct op_annotated *annotated, const struct marked_file *file)
{
	return op_costs_samples(file->costs, annotated->hot.columns) &&
	       op_annotated_reaches_threshold(annotated, file->costs) &&
	       !matches(&annotated->excluded_files, file->file->path) &&
	       (!annotated->included_files.count ||
		matches(&annotated->included_files, file->file->path));
}

static struct op_error *write_file(struct marking *marking, struct marked_file *file, FILE *out)
{
	OP_TRY(op_annotated_read_file(marking->annotated, file->file));
	op_vec_sort(&file->marks, compare_marks);
	if (marking->annotated->output_folder)
		return write_own_file(marking, file);
	OP_TRY(write_summary(marking, file, out));
	return write_lines(marking, file, out);
}

struct op_error *op_annotated_write_source(struct op_annotated *annotated, FILE *out)
{
	OP_AUTO_CLEAR(marking_free) struct marking marking = { annotated };
	bool wrote = false;

	OP_TRY_ALLOC(marking.costs = op_costs_new(&marking.pool, annotated->hot.columns));
	op_vec_each(function, &annotated->hot.all)
		OP_TRY(mark_function(&marking, function));
	if (marking.files.count)
		qsort_r(marking.files.at, marking.files.count, sizeof(*marking.files.at),
			compare_files, &annotated->hot.columns);
	if (!annotated->output_folder)
		OP_TRY(op_annotated_write_info(annotated, out));
	op_vec_each(file, &marking.files) {
		if (!is_wanted(annotated, file))
			continue;
		OP_TRY(write_file(&marking, file, out));
		wrote = true;
	}
	if (!wrote)
		op_say("note: %s",
		       marking.files.count
			       ? "no source file passes the threshold and the filters"
			       : "no selected sample has a source line; try --assembly");
	return NULL;
}
