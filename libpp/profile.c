#include "libpp/profile.h"

#include "libpp/arrange.h"
#include "libpp/call_graph.h"
#include "libpp/grid_filling.h"

struct line_key {
	uint32_t function, line;
	uint64_t file;
};
OP_MAP(line_map, struct line_key, uint32_t);

static struct op_error *add_sections(struct op_profile *profile, const struct op_groups *groups)
{
	OP_AUTO_VEC OP_VEC(uint64_t) event_weights = { 0 };

	OP_TRY(op_vec_extend(&event_weights, profile->session->events.count + 1));
	op_vec_each(group, &groups->all) {
		event_weights.at[group->key.event] += group->cost.weight;
		profile->samples += group->cost.samples;
	}
	op_vec_each(group, &groups->all)
		OP_TRY(op_vec_push(&profile->sections,
				   (struct op_section){ *group, (uint32_t)profile->sections.count,
							event_weights.at[group->key.event] }));
	return NULL;
}

struct op_error *op_profile_note_leaf(struct op_profile *profile, const struct op_tally_entry *leaf,
				      uint32_t function)
{
	struct op_image_share *share = &profile->images.at[leaf->key.image];

	OP_TRY(op_vec_extend(&profile->function_samples, (size_t)function + 1));
	profile->function_samples.at[function] += leaf->cost.samples;
	share->samples += leaf->cost.samples;
	if (!op_profile_function(profile, function)->named)
		share->unnamed += leaf->cost.samples;
	return NULL;
}

static struct op_error *place_leaf(struct op_profile *profile, const struct op_tally_entry *leaf,
				   struct op_place *place)
{
	struct op_place_chain chain;

	OP_TRY(op_places_find(&profile->places,
			      (struct op_frame){ leaf->key.image, { leaf->key.at } }, &chain));
	*place = *op_vec_last(&chain);
	OP_TRY(op_profile_note_leaf(profile, leaf, place->function));
	if (profile->query->view != OP_VIEW_IMAGES)
		return NULL;
	return op_places_stand_in(&profile->places, leaf->key.image, OP_UNKNOWN, &place->function);
}

struct first_row {
	const char *file; /* NULL until there is one */
	uint32_t line, group, row;
};

/* Where the rows are. Most functions have only one, which is found without hashing. */
struct row_index {
	OP_VEC(struct first_row) firsts; /* by function */
	OP_VEC(struct line_map) others;	 /* by group, so that those in use fit in the cache */
};

static void row_index_free(struct row_index *index)
{
	op_vec_free(&index->firsts);
	op_vec_each(map, &index->others)
		line_map_free(map);
	op_vec_free(&index->others);
}

/* A row that is new gets the next place in `section`. */
static struct op_error *find_row(struct row_index *index, const struct op_section *section,
				 const struct op_place *place, uint32_t **row)
{
	OP_TRY(op_vec_extend(&index->firsts, (size_t)place->function + 1));
	struct first_row *first = &index->firsts.at[place->function];

	*row = &first->row;
	if (!first->file)
		*first = (struct first_row){ place->file, place->line, section->root,
					     (uint32_t)section->rows.count };
	if (first->group == section->root && first->file == place->file &&
	    first->line == place->line)
		return NULL;
	OP_TRY(op_vec_extend(&index->others, (size_t)section->root + 1));
	return line_map_slot(
		&index->others.at[section->root],
		(struct line_key){ place->function, place->line, (uintptr_t)place->file },
		(uint32_t)section->rows.count, row);
}

/* A row for each line; without lines, that is one for each function. */
static struct op_error *add_rows(struct op_profile *profile, const struct op_tally *tally)
{
	OP_AUTO_CLEAR(row_index_free) struct row_index index = { 0 };

	op_vec_each(leaf, &tally->leaves.entries) {
		struct op_section *section = &profile->sections.at[leaf->key.group];
		struct op_place place;
		uint32_t *row;

		OP_TRY(place_leaf(profile, leaf, &place));
		OP_TRY(find_row(&index, section, &place, &row));
		if (*row == section->rows.count)
			OP_TRY(op_vec_push(&section->rows, (struct op_row){ place }));
		op_cost_add(&section->rows.at[*row].self, leaf->cost);
	}
	return NULL;
}

/* By function; then the hottest line first, and code with no line last. */
static int compare_lines(const void *left, const void *right)
{
	const struct op_row *a = left, *b = right;
	int order = OP_COMPARE(a->place.function, b->place.function);

	if (!order)
		order = OP_COMPARE(!a->place.line, !b->place.line);
	if (!order)
		order = OP_COMPARE(b->self.weight, a->self.weight);
	return order ? order : OP_COMPARE(a->place.line, b->place.line);
}

static void merge_lines(struct op_section *section)
{
	struct op_row *rows = section->rows.at;
	size_t kept = 0;

	op_vec_sort(&section->rows, compare_lines);
	op_vec_each(row, &section->rows) {
		if (kept && rows[kept - 1].place.function == row->place.function)
			op_cost_add(&rows[kept - 1].self, row->self);
		else
			rows[kept++] = *row;
	}
	section->rows.count = kept;
}

struct op_error *op_profile_populate(struct op_profile *profile, const struct op_session *session,
				     const struct op_query *query)
{
	OP_AUTO_CLEAR(op_tally_free) struct op_tally tally = { 0 };

	profile->session = session;
	profile->query = query;
	OP_TRY(op_places_init(&profile->places, session, query->places));
	OP_TRY(op_vec_extend(&profile->images, session->images.count));
	OP_TRY(op_tally_count(&tally, session, query));
	profile->unselected_samples = tally.unselected_samples;
	profile->regions = OP_EXCHANGE(tally.regions, (struct op_regions){ 0 });

	OP_TRY(add_sections(profile, &tally.groups));
	if (query->view == OP_VIEW_GRID)
		return op_grid_populate(profile, &tally);
	OP_TRY(add_rows(profile, &tally));
	if (query->places.lines && !query->by.line)
		op_vec_each(section, &profile->sections)
			merge_lines(section);
	if (op_view_has_trees(query->view))
		OP_TRY(op_call_graph_populate(profile, &tally));
	return op_profile_arrange(profile);
}

void op_profile_free(struct op_profile *profile)
{
	op_vec_each(section, &profile->sections) {
		op_vec_free(&section->rows);
		op_vec_free(&section->callees);
		op_vec_free(&section->callers);
	}
	op_vec_free(&profile->sections);
	op_vec_free(&profile->images);
	op_vec_free(&profile->function_samples);
	op_regions_free(&profile->regions);
	op_grid_free(&profile->grid);
	op_call_tree_free(&profile->calls);
	op_places_free(&profile->places);
}
