#include "libop/image/symtab.h"

#include <sys/param.h>

#include "libop/base/cursor.h"

/* The bytes of a table: its pieces, their names, then the number of pieces. */

typedef OP_VEC(const struct op_symbol_candidate *) candidate_stack;

struct layout {
	const op_range_vec *entries;
	size_t next_entry;
	uint64_t done; /* everything before this offset has its piece */
	struct op_buffer *pieces;
	struct op_buffer names;
	uint64_t count;
};

/* Of aliases, prefer the name that a programmer would have written: write, not __GI___write. */
static bool is_better_alias(const struct op_symbol_candidate *a,
			    const struct op_symbol_candidate *b)
{
	int order = OP_COMPARE(b->sized, a->sized);

	if (!order)
		order = OP_COMPARE(a->rank == OP_RANK_RESOLVER, b->rank == OP_RANK_RESOLVER);
	if (!order && a->sized)
		order = OP_COMPARE(b->offsets.end, a->offsets.end);
	if (!order)
		order = OP_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	if (!order)
		order = OP_COMPARE(a->rank, b->rank);
	if (!order)
		order = OP_COMPARE(strlen(a->name), strlen(b->name));
	return (order ? order : strcmp(a->name, b->name)) < 0;
}

/* Keep one name for each address, and no label that lies inside a function. */
static void drop_aliases(struct op_symtab_builder *builder)
{
	struct op_symbol_candidate *all = builder->candidates.at;
	uint64_t covered = 0;
	size_t kept = 0;

	for (size_t i = 0; i < builder->candidates.count;) {
		struct op_symbol_candidate best = all[i++];

		for (; i < builder->candidates.count && all[i].offsets.start == best.offsets.start;
		     i++)
			if (is_better_alias(&all[i], &best))
				best = all[i];
		if (best.sized)
			covered = MAX(covered, best.offsets.end);
		if (best.sized || best.offsets.start >= covered)
			all[kept++] = best;
	}
	builder->candidates.count = kept;
}

/*
 * A label ends at the next symbol, and where an unwind entry shows a function's edge. If names were
 * stripped, any number of functions may lie before the next, so only its own entry can bound it.
 */
static void bound_labels(struct op_symtab_builder *builder)
{
	const op_range_vec *entries = &builder->unwind_entries;

	op_vec_each(label, &builder->candidates) {
		struct op_range *range = &label->offsets;

		if (label->sized)
			continue;
		if (label != op_vec_last(&builder->candidates))
			range->end = MIN(range->end, label[1].offsets.start);

		size_t rank = op_ranges_rank(entries->at, entries->count, sizeof(*entries->at),
					     range->start);
		if (rank && entries->at[rank - 1].end > range->start)
			range->end = MIN(range->end, entries->at[rank - 1].end);
		else if (builder->lacks_local_names)
			range->end = range->start;
		else if (rank < entries->count)
			range->end = MIN(range->end, entries->at[rank].start);
	}
}

static void add_piece(struct layout *layout, uint64_t function_start, uint64_t end,
		      const char *name)
{
	uint64_t start = MAX(layout->done, function_start);

	if (start >= end || start - function_start > UINT32_MAX || layout->names.size > UINT32_MAX)
		return;
	struct op_symtab_piece piece = { { start, end }, (uint32_t)(start - function_start), 0 };
	if (name) {
		const char *version = strstr(name, "@@");

		piece.name = (uint32_t)layout->names.size;
		op_buffer_bytes(&layout->names, name,
				version ? (size_t)(version - name) : strlen(name));
		op_buffer_uint(&layout->names, 0, 1);
	}
	op_buffer_bytes(layout->pieces, &piece, sizeof(piece));
	layout->count++;
	layout->done = end;
}

/* Lay out everything before `limit`: the symbols still open, innermost first, then the gap. */
static void lay_out_until(struct layout *layout, candidate_stack *open, uint64_t limit)
{
	for (; open->count; open->count--) {
		const struct op_symbol_candidate *symbol = *op_vec_last(open);

		add_piece(layout, symbol->offsets.start, MIN(symbol->offsets.end, limit),
			  symbol->name);
		if (symbol->offsets.end > limit)
			return;
	}
	for (; layout->next_entry < layout->entries->count; layout->next_entry++) {
		struct op_range entry = layout->entries->at[layout->next_entry];

		add_piece(layout, entry.start, MIN(entry.end, limit), NULL);
		if (entry.end > limit)
			return;
	}
}

struct op_error *op_symtab_build(struct op_symtab_builder *builder, struct op_buffer *out)
{
	struct layout layout = { .entries = &builder->unwind_entries, .pieces = out };
	OP_AUTO_VEC candidate_stack open = { 0 };

	OP_TRY(op_ranges_sort(&builder->candidates));
	OP_TRY(op_ranges_sort(&builder->unwind_entries));
	drop_aliases(builder);
	bound_labels(builder);
	OP_TRY(op_vec_reserve(&open, builder->candidates.count + 1));

	op_buffer_uint(&layout.names, 0, 1);
	op_vec_each(symbol, &builder->candidates) {
		lay_out_until(&layout, &open, symbol->offsets.start);
		open.at[open.count++] = symbol;
	}
	lay_out_until(&layout, &open, UINT64_MAX);

	op_buffer_bytes(out, layout.names.bytes, layout.names.size);
	op_buffer_uint(out, layout.count, sizeof(layout.count));
	out->failed |= layout.names.failed;
	op_buffer_free(&layout.names);
	return op_buffer_check(out);
}

void op_symtab_builder_free(struct op_symtab_builder *builder)
{
	op_vec_free(&builder->candidates);
	op_vec_free(&builder->unwind_entries);
}

struct op_error *op_symtab_view(const void *bytes, size_t size, struct op_symtab *table)
{
	struct op_cursor in = op_cursor_over(bytes, size, "a symbol table");
	struct op_cursor body = op_cursor_slice(&in, (uint64_t)size - sizeof(uint64_t));
	uint64_t count = op_cursor_u64(&in);
	const void *pieces = op_cursor_bytes(&body, MIN(count, size) * sizeof(*table->at));
	size_t names_size = op_cursor_left(&body);
	const char *names = (const char *)op_cursor_bytes(&body, names_size);

	body.failed |= !names_size || !names || names[names_size - 1];
	OP_TRY(op_cursor_check(&body));
	*table = (struct op_symtab){ pieces, count, names, names_size };
	return NULL;
}

const struct op_symtab_piece *op_symtab_find(const struct op_symtab *table,
					     struct op_file_offset offset)
{
	return op_ranges_find(table, offset.value);
}

const char *op_symtab_name(const struct op_symtab *table, const struct op_symtab_piece *piece)
{
	return piece->name < table->names_size ? table->names + piece->name : "";
}
