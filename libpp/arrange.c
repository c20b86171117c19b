#include "libpp/arrange.h"

#include "libop/base/file.h"
#include "libop/image/demangle.h"

struct ordering {
	const struct op_profile *profile;
	enum op_sort_key key;
	bool reverse;
	const char **names; /* by function; only to sort by symbol */
};

static const char *image_name(const struct op_profile *profile, const struct op_function *function)
{
	return function->image == OP_NONE
		       ? ""
		       : op_path_base(profile->session->images.at[function->image].header.path);
}

static int compare_by_key(const struct ordering *ordering, const struct op_row *a,
			  const struct op_row *b)
{
	const struct op_profile *profile = ordering->profile;

	switch (ordering->key) {
	case OP_SORT_TOTAL:
		return OP_COMPARE(b->total.weight, a->total.weight);
	case OP_SORT_SYMBOL:
		return strcmp(ordering->names[a->place.function],
			      ordering->names[b->place.function]);
	case OP_SORT_IMAGE:
		return strcmp(image_name(profile, op_profile_function(profile, a->place.function)),
			      image_name(profile, op_profile_function(profile, b->place.function)));
	default:
		return 0;
	}
}

/* Ids follow the order in which counts were stored, which an archive changes. */
static int compare_places(const struct op_profile *profile, const struct op_place *a,
			  const struct op_place *b)
{
	const struct op_function *first = op_profile_function(profile, a->function);
	const struct op_function *second = op_profile_function(profile, b->function);

	return strcmp(first->symbol, second->symbol) ?: OP_COMPARE(first->image, second->image)
		?: strcmp(a->file ?: "", b->file ?: "") ?: OP_COMPARE(a->line, b->line)
		?: OP_COMPARE(first->inlined, second->inlined) ?: OP_COMPARE(a->function, b->function);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct op_row *a = ordering->reverse ? right : left;
	const struct op_row *b = ordering->reverse ? left : right;
	int order = compare_by_key(ordering, a, b);

	if (!order)
		order = OP_COMPARE(b->self.weight, a->self.weight);
	if (!order)
		order = OP_COMPARE(b->total.weight, a->total.weight);
	return order ?: compare_places(ordering->profile, &a->place, &b->place);
}

static void sort_rows(struct op_section *section, struct ordering *ordering)
{
	if (section->rows.count > 1)
		qsort_r(section->rows.at, section->rows.count, sizeof(*section->rows.at),
			compare_rows, ordering);
}

/* Times and CPUs come in their own order, and all else with the heaviest first. */
static int compare_sections(const void *left, const void *right)
{
	const struct op_group *a = &((const struct op_section *)left)->group;
	const struct op_group *b = &((const struct op_section *)right)->group;
	int order = OP_COMPARE(a->key.event, b->key.event);

	if (!order)
		order = OP_COMPARE(a->key.time, b->key.time);
	if (!order)
		order = OP_COMPARE(a->key.cpu, b->key.cpu);
	if (!order)
		order = OP_COMPARE(b->cost.weight, a->cost.weight);
	return order ? order : memcmp(&a->key, &b->key, sizeof(a->key));
}

static uint64_t weight_of(const struct op_row *row, enum op_sort_key key)
{
	return (key == OP_SORT_TOTAL ? row->total : row->self).weight;
}

static void hide(struct op_section *section, const struct op_row *row)
{
	section->hidden_rows++;
	section->hidden_weight += row->self.weight;
}

static size_t count_rows_from(const struct op_section *section, enum op_sort_key key,
			      uint64_t least_weight)
{
	size_t count = 0;

	op_vec_each(row, &section->rows)
		count += weight_of(row, key) >= least_weight;
	return count;
}

/* Most rows are far too light to be shown, and sorting them would mean comparing their names. */
static void hide_lightest_rows(struct op_section *section, enum op_sort_key key,
			       uint64_t least_weight, size_t least_rows)
{
	size_t kept = 0;

	if (section->rows.count <= least_rows)
		return;
	while (count_rows_from(section, key, least_weight) < least_rows)
		least_weight /= 4;
	op_vec_each(row, &section->rows) {
		if (weight_of(row, key) >= least_weight)
			section->rows.at[kept++] = *row;
		else
			hide(section, row);
	}
	section->rows.count = kept;
}

static void hide_light_rows(struct op_section *section, struct ordering by_weight)
{
	const struct op_query *query = by_weight.profile->query;
	uint64_t least_weight = op_percent_of(query->row_threshold, section->event_weight);

	hide_lightest_rows(section, by_weight.key, least_weight, query->least_rows);
	sort_rows(section, &by_weight);
	while (section->rows.count > query->least_rows &&
	       weight_of(op_vec_last(&section->rows), by_weight.key) < least_weight)
		hide(section, &section->rows.at[--section->rows.count]);
}

static struct op_error *find_names(const struct op_profile *profile, struct op_pool *pool,
				   const char ***names)
{
	size_t count = profile->places.functions.count;

	OP_TRY_ALLOC(*names = op_pool_alloc(pool, count * sizeof(**names)));
	for (uint32_t id = 0; id < count; id++) {
		OP_AUTO_FREE char *name =
			op_demangle(op_profile_function(profile, id)->symbol, OP_NAME_PLAIN);

		OP_TRY_ALLOC(name && ((*names)[id] = op_pool_string(pool, name)));
	}
	return NULL;
}

struct op_error *op_profile_arrange(struct op_profile *profile)
{
	const struct op_query *query = profile->query;
	bool by_total = query->view == OP_VIEW_CALL_GRAPH && query->sort != OP_SORT_SELF;
	struct ordering by_weight = { profile, by_total ? OP_SORT_TOTAL : OP_SORT_SELF };
	struct ordering wanted = { profile, query->sort, query->reverse };
	OP_AUTO_CLEAR(op_pool_free) struct op_pool names = { 0 };

	if (query->sort == OP_SORT_SYMBOL)
		OP_TRY(find_names(profile, &names, &wanted.names));
	op_vec_sort(&profile->sections, compare_sections);
	op_vec_each(section, &profile->sections) {
		hide_light_rows(section, by_weight);
		if (wanted.key != by_weight.key || wanted.reverse)
			sort_rows(section, &wanted);
	}
	return NULL;
}
