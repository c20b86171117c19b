#include "utils/oprofile/annotated.h"

#include <inttypes.h>

#include "libop/base/file.h"
#include "utils/oprofile/layout.h"
#include "utils/text.h"

enum {
	COUNT_WIDTH = 6,
	PERCENT_WIDTH = 7,
	GAP = 2 /* for each column after the first, though it comes after the last */
};

static void write_mode(const struct op_annotated *annotated, FILE *out, const char *objdump_words)
{
	fprintf(out, " * Output annotated %s with samples\n",
		annotated->assembly ? "assembly listing" : "source file");
	if (*objdump_words)
		fprintf(out, " * Passing the following additional arguments to objdump ; \"%s\"\n",
			objdump_words);
	if (annotated->assembly)
		return;
	if (annotated->tool.threshold > 0)
		fprintf(out, " * Output files where samples count reach %g%% of the samples\n",
			annotated->tool.threshold);
	else
		fputs(" * Output all files\n", out);
}

struct op_error *op_annotated_write_info(struct op_annotated *annotated, FILE *out)
{
	OP_AUTO_CLEAR(op_page_free) struct op_page page = { &annotated->profile, .out = out };
	OP_AUTO_FREE char *command_line = op_command_line();

	fprintf(out, "/* \n * Command line: %s \n * \n * Interpretation of command line:\n",
		op_page_text(&page, command_line));
	write_mode(annotated, out, op_page_text(&page, annotated->objdump_words ?: ""));
	fputs(" * \n", out);
	OP_TRY(op_layout_write_heading(&page, " * "));
	fputs(" */\n", out);
	return op_page_check(&page);
}

void op_annotated_write_counts(const struct op_annotated *annotated, FILE *out,
			       const struct op_cost *costs)
{
	for (size_t i = 0; i < annotated->hot.columns; i++)
		fprintf(out, "%*" PRIu64 " %s", COUNT_WIDTH, costs[i].samples,
			op_oprofile_percent(costs[i].samples, annotated->hot.totals[i].samples)
				.text);
}

void op_annotated_write_margin(const struct op_annotated *annotated, FILE *out,
			       const struct op_cost *costs)
{
	int columns = (int)annotated->hot.columns, blanks = GAP * (columns - 1);

	if (costs && op_costs_samples(costs, annotated->hot.columns))
		op_annotated_write_counts(annotated, out, costs);
	else
		blanks += columns * (COUNT_WIDTH + 1 + PERCENT_WIDTH);
	fprintf(out, "%*s :", blanks, "");
}

struct op_error *op_annotated_write_totals(struct op_annotated *annotated, FILE *out,
					   const struct op_hot_function **functions, size_t count)
{
	struct op_pool *pool = &annotated->tool.text;
	struct op_cost *sum = op_costs_new(pool, annotated->hot.columns);

	OP_TRY_ALLOC(sum);
	fputs(" /* ", out);
	for (size_t i = 0; i < count; i++) {
		const char *name = op_oprofile_symbol(functions[i]->function.symbol,
						      annotated->tool.demangling, pool);

		OP_TRY_ALLOC(name && (name = op_text_escape(pool, name, "")));
		fprintf(out, "%s ", name);
		op_costs_add(sum, functions[i]->costs, annotated->hot.columns);
		if (count == 1)
			break;
		op_annotated_write_counts(annotated, out, functions[i]->costs);
		fputs(", ", out);
	}
	fputs("total: ", out);
	op_annotated_write_counts(annotated, out, sum);
	fputs(" */", out);
	return NULL;
}

bool op_annotated_reaches_threshold(const struct op_annotated *annotated,
				    const struct op_cost *costs)
{
	for (size_t i = 0; i < annotated->hot.columns; i++)
		if (op_percent(costs[i].samples, annotated->hot.totals[i].samples) >=
		    annotated->tool.threshold)
			return true;
	return false;
}

static struct op_error *warn_once(struct op_annotated *annotated, uint32_t image,
				  const char *missing, const char *problem)
{
	struct op_pool *pool = &annotated->tool.text;
	uint32_t *times;

	if (!problem)
		return NULL;
	const char *label =
		op_image_label(&annotated->session->images.at[image].header, false, pool);
	const char *text =
		label ? op_pool_printf(pool, "no %s for %s: %s", missing, label, problem) : NULL;
	OP_TRY_ALLOC(text);
	OP_TRY(op_index_map_slot(&annotated->warned, (uintptr_t)text, 0, &times));
	if (!(*times)++)
		op_say("note: %s", text);
	return NULL;
}

struct op_error *op_annotated_annotate(struct op_annotated *annotated,
				       const struct op_hot_function *function, unsigned parts,
				       struct op_annotation *annotation)
{
	OP_TRY(op_annotate(&annotated->annotator, function, annotated->hot.columns, parts,
			   annotation));
	op_vec_each(body, &annotation->bodies) {
		OP_TRY(warn_once(annotated, body->image, "source lines", body->lines_problem));
		OP_TRY(warn_once(annotated, body->image, "instructions", body->code_problem));
	}
	return NULL;
}

static const char *without_base(const struct op_annotated *annotated, const char *path)
{
	op_vec_each(base, &annotated->base_folders) {
		OP_AUTO_FREE char *real = realpath(*base, NULL);

		if (!strncmp(path, *base, strlen(*base)))
			return path + strlen(*base);
		if (real && !strncmp(path, real, strlen(real)))
			return path + strlen(real);
	}
	return path;
}

/* `*found` stays NULL if none of the folders has it. */
static struct op_error *search_folders(struct op_annotated *annotated,
				       const struct op_source_file *file, const char **found)
{
	const char *names[] = { without_base(annotated, file->path), file->name };

	op_vec_each(folder, &annotated->search_folders) {
		for (size_t i = 0; i < OP_COUNT_OF(names) && !*found; i++) {
			const char *path = op_pool_printf(&annotated->tool.text, "%s/%s", *folder,
							  names[i] + strspn(names[i], "/"));

			OP_TRY_ALLOC(path);
			if (!access(path, R_OK))
				*found = path;
		}
	}
	return NULL;
}

struct op_error *op_annotated_read_file(struct op_annotated *annotated, struct op_source_file *file)
{
	const char *path = NULL;

	if (file->text.path || file->problem)
		return NULL;
	OP_TRY(search_folders(annotated, file, &path));
	OP_TRY(op_annotator_read_file(&annotated->annotator, file, path));
	if (file->problem && annotated->search_folders.count)
		op_say("note: no source: no folder of --search-dirs has %s, and %s",
		       without_base(annotated, file->path), file->problem);
	else if (file->problem)
		op_say("note: no source: %s", file->problem);
	else if (file->is_newer)
		op_say("note: %s is newer than %s, so its lines may have moved", file->text.path,
		       annotated->session->images.at[file->image].header.path);
	return NULL;
}
