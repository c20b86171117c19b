#include "utils/format/xml_document.h"

/* A run of the document's uses. */
struct uses {
	struct op_xml_use *at;
	size_t count;
};

struct nesting {
	struct op_xml_document *document;
	struct op_grid_arcs arcs;
	OP_VEC(uint64_t) sums; /* by column; zero between elements */
	op_id_vec summed;      /* the columns whose sums are not */
};

static void nesting_free(struct nesting *nesting)
{
	op_grid_arcs_free(&nesting->arcs);
	op_vec_free(&nesting->sums);
	op_vec_free(&nesting->summed);
}

typedef bool likeness(const struct op_grid *grid, const struct op_xml_use *a,
		      const struct op_xml_use *b);

static bool same_process(const struct op_grid *grid, const struct op_xml_use *a,
			 const struct op_xml_use *b)
{
	return grid->columns.all.at[a->first_column].pid ==
		       grid->columns.all.at[b->first_column].pid &&
	       a->entry->program.path == b->entry->program.path;
}

static bool same_thread(const struct op_grid *grid, const struct op_xml_use *a,
			const struct op_xml_use *b)
{
	(void)grid;
	return a->first_column == b->first_column;
}

static bool same_image(const struct op_grid *grid, const struct op_xml_use *a,
		       const struct op_xml_use *b)
{
	(void)grid;
	return a->entry->image.path == b->entry->image.path;
}

/* Split off the first of `rest`, with those after it that are like it. */
static struct uses take_alike(const struct nesting *nesting, struct uses *rest, likeness *alike)
{
	struct uses run = { rest->at, 1 };

	while (run.count < rest->count &&
	       alike(nesting->document->grid, run.at, run.at + run.count))
		run.count++;
	rest->at += run.count;
	rest->count -= run.count;
	return run;
}

static int compare_ids(const void *left, const void *right)
{
	return OP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static struct op_error *write_sums(struct nesting *nesting, struct uses uses)
{
	op_vec_each(use, &uses) {
		struct op_grid_counts counts = op_xml_counts_of(use, use->entry->counts);

		op_vec_each(count, &counts) {
			if (!nesting->sums.at[count->column])
				OP_TRY(op_vec_push(&nesting->summed, count->column));
			nesting->sums.at[count->column] += count->samples;
		}
	}
	op_vec_sort(&nesting->summed, compare_ids);
	op_vec_each(column, &nesting->summed) {
		struct op_grid_count sum = { *column, OP_EXCHANGE(nesting->sums.at[*column], 0) };

		op_xml_write_count(nesting->document, sum, false);
	}
	nesting->summed.count = 0;
	return NULL;
}

static void open_named(struct op_page *page, const char *tag, const char *name)
{
	op_xml_begin(page, tag);
	op_xml_text(page, "name", name);
	op_xml_enter(page);
}

static uint32_t begin_symbol(struct op_xml_document *document, const struct op_grid_entry *entry)
{
	struct op_xml_function *function = op_xml_function_of(document, entry);

	if (!function->id_plus_one)
		function->id_plus_one = ++document->id_count;
	op_xml_begin(document->page, "symbol");
	op_xml_number(document->page, "idref", function->id_plus_one - 1);
	return function->id_plus_one - 1;
}

static void close_symbol(const struct op_xml_document *document, struct op_grid_counts counts)
{
	op_vec_each(count, &counts)
		op_xml_write_count(document, *count, false);
	op_xml_close(document->page, "symbol");
}

static struct op_error *write_arcs(struct nesting *nesting, const struct op_xml_use *use,
				   const char *tag, struct op_grid_parts parts, bool in_module)
{
	struct op_xml_document *document = nesting->document;
	struct op_page *page = document->page;

	OP_TRY(op_grid_choose_arcs(document->grid, parts, page->profile->query->row_threshold,
				   &nesting->arcs));
	op_xml_open(page, tag);
	op_vec_each(shown, &nesting->arcs.shown) {
		const struct op_grid_part *arc = *shown;
		const struct op_grid_entry *other = arc->other ?: use->entry;
		struct op_grid_counts counts = op_xml_counts_of(use, arc->counts);

		if (arc->other && !counts.count)
			continue;
		if (in_module)
			open_named(page, "module", other->image.path);
		begin_symbol(document, other);
		if (!arc->other)
			op_xml_text(page, "self", "true");
		op_xml_enter(page);
		close_symbol(document, counts);
		if (in_module)
			op_xml_close(page, "module");
	}
	op_xml_close(page, tag);
	return NULL;
}

static struct op_error *write_symbol(struct nesting *nesting, struct op_xml_use *use,
				     bool in_module)
{
	struct op_xml_document *document = nesting->document;
	const struct op_grid_entry *entry = use->entry;
	struct op_xml_function *function = op_xml_function_of(document, entry);
	uint64_t first_detail = function->details;

	use->id = begin_symbol(document, entry);
	op_vec_each(detail, &entry->details)
		function->details += op_xml_counts_of(use, detail->counts).count;
	if (function->details > first_detail) {
		op_xml_number(document->page, "detaillo", first_detail);
		op_xml_number(document->page, "detailhi", function->details - 1);
	}
	op_xml_enter(document->page);
	if (document->page->profile->query->grid.arcs) {
		OP_TRY(write_arcs(nesting, use, "callers", entry->callers, in_module));
		OP_TRY(write_arcs(nesting, use, "callees", entry->callees, in_module));
	}
	close_symbol(document, op_xml_counts_of(use, entry->counts));
	return NULL;
}

static struct op_error *write_image(struct nesting *nesting, struct uses uses, bool as_module)
{
	if (as_module)
		open_named(nesting->document->page, "module", uses.at->entry->image.path);
	OP_TRY(write_sums(nesting, uses));
	op_vec_each(use, &uses)
		OP_TRY(write_symbol(nesting, use, as_module));
	if (as_module)
		op_xml_close(nesting->document->page, "module");
	return NULL;
}

/* The program's own samples come first, and are not in a module. */
static struct op_error *write_binary(struct nesting *nesting, struct uses uses)
{
	open_named(nesting->document->page, "binary", uses.at->entry->program.path);
	for (int as_module = false; as_module <= true; as_module++) {
		for (struct uses rest = uses; rest.count;) {
			struct uses image = take_alike(nesting, &rest, same_image);

			if (op_grid_entry_is_in_program(image.at->entry) != as_module)
				OP_TRY(write_image(nesting, image, as_module));
		}
	}
	op_xml_close(nesting->document->page, "binary");
	return NULL;
}

static void write_task_id(struct op_page *page, const char *attribute, uint32_t id)
{
	if (id == OP_NONE)
		op_xml_text(page, attribute, "all");
	else
		op_xml_number(page, attribute, id);
}

static struct op_error *write_process(struct nesting *nesting, struct uses uses)
{
	const struct op_column *columns = nesting->document->grid->columns.all.at;
	struct op_page *page = nesting->document->page;

	op_xml_begin(page, "process");
	write_task_id(page, "pid", columns[uses.at->first_column].pid);
	op_xml_text(page, "name", uses.at->entry->program.path);
	op_xml_enter(page);
	OP_TRY(write_sums(nesting, uses));
	while (uses.count) {
		struct uses thread = take_alike(nesting, &uses, same_thread);

		op_xml_begin(page, "thread");
		write_task_id(page, "tid", columns[thread.at->first_column].tid);
		op_xml_enter(page);
		OP_TRY(write_sums(nesting, thread));
		while (thread.count)
			OP_TRY(write_image(nesting, take_alike(nesting, &thread, same_image),
					   true));
		op_xml_close(page, "thread");
	}
	op_xml_close(page, "process");
	return NULL;
}

/* A thread's columns are next to each other. */
static struct op_xml_use use_around(const struct op_columns *columns, uint32_t column)
{
	const struct op_column *all = columns->all.at;
	struct op_xml_use use = { .first_column = column, .end_column = column };

	while (use.first_column && all[use.first_column - 1].pid == all[column].pid &&
	       all[use.first_column - 1].tid == all[column].tid)
		use.first_column--;
	while (use.end_column < columns->all.count && all[use.end_column].pid == all[column].pid &&
	       all[use.end_column].tid == all[column].tid)
		use.end_column++;
	return use;
}

/* Until it is written, a use's `id` is its row. */
static struct op_error *add_uses(struct op_xml_document *document, struct op_index_map *added,
				 uint32_t row, struct op_grid_counts counts)
{
	struct op_xml_use use = { 0 };
	uint32_t *seen;

	op_vec_each(count, &counts) {
		if (count->column < use.end_column)
			continue;
		use = use_around(&document->grid->columns, count->column);
		use.entry = document->rows.at[row].entry;
		use.id = row;
		OP_TRY(op_index_map_slot(added, op_pair(row, use.first_column), false, &seen));
		if (!OP_EXCHANGE(*seen, true))
			OP_TRY(op_vec_push(&document->uses, use));
	}
	return NULL;
}

/* By process, program, thread and row. The rows are in order of their programs. */
static int compare_uses(const void *left, const void *right, void *context)
{
	const struct op_xml_use *a = left, *b = right;
	const struct op_column *columns = context;
	int order = OP_COMPARE(columns[a->first_column].pid, columns[b->first_column].pid);

	if (!order && a->entry->program.path == b->entry->program.path)
		order = OP_COMPARE(a->first_column, b->first_column);
	return order ?: OP_COMPARE(a->id, b->id);
}

static struct op_error *find_uses(struct op_xml_document *document)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map added = { 0 };

	for (uint32_t row = 0; row < document->rows.count; row++) {
		const struct op_grid_entry *entry = document->rows.at[row].entry;

		OP_TRY(add_uses(document, &added, row, entry->counts));
		op_vec_each(arc, &entry->callers)
			OP_TRY(add_uses(document, &added, row, arc->counts));
		op_vec_each(arc, &entry->callees)
			OP_TRY(add_uses(document, &added, row, arc->counts));
	}
	if (document->uses.count > 1)
		qsort_r(document->uses.at, document->uses.count, sizeof(*document->uses.at),
			compare_uses, document->grid->columns.all.at);
	return NULL;
}

struct op_error *op_xml_write_programs(struct op_xml_document *document)
{
	OP_AUTO_CLEAR(nesting_free) struct nesting nesting = { document };
	const struct op_columns *columns = &document->grid->columns;

	OP_TRY(op_vec_extend(&nesting.sums, columns->all.count));
	OP_TRY(find_uses(document));
	for (struct uses rest = { document->uses.at, document->uses.count }; rest.count;) {
		struct uses program = take_alike(&nesting, &rest, same_process);

		OP_TRY(columns->all.at[0].pid == OP_NONE ? write_binary(&nesting, program)
							 : write_process(&nesting, program));
	}
	return NULL;
}
