#include "libpp/tally.h"

enum {
	BATCH = 32
};

/* A sample that is yet to be added to the tables. */
struct waiting {
	uint32_t group, stack, frame;
	struct op_cost cost;
};

struct counting {
	struct op_tally *tally;
	const struct op_session *session;
	struct op_selection selection;
	bool with_stacks, programs_only;
	struct op_observer observer;
	bool needs_times;	/* then imported counts, which have none, are not selected */
	const uint32_t *holder; /* of the next sample; NULL unless regions narrow them */
	/* By run, then event: what makes up for the time when another event had the counter. */
	double *scales;
	struct waiting waiting[BATCH];
	size_t waiting_count;
};

static void counting_free(struct counting *counting)
{
	op_selection_free(&counting->selection);
	free(counting->scales);
}

static struct op_error *find_scales(struct counting *counting)
{
	const struct op_session *session = counting->session;

	op_vec_each(sampling, &session->samplings) {
		if (!sampling->running_ns || sampling->enabled_ns <= sampling->running_ns)
			continue;
		if (!counting->scales)
			OP_TRY_ALLOC(counting->scales =
					     calloc(session->runs.count,
						    session->events.count * sizeof(double)));
		counting->scales[sampling->run * session->events.count + sampling->event] =
			(double)sampling->enabled_ns / (double)sampling->running_ns;
	}
	return NULL;
}

static uint64_t scaled_weight(const struct counting *counting, const struct op_hit *hit,
			      uint64_t weight)
{
	const struct op_session *session = counting->session;

	if (!counting->scales)
		return weight;
	double scaled =
		(double)weight * counting->scales[op_session_run_of(session, hit->thread)->id *
							  session->events.count +
						  hit->event];
	return scaled > 0 && scaled < (double)INT64_MAX ? (uint64_t)scaled : weight;
}

static struct op_error *add_to(struct op_tally_table *table, struct op_tally_key key,
			       struct op_cost cost)
{
	uint32_t *id;

	OP_TRY(op_tally_map_slot(&table->ids, key, (uint32_t)table->entries.count, &id));
	if (*id == table->entries.count)
		return op_vec_push(&table->entries, (struct op_tally_entry){ key, cost });
	op_cost_add(&table->entries.at[*id].cost, cost);
	return NULL;
}

/*
 * For a key that has an id in the session. Its entry in its newest group is found by that, without
 * hashing; and groups such as times and processes mostly follow one another. If an older group
 * comes back, it gets a second entry.
 */
static struct op_error *add_by_id(struct op_tally_table *table, uint32_t id,
				  struct op_tally_key key, struct op_cost cost)
{
	uint32_t *newest = &table->newest_by_id.at[id];

	if (!*newest || table->entries.at[*newest - 1].key.group < key.group) {
		*newest = (uint32_t)table->entries.count + 1;
		return op_vec_push(&table->entries, (struct op_tally_entry){ key, cost });
	}
	struct op_tally_entry *entry = &table->entries.at[*newest - 1];
	if (entry->key.group != key.group)
		return add_to(table, key, cost);
	op_cost_add(&entry->cost, cost);
	return NULL;
}

static inline __attribute__((always_inline)) void prefetch_entry(const struct op_tally_table *table,
								 uint32_t id)
{
	if (table->newest_by_id.count && table->newest_by_id.at[id])
		__builtin_prefetch(&table->entries.at[table->newest_by_id.at[id] - 1]);
}

/* Entries are all over memory, so those of a batch are fetched together. */
static struct op_error *add_waiting(struct counting *counting)
{
	const struct waiting *end = counting->waiting + OP_EXCHANGE(counting->waiting_count, 0);
	struct op_tally *tally = counting->tally;

	for (const struct waiting *sample = counting->waiting; sample < end; sample++) {
		prefetch_entry(&tally->leaves, sample->frame);
		prefetch_entry(&tally->stacks, sample->stack);
	}
	for (const struct waiting *sample = counting->waiting; sample < end; sample++) {
		struct op_frame leaf = counting->session->frames.at[sample->frame];

		OP_TRY(add_by_id(
			&tally->leaves, sample->frame,
			(struct op_tally_key){ sample->group, leaf.image, leaf.offset.value },
			sample->cost));
		if (counting->with_stacks)
			OP_TRY(add_by_id(&tally->stacks, sample->stack,
					 (struct op_tally_key){ sample->group, 0, sample->stack },
					 sample->cost));
	}
	return NULL;
}

/* Stored counts are distinct already, but for their threads and CPUs, which are side by side. */
static struct op_error *add_in_order(struct op_tally_table *table, struct op_tally_key key,
				     struct op_cost cost)
{
	if (!table->entries.count || !OP_EQUAL_PLAIN(op_vec_last(&table->entries)->key, key))
		return op_vec_push(&table->entries, (struct op_tally_entry){ key, cost });
	op_cost_add(&op_vec_last(&table->entries)->cost, cost);
	return NULL;
}

static bool takes(const struct counting *counting, const struct op_hit *hit)
{
	return op_selection_takes(&counting->selection, hit) &&
	       (!counting->programs_only || op_hit_is_in_program(counting->session, hit));
}

/* Inlined, or the processor stalls on each `cost`, which is stored in halves and loaded whole. */
static inline __attribute__((always_inline)) struct op_error *
count_hit(struct counting *counting, const struct op_hit *hit, struct op_cost cost, uint32_t stack)
{
	struct op_tally *tally = counting->tally;
	uint32_t group;

	if (!takes(counting, hit) || (counting->needs_times && stack == OP_NONE)) {
		tally->unselected_samples += cost.samples;
		return NULL;
	}
	cost.weight = scaled_weight(counting, hit, cost.weight);
	if (counting->observer.see)
		OP_TRY(counting->observer.see(counting->observer.context, hit, cost, stack));
	OP_TRY(op_groups_find(&tally->groups, hit, &group));
	op_cost_add(&tally->groups.all.at[group].cost, cost);

	if (stack != OP_NONE) {
		counting->waiting[counting->waiting_count++] =
			(struct waiting){ group, stack, counting->session->stacks.at[stack].frame,
					  cost };
		return counting->waiting_count == BATCH ? add_waiting(counting) : NULL;
	}
	struct op_tally_key leaf = { group, hit->leaf.image, hit->leaf.offset.value };
	if (counting->with_stacks)
		OP_TRY(add_in_order(&tally->stackless, leaf, cost));
	return add_in_order(&tally->leaves, leaf, cost);
}

static struct op_error *count_sample(void *context, const struct op_sample *sample)
{
	struct counting *counting = context;
	struct op_hit hit = op_hit_of_sample(counting->session, sample);

	if (counting->holder && !*counting->holder++) {
		counting->tally->unselected_samples++;
		return NULL;
	}
	return count_hit(counting, &hit, (struct op_cost){ 1, sample->weight }, sample->stack);
}

static void drop_index(struct op_tally_table *table)
{
	op_tally_map_free(&table->ids);
	op_vec_free(&table->newest_by_id);
}

static struct op_error *count_samples(struct counting *counting)
{
	const struct op_session *session = counting->session;

	OP_TRY(op_vec_extend(&counting->tally->leaves.newest_by_id, session->frames.count));
	if (counting->with_stacks)
		OP_TRY(op_vec_extend(&counting->tally->stacks.newest_by_id, session->stacks.count));
	OP_TRY(op_session_each_sample(session, count_sample, counting));
	OP_TRY(add_waiting(counting));
	drop_index(&counting->tally->leaves);
	drop_index(&counting->tally->stacks);
	return NULL;
}

static struct op_error *count_sample_files(struct counting *counting, bool imports_only)
{
	for (uint32_t image = 0; image < counting->session->images.count; image++) {
		op_vec_each(count, &counting->session->images.at[image].counts) {
			struct op_hit hit = {
				count->thread, count->cpu, count->event, { image, count->offset }
			};

			if (imports_only &&
			    op_session_run_of(counting->session, hit.thread)->scope !=
				    OP_SCOPE_IMPORT)
				continue;
			OP_TRY(count_hit(counting, &hit,
					 (struct op_cost){ count->samples, count->weight },
					 OP_NONE));
		}
	}
	return NULL;
}

/* An arc is selected as a sample in its callee would be. */
static struct op_error *count_arcs(struct counting *counting)
{
	op_vec_each(arc, &counting->session->arcs) {
		struct op_hit hit = { arc->thread, arc->cpu, arc->event, arc->callee };
		struct op_tally_arc counted = { .arc = arc };

		if (!takes(counting, &hit))
			continue;
		OP_TRY(op_groups_find(&counting->tally->groups, &hit, &counted.group));
		OP_TRY(op_vec_push(&counting->tally->arcs, counted));
	}
	return NULL;
}

static bool needs_arcs(const struct op_query *query)
{
	return query->view == OP_VIEW_GRID && query->grid.arcs;
}

static bool needs_stacks(const struct op_query *query)
{
	return op_view_has_trees(query->view) || needs_arcs(query);
}

static bool needs_times(const struct op_query *query)
{
	return query->view == OP_VIEW_REGIONS || op_selector_needs_regions(&query->selector) ||
	       query->by.time_slice || op_selector_has(&query->selector, OP_TAG_TIME);
}

static struct op_error *check_import(const struct op_session *session, const struct op_run *run,
				     const struct op_query *query)
{
	if (query->view == OP_VIEW_CALL_GRAPH && session->arcs.count)
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "this view needs stacks, and %s had only pairs of callers and "
				     "callees",
				     run->command),
			"'opreport -c' shows them");
	if (query->view != OP_VIEW_CALL_GRAPH && !needs_times(query))
		return NULL;
	return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
					    "this view needs stacks or times, and %s had neither",
					    run->command),
			       "'opsis report' shows its functions");
}

enum op_session_detail op_query_detail(const struct op_query *query)
{
	const struct op_selector *selector = &query->selector;

	if (query->view == OP_VIEW_SAMPLES || query->view == OP_VIEW_REGIONS ||
	    op_selector_needs_regions(selector))
		return OP_READ_SAMPLES;
	if (needs_stacks(query) || needs_times(query))
		return OP_READ_TIMELINE;

	bool by_task = query->by.process || query->by.thread ||
		       op_selector_has(selector, OP_TAG_PROCESS) ||
		       op_selector_has(selector, OP_TAG_THREAD);
	if (query->by.cpu || op_selector_has(selector, OP_TAG_CPU))
		return by_task ? OP_READ_COUNTS : OP_READ_CPU_TOTALS;
	return by_task ? OP_READ_THREAD_TOTALS : OP_READ_PROGRAM_TOTALS;
}

struct op_error *op_tally_count(struct op_tally *tally, const struct op_session *session,
				const struct op_query *query)
{
	OP_AUTO_CLEAR(counting_free)
	struct counting counting = {
		.tally = tally,
		.session = session,
		.with_stacks = needs_stacks(query),
		.observer = query->observer,
		.programs_only = query->programs_only,
	};

	tally->groups.session = session;
	tally->groups.by = query->by;
	if (query->view == OP_VIEW_GRID) {
		tally->groups.by = op_columns_grouping(session, query->by, query->grid.merged);
		tally->groups.by.process = true; /* for its program */
	}
	OP_TRY(op_selection_init(&counting.selection, &query->selector, session));
	OP_TRY(find_scales(&counting));
	if (op_query_detail(query) <= OP_READ_COUNTS)
		return count_sample_files(&counting, false);

	size_t imports = 0;
	op_vec_each(run, &session->runs)
		imports += run->scope == OP_SCOPE_IMPORT;
	if (imports == session->runs.count)
		OP_TRY(check_import(session, &session->runs.at[0], query));
	counting.needs_times = needs_times(query);
	if (imports)
		OP_TRY(count_sample_files(&counting, true));
	if (needs_arcs(query))
		OP_TRY(count_arcs(&counting));
	if (query->view == OP_VIEW_REGIONS || op_selector_needs_regions(&query->selector))
		OP_TRY(op_regions_measure(&tally->regions, session, &counting.selection,
					  query->view == OP_VIEW_REGIONS));
	if (op_selector_needs_regions(&query->selector))
		counting.holder = tally->regions.holder.at;
	return count_samples(&counting);
}

static void table_free(struct op_tally_table *table)
{
	op_vec_free(&table->entries);
	drop_index(table);
}

void op_tally_free(struct op_tally *tally)
{
	op_regions_free(&tally->regions);
	op_groups_free(&tally->groups);
	table_free(&tally->leaves);
	table_free(&tally->stacks);
	table_free(&tally->stackless);
	op_vec_free(&tally->arcs);
}
