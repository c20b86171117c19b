#include "libpp/regions.h"

#include <sys/param.h>

#include "libop/base/map.h"

/* A range's start is a sample's time, and its end that sample's place in the session. */
struct sample_list {
	op_range_vec samples;
	size_t last_rank; /* regions come roughly in order, so the next is likely near */
};

enum {
	FEW_DURATIONS = 256 /* these are sorted */
};

struct tally {
	struct op_region_row row;
	bool is_selected;
	OP_VEC(uint64_t) durations;
	op_range_vec stretches; /* of samples: a list's number paired with an index into it */
};

struct measuring {
	struct op_regions *regions;
	const struct op_session *session;
	const struct op_selection *selection;
	bool wants_rows;
	OP_VEC(struct sample_list)
	lists; /* one for each thread; then, once a region needs them, for each process */
	OP_VEC(struct tally) tallies;
	OP_VEC(uint32_t) tally_of_name;
};

static void measuring_free(struct measuring *measuring)
{
	op_vec_each(list, &measuring->lists)
		op_vec_free(&list->samples);
	op_vec_each(tally, &measuring->tallies) {
		op_vec_free(&tally->durations);
		op_vec_free(&tally->stretches);
	}
	op_vec_free(&measuring->lists);
	op_vec_free(&measuring->tallies);
	op_vec_free(&measuring->tally_of_name);
}

void op_regions_free(struct op_regions *regions)
{
	op_vec_free(&regions->rows);
	op_vec_free(&regions->holder);
}

const char *op_region_kind_name(enum op_region_kind kind)
{
	static const char *const names[] = { "task", "frame", "event", "call", "mark", "marker" };

	return kind < OP_COUNT_OF(names) ? names[kind] : "counter";
}

/* Each run has its own rows for the names that it met. */
static struct op_error *join_names(struct measuring *measuring)
{
	const struct op_selector *selector = measuring->selection->selector;
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map ids = { 0 };
	bool has_any = !op_selector_has(selector, OP_TAG_REGION);
	uint32_t *id;

	op_vec_each(name, &measuring->session->region_names) {
		/* The reader interns text. */
		OP_TRY(op_index_map_slot(&ids, (uint64_t)(uintptr_t)name->name << 4 | name->kind,
					 (uint32_t)measuring->tallies.count, &id));
		if (*id == measuring->tallies.count)
			OP_TRY(op_vec_push(
				&measuring->tallies,
				(struct tally){ { name->kind, name->name },
						op_selector_takes_region(selector, name->name) }));
		OP_TRY(op_vec_push(&measuring->tally_of_name, *id));
		measuring->tallies.at[*id].row.unended += name->unended;
		measuring->tallies.at[*id].row.unbegun += name->unbegun;
		has_any |= measuring->tallies.at[*id].is_selected;
	}
	if (has_any)
		return NULL;
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "the session has no region called '%s'",
					    selector->tags[OP_TAG_REGION].patterns.at[0]),
			       "'opsis report --regions' lists them");
}

static uint32_t process_list(const struct op_session *session, uint32_t thread)
{
	return (uint32_t)session->threads.count + session->threads.at[thread].process;
}

static struct op_error *list_sample(void *context, const struct op_sample *sample)
{
	struct measuring *measuring = context;
	struct op_hit hit = op_hit_of_sample(measuring->session, sample);
	struct op_range entry = { sample->time, measuring->regions->holder.count };

	OP_TRY(op_vec_push(&measuring->regions->holder, 0));
	if (!op_selection_takes(measuring->selection, &hit))
		return NULL;
	return op_vec_push(&measuring->lists.at[sample->thread].samples, entry);
}

static struct op_error *sort_lists(struct measuring *measuring)
{
	op_vec_each(list, &measuring->lists)
		OP_TRY(op_ranges_sort(&list->samples));
	return NULL;
}

static struct op_error *list_processes(struct measuring *measuring)
{
	const struct op_session *session = measuring->session;

	OP_TRY(op_vec_extend(&measuring->lists, session->threads.count + session->processes.count));
	for (uint32_t thread = 0; thread < session->threads.count; thread++) {
		struct sample_list *list = &measuring->lists.at[process_list(session, thread)];

		op_vec_each(entry, &measuring->lists.at[thread].samples)
			OP_TRY(op_vec_push(&list->samples, *entry));
	}
	return sort_lists(measuring);
}

/* How many of its samples came at `time` or before. */
static uint32_t rank(struct sample_list *list, uint64_t time)
{
	const struct op_range *samples = list->samples.at;
	size_t guess = list->last_rank;

	if ((guess && samples[guess - 1].start > time) ||
	    (guess < list->samples.count && samples[guess].start <= time))
		list->last_rank =
			op_ranges_rank(samples, list->samples.count, sizeof(*samples), time);
	return (uint32_t)list->last_rank;
}

/* NULL if it is not selected. Filters of tasks and times leave a narrowing to the samples. */
static struct tally *tally_for(const struct measuring *measuring, uint32_t name, uint32_t thread,
			       uint64_t time)
{
	struct tally *tally = &measuring->tallies.at[measuring->tally_of_name.at[name]];

	if (!tally->is_selected)
		return NULL;
	return !measuring->wants_rows ||
			       op_selection_takes_moment(
				       measuring->selection, thread,
				       time - op_session_run_of(measuring->session, thread)->start)
		       ? tally
		       : NULL;
}

static struct op_error *count_region(void *context, const struct op_region *region)
{
	struct measuring *measuring = context;
	uint64_t start = region->end - region->duration;
	struct tally *tally = tally_for(measuring, region->name, region->thread, start);

	if (!tally || region->duration < measuring->selection->selector->least_duration)
		return NULL;
	if (measuring->wants_rows) {
		OP_TRY(op_vec_push(&tally->durations, region->duration));
		tally->row.count++;
		tally->row.total_ns += region->duration;
		tally->row.max_ns = MAX(tally->row.max_ns, region->duration);
	}
	uint32_t list = region->is_process_wide ? process_list(measuring->session, region->thread)
						: region->thread;
	if (list >= measuring->lists.count)
		OP_TRY(list_processes(measuring));
	uint32_t first = rank(&measuring->lists.at[list], start);
	uint32_t end = rank(&measuring->lists.at[list], region->end);
	return first < end ? op_vec_push(&tally->stretches, (struct op_range){ op_pair(list, first),
									       op_pair(list, end) })
			   : NULL;
}

static struct op_error *count_instant(void *context, const struct op_instant *instant)
{
	struct tally *tally = tally_for(context, instant->name, instant->thread, instant->time);

	if (tally)
		tally->row.count++;
	return NULL;
}

static struct op_error *claim_samples(struct measuring *measuring, struct tally *tally)
{
	uint32_t claim = (uint32_t)(tally - measuring->tallies.at) + 1;
	uint64_t reached = 0;

	OP_TRY(op_ranges_sort(&tally->stretches));
	op_vec_each(stretch, &tally->stretches) {
		for (reached = MAX(reached, stretch->start); reached < stretch->end; reached++) {
			const struct sample_list *list = &measuring->lists.at[reached >> 32];
			uint32_t *holder = &measuring->regions->holder
						    .at[list->samples.at[(uint32_t)reached].end];

			tally->row.samples += OP_EXCHANGE(*holder, claim) != claim;
		}
	}
	return NULL;
}

/* The value that sorting would put at `place`, found 11 bits at a time. */
static uint64_t value_at(const struct tally *tally, uint64_t place)
{
	enum {
		BITS = 11
	};
	uint64_t found = 0;

	if (tally->durations.count <= FEW_DURATIONS)
		return tally->durations.at[place];
	for (int above = 64 - __builtin_clzll(tally->row.max_ns | 1); above > 0; above -= BITS) {
		int below = MAX(above - BITS, 0);
		uint64_t counts[1 << BITS] = { 0 }, digit = 0;

		op_vec_each(value, &tally->durations) {
			uint64_t digit_of_value = (*value - found) >> below;

			if (*value >= found && digit_of_value < UINT64_C(1) << (above - below))
				counts[digit_of_value]++;
		}
		for (; place >= counts[digit]; digit++)
			place -= counts[digit];
		found += digit << below;
	}
	return found;
}

static int compare_durations(const void *a, const void *b)
{
	return OP_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static struct op_error *add_row(struct measuring *measuring, struct tally *tally)
{
	struct op_region_row *row = &tally->row;
	size_t count = tally->durations.count;
	bool by_duration = measuring->selection->selector->least_duration;

	if (count <= FEW_DURATIONS)
		op_vec_sort(&tally->durations, compare_durations);
	if (count) {
		row->median_ns = value_at(tally, (count - 1) / 2);
		row->p99_ns = value_at(tally, (count * 99 - 1) / 100);
	}
	return tally->is_selected &&
			       (by_duration ? count : row->count + row->unended + row->unbegun)
		       ? op_vec_push(&measuring->regions->rows, *row)
		       : NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct op_region_row *a = left, *b = right;

	return OP_COMPARE(b->total_ns, a->total_ns) ?: OP_COMPARE(a->kind, b->kind) ?: strcmp(a->name, b->name);
}

struct op_error *op_regions_measure(struct op_regions *regions, const struct op_session *session,
				    const struct op_selection *selection, bool wants_rows)
{
	OP_AUTO_CLEAR(measuring_free)
	struct measuring measuring = { regions, session, selection, wants_rows };

	OP_TRY(join_names(&measuring));
	OP_TRY(op_vec_extend(&measuring.lists, session->threads.count));
	OP_TRY(op_session_each_sample(session, list_sample, &measuring));
	OP_TRY(sort_lists(&measuring));
	OP_TRY(op_session_each_region(
		session, &(struct op_region_visitor){ &measuring, count_region, count_instant }));
	op_vec_each(tally, &measuring.tallies) {
		OP_TRY(claim_samples(&measuring, tally));
		if (wants_rows)
			OP_TRY(add_row(&measuring, tally));
	}
	op_vec_sort(&regions->rows, compare_rows);
	return NULL;
}
