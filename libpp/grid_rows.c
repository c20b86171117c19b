#include "libpp/grid_rows.h"

#include <math.h>

#include "libop/base/file.h"

void op_grid_order_add(struct op_grid_order *order, enum op_grid_key key)
{
	for (size_t i = 0; i < order->key_count; i++)
		if (order->keys[i] == key)
			return;
	order->keys[order->key_count++] = key;
}

static int compare_paths(const char *a, const char *b, bool whole)
{
	return (whole ? 0 : strcmp(op_path_base(a), op_path_base(b))) ?: strcmp(a, b);
}

static int compare_files(const struct op_grid_file *a, const struct op_grid_file *b, bool by_path)
{
	if (a->path == b->path)
		return 0;
	return (by_path ? 0 : strcmp(a->name, b->name)) ?: strcmp(a->path, b->path);
}

static int compare_by(enum op_grid_key key, bool by_path, const struct op_grid_row *left,
		      const struct op_grid_row *right)
{
	const struct op_grid_entry *a = left->entry, *b = right->entry;

	switch (key) {
	case OP_KEY_SAMPLES:
		return OP_COMPARE(right->rank, left->rank);
	case OP_KEY_IMAGE:
		return compare_files(&a->image, &b->image, by_path);
	case OP_KEY_PROGRAM:
		return compare_files(&a->program, &b->program, by_path);
	case OP_KEY_NAME:
		return strcmp(a->name, b->name);
	case OP_KEY_SOURCE:
		return compare_paths(a->place.file, b->place.file, by_path)
			       ?: OP_COMPARE(a->place.line, b->place.line);
	default:
		return OP_COMPARE(a->address.value, b->address.value);
	}
}

static int compare_in_order(const struct op_grid_row *a, const struct op_grid_row *b,
			    const struct op_grid_order *order)
{
	int result = 0;

	for (size_t i = 0; i < order->key_count && !result; i++)
		result = compare_by(order->keys[i], order->by_path, order->reverse ? b : a,
				    order->reverse ? a : b);
	return result;
}

static int compare_rows(const void *left, const void *right, void *order)
{
	return compare_in_order(left, right, order);
}

void op_grid_sort_rows(op_grid_row_vec *rows, struct op_grid_order order)
{
	for (enum op_grid_key key = 0; key < OP_GRID_KEYS; key++)
		op_grid_order_add(&order, key);
	op_vec_each(row, rows)
		row->rank = op_grid_counts_in(row->entry->counts, 0);
	if (rows->count > 1)
		qsort_r(rows->at, rows->count, sizeof(*rows->at), compare_rows, &order);
}

int op_grid_address_digits(const op_grid_row_vec *rows)
{
	op_vec_each(row, rows) {
		const struct op_grid_entry *entry = row->entry;

		if (entry->address.value > UINT32_MAX ||
		    (entry->details.count &&
		     op_vec_last(&entry->details)->address.value > UINT32_MAX))
			return 16;
	}
	return 8;
}

bool op_grid_reaches(const struct op_grid *grid, struct op_grid_counts counts, double percent)
{
	op_vec_each(count, &counts) {
		if (op_percent(count->samples, grid->columns.all.at[count->column].samples) >=
		    percent)
			return true;
	}
	return percent <= 0;
}

struct op_error *op_grid_choose_rows(const struct op_grid *grid, double percent,
				     op_grid_row_vec *rows)
{
	op_vec_each(entry, &grid->entries) {
		if (entry->is_taken && op_grid_reaches(grid, entry->counts, percent))
			OP_TRY(op_vec_push(rows, (struct op_grid_row){ entry }));
	}
	return NULL;
}

static double share_of(const struct op_grid *grid, const struct op_grid_entry *entry,
		       uint32_t column)
{
	return op_percent(op_grid_counts_in(entry->counts, column),
			  grid->columns.all.at[column].samples);
}

double op_grid_change(struct op_grid_pair grids, struct op_grid_row row, uint32_t column)
{
	if (!row.old || row.old == row.entry)
		return row.old ? -INFINITY : INFINITY;

	double before = share_of(grids.old, row.old, column);
	double after = share_of(grids.new, row.entry, column);
	if (before > 0)
		return (after - before) / before * 100;
	return after > 0 ? INFINITY : 0;
}

static bool changed_by(struct op_grid_pair grids, struct op_grid_row row, double percent)
{
	for (uint32_t column = 0; column < grids.new->columns.all.count; column++)
		if (fabs(op_grid_change(grids, row, column)) >= percent)
			return true;
	return false;
}

struct op_error *op_grid_compare(struct op_grid_pair grids, double percent, op_grid_row_vec *rows)
{
	const struct op_grid_order identity = { { OP_KEY_PROGRAM, OP_KEY_IMAGE, OP_KEY_NAME },
						3,
						.by_path = true };
	struct op_grid_order namesakes_in_turn = identity;
	OP_AUTO_VEC op_grid_row_vec old = { 0 };
	OP_AUTO_VEC op_grid_row_vec new = { 0 };

	op_grid_order_add(&namesakes_in_turn, OP_KEY_ADDRESS);
	OP_TRY(op_grid_choose_rows(grids.old, 0, &old));
	OP_TRY(op_grid_choose_rows(grids.new, 0, &new));
	op_grid_sort_rows(&old, namesakes_in_turn);
	op_grid_sort_rows(&new, namesakes_in_turn);
	for (size_t i = 0, j = 0; i < old.count || j < new.count;) {
		int order = i < old.count && j < new.count
				    ? compare_in_order(&old.at[i], &new.at[j], &identity)
				    : OP_COMPARE(i == old.count, j == new.count);
		struct op_grid_row row = { 0 };

		if (order <= 0)
			row.entry = row.old = old.at[i++].entry;
		if (order >= 0)
			row.entry = new.at[j++].entry;
		if (changed_by(grids, row, percent))
			OP_TRY(op_vec_push(rows, row));
	}
	return NULL;
}

struct op_error *op_grid_choose_arcs(const struct op_grid *grid, struct op_grid_parts parts,
				     double percent, struct op_grid_arcs *arcs)
{
	arcs->shown.count = arcs->totals.count = 0;
	OP_TRY(op_vec_extend(&arcs->totals, grid->columns.all.count));
	op_vec_each(part, &parts)
		op_vec_each(count, &part->counts)
			arcs->totals.at[count->column] += count->samples;
	op_vec_each(part, &parts) {
		bool reaches = percent <= 0;

		op_vec_each(count, &part->counts)
			reaches |= op_percent(count->samples, arcs->totals.at[count->column]) >=
				   percent;
		if (reaches)
			OP_TRY(op_vec_push(&arcs->shown, part));
	}
	return NULL;
}

void op_grid_arcs_free(struct op_grid_arcs *arcs)
{
	op_vec_free(&arcs->shown);
	op_vec_free(&arcs->totals);
}
