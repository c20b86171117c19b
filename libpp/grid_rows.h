/* Which of a grid's entries are shown, and in what order; also against an older grid. */
#ifndef OP_PP_GRID_ROWS_H
#define OP_PP_GRID_ROWS_H

#include "libpp/grid.h"

/* Those that are not asked for break ties, in this order. */
enum op_grid_key {
	OP_KEY_SAMPLES, /* falling, in the first column */
	OP_KEY_IMAGE,
	OP_KEY_PROGRAM,
	OP_KEY_NAME,
	OP_KEY_SOURCE,
	OP_KEY_ADDRESS,
	OP_GRID_KEYS,
};

struct op_grid_order {
	enum op_grid_key keys[OP_GRID_KEYS];
	size_t key_count;
	bool reverse;
	bool by_path; /* and not by the names of files alone */
};

/* Make `key` the next in rank, unless it has one. */
void op_grid_order_add(struct op_grid_order *order, enum op_grid_key key);

struct op_grid_row {
	const struct op_grid_entry *entry;
	const struct op_grid_entry *old; /* in a comparison: NULL if new, and `entry` if gone */
	uint64_t rank;			 /* for sorting: its samples in the first column */
};
typedef OP_VEC(struct op_grid_row) op_grid_row_vec;

/* Whether `counts` make up `percent` of some column. */
bool op_grid_reaches(const struct op_grid *grid, struct op_grid_counts counts, double percent);

/* Append the entries that reach `percent`. */
OP_MUST_CHECK struct op_error *op_grid_choose_rows(const struct op_grid *grid, double percent,
						   op_grid_row_vec *rows);

/* Two grids with as many columns. */
struct op_grid_pair {
	const struct op_grid *old, *new;
};

/* By how many percent a row's share of a column grew: infinite if it is new, or gone. */
double op_grid_change(struct op_grid_pair grids, struct op_grid_row row, uint32_t column);

/* Pair the entries by program, image and name, and append those that changed by `percent`. */
OP_MUST_CHECK struct op_error *op_grid_compare(struct op_grid_pair grids, double percent,
					       op_grid_row_vec *rows);

void op_grid_sort_rows(op_grid_row_vec *rows, struct op_grid_order order);

/* 8, or 16 if the address of some row needs more. */
int op_grid_address_digits(const op_grid_row_vec *rows);

/* An entry's callers or callees that make up `percent` of them in some column. */
struct op_grid_arcs {
	OP_VEC(const struct op_grid_part *) shown;
	OP_VEC(uint64_t) totals; /* by column, with those that are not shown */
};

/* `arcs` starts zeroed, or as an earlier call left it. */
OP_MUST_CHECK struct op_error *op_grid_choose_arcs(const struct op_grid *grid,
						   struct op_grid_parts parts, double percent,
						   struct op_grid_arcs *arcs);
void op_grid_arcs_free(struct op_grid_arcs *arcs);

#endif
