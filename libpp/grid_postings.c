#include "libpp/grid_filling.h"

typedef OP_VEC(const struct op_posting *) posting_list;

static int compare_parts(const struct op_posting *a, const struct op_posting *b)
{
	return OP_COMPARE(a->role, b->role) ?: OP_COMPARE(a->part, b->part);
}

static int compare_postings(const void *left, const void *right)
{
	const struct op_posting *const *a = left, *const *b = right;

	return compare_parts(*a, *b) ?: OP_COMPARE((*a)->column, (*b)->column);
}

/* The counts that `posting` is the first of. The grid has room for them. */
static struct op_grid_counts *begin_counts(struct op_grid *grid,
					   const struct op_place *detail_places,
					   const struct op_posting *posting)
{
	struct op_grid_entry *entry = &grid->entries.at[posting->entry];
	struct op_grid_parts *lists[] = {
		[OP_POST_DETAIL] = &entry->details,
		[OP_POST_CALLER] = &entry->callers,
		[OP_POST_CALLEE] = &entry->callees,
	};

	if (posting->role == OP_POST_OWN)
		return &entry->counts;

	struct op_grid_part *part = &grid->parts.at[grid->parts.count++];
	*part = (struct op_grid_part){ 0 };
	if (posting->role == OP_POST_DETAIL) {
		part->address.value = posting->part;
		part->place = detail_places[posting->place];
	} else if (posting->part != OP_NONE) {
		part->other = &grid->entries.at[posting->part];
	}
	if (!lists[posting->role]->count++)
		lists[posting->role]->at = part;
	return &part->counts;
}

static void file_entry(struct op_grid *grid, const struct op_place *detail_places,
		       posting_list postings)
{
	struct op_grid_counts *counts = NULL;

	for (size_t i = 1; i < postings.count; i++) {
		if (compare_postings(&postings.at[i - 1], &postings.at[i]) > 0) {
			op_vec_sort(&postings, compare_postings);
			break;
		}
	}
	for (size_t i = 0; i < postings.count; i++) {
		const struct op_posting *posting = postings.at[i];

		if (!i || compare_parts(postings.at[i - 1], posting)) {
			counts = begin_counts(grid, detail_places, posting);
			counts->at = &grid->counts.at[grid->counts.count];
		}
		if (counts->count && op_vec_last(counts)->column == posting->column) {
			op_vec_last(&grid->counts)->samples += posting->samples;
		} else if (posting->samples) {
			grid->counts.at[grid->counts.count++] =
				(struct op_grid_count){ posting->column, posting->samples };
			counts->count++;
		}
	}
}

static int compare_arcs(const void *left, const void *right, void *direction)
{
	const struct op_grid_part *a = left, *b = right;
	int order = *(const int *)direction *
		    OP_COMPARE(op_grid_counts_in(a->counts, 0), op_grid_counts_in(b->counts, 0));

	if (order || !a->other || !b->other)
		return order ?: OP_COMPARE(!a->other, !b->other);
	return strcmp(a->other->name, b->other->name) ?: OP_COMPARE(a->other, b->other);
}

static void sort_arcs(struct op_grid_parts arcs, int direction)
{
	if (arcs.count > 1)
		qsort_r(arcs.at, arcs.count, sizeof(*arcs.at), compare_arcs, &direction);
}

struct op_error *op_postings_file(const op_posting_vec *postings,
				  const struct op_place *detail_places, struct op_grid *grid)
{
	OP_AUTO_VEC OP_VEC(size_t) next = {
		0
	}; /* by entry: where in `by_entry` its next one goes */
	OP_AUTO_FREE const struct op_posting **by_entry =
		reallocarray(NULL, postings->count + 1, sizeof(void *));

	OP_TRY(op_vec_reserve(&grid->counts, postings->count));
	OP_TRY(op_vec_reserve(&grid->parts, postings->count));
	OP_TRY_ALLOC(by_entry);
	OP_TRY(op_vec_extend(&next, grid->entries.count + 1));
	op_vec_each(posting, postings)
		next.at[posting->entry + 1]++;
	for (size_t entry = 1; entry < next.count; entry++)
		next.at[entry] += next.at[entry - 1];
	for (size_t i = 0; i < postings->count; i++)
		by_entry[next.at[postings->at[i].entry]++] = &postings->at[i];
	for (size_t entry = 0, start = 0; entry < grid->entries.count; start = next.at[entry++])
		file_entry(grid, detail_places,
			   (posting_list){ by_entry + start, next.at[entry] - start });
	op_vec_each(entry, &grid->entries) {
		sort_arcs(entry->callers, 1);
		sort_arcs(entry->callees, -1);
	}
	return NULL;
}

static size_t counts_before(struct op_grid_counts counts, uint32_t column)
{
	size_t low = 0, high = counts.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (counts.at[middle].column < column)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct op_grid_counts op_grid_counts_within(struct op_grid_counts counts, uint32_t first,
					    uint32_t end)
{
	size_t skipped = counts_before(counts, first);

	return (struct op_grid_counts){ skipped ? counts.at + skipped : counts.at,
					counts_before(counts, end) - skipped };
}

uint64_t op_grid_counts_in(struct op_grid_counts counts, uint32_t column)
{
	size_t at = counts_before(counts, column);

	return at < counts.count && counts.at[at].column == column ? counts.at[at].samples : 0;
}
