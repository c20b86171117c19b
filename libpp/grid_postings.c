#include "libpp/grid_filling.h"

struct op_error *op_postings_add(struct op_postings *postings, struct op_posting posting)
{
	uint32_t *id;

	OP_TRY(op_posting_map_slot(&postings->ids, posting.key, (uint32_t)postings->all.count,
				   &id));
	if (*id == postings->all.count)
		return op_vec_push(&postings->all, posting);
	postings->all.at[*id].samples += posting.samples;
	return NULL;
}

void op_postings_free(struct op_postings *postings)
{
	op_vec_free(&postings->all);
	op_posting_map_free(&postings->ids);
}

static int compare_parts(const struct op_posting_key *a, const struct op_posting_key *b)
{
	int order = OP_COMPARE(op_pair(a->entry, a->role), op_pair(b->entry, b->role));

	return order ? order : OP_COMPARE(a->part, b->part);
}

static int compare_postings(const void *left, const void *right)
{
	const struct op_posting_key *a = left, *b = right;

	return compare_parts(a, b) ?: OP_COMPARE(a->column, b->column);
}

/* The counts that `posting` is the first of. The grid has room for them. */
static struct op_grid_counts *begin_counts(struct op_grid *grid, const struct op_posting *posting)
{
	const struct op_posting_key *key = &posting->key;
	struct op_grid_entry *entry = &grid->entries.at[key->entry];
	struct op_grid_parts *lists[] = {
		[OP_POST_DETAIL] = &entry->details,
		[OP_POST_CALLER] = &entry->callers,
		[OP_POST_CALLEE] = &entry->callees,
	};

	if (key->role == OP_POST_OWN)
		return &entry->counts;

	struct op_grid_part *part = &grid->parts.at[grid->parts.count++];
	*part = (struct op_grid_part){ .place = posting->place };
	if (key->role == OP_POST_DETAIL)
		part->address.value = key->part;
	else if (key->part != OP_NONE)
		part->other = &grid->entries.at[key->part];
	if (!lists[key->role]->count++)
		lists[key->role]->at = part;
	return &part->counts;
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

struct op_error *op_postings_file(struct op_postings *postings, struct op_grid *grid)
{
	struct op_grid_counts *counts = NULL;

	op_posting_map_free(&postings->ids);
	op_vec_sort(&postings->all, compare_postings);
	OP_TRY(op_vec_reserve(&grid->counts, postings->all.count));
	OP_TRY(op_vec_reserve(&grid->parts, postings->all.count));
	op_vec_each(posting, &postings->all) {
		if (!counts || compare_parts(&posting[-1].key, &posting->key)) {
			counts = begin_counts(grid, posting);
			counts->at = &grid->counts.at[grid->counts.count];
		}
		if (!posting->samples)
			continue;
		grid->counts.at[grid->counts.count++] =
			(struct op_grid_count){ (uint32_t)posting->key.column, posting->samples };
		counts->count++;
	}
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
