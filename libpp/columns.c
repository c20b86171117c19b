#include "libpp/columns.h"

#include <inttypes.h>
#include <stdio.h>

/* How a run set up an event. Runs that sampled it by frequency share the first one's mean. */
static struct op_event_setup setup_of(const struct op_session *session, uint32_t run,
				      uint32_t event)
{
	struct op_event_setup setup = { 0 };
	char suffix[48];
	uint64_t mean = 0;

	op_vec_each(sampling, &session->samplings) {
		if (sampling->event != event)
			continue;
		if (!mean && sampling->frequency && sampling->samples)
			mean = sampling->weight / sampling->samples;
		if (sampling->run != run)
			continue;
		setup.unit_mask = sampling->unit_mask;
		setup.count = sampling->frequency ? mean : sampling->period;
	}

	/* An import tells several setups of one event apart as NAME:COUNT:UNITMASK. */
	const char *name = session->events.at[event].name;
	size_t length = strlen(name);
	size_t cut = (size_t)snprintf(suffix, sizeof(suffix), ":%" PRIu64 ":%" PRIu64, setup.count,
				      setup.unit_mask);
	if (length > cut && !strcmp(name + length - cut, suffix))
		length -= cut;
	snprintf(setup.name, sizeof(setup.name), "%.*s", (int)length, name);
	return setup;
}

struct op_grouping op_columns_grouping(const struct op_session *session, struct op_grouping asked,
				       struct op_merging merged)
{
	op_vec_each(run, &session->runs) {
		asked.process |= run->separates_threads && !merged.processes;
		asked.thread |= run->separates_threads && !merged.threads;
		asked.cpu |= run->separates_cpus && !merged.cpus;
	}
	asked.process |= asked.thread;
	return asked;
}

static int compare_events(const void *left, const void *right)
{
	const struct op_event_setup *a = left, *b = right;

	return OP_COMPARE(a->unit_mask, b->unit_mask) ?:
	       strcmp(a->name, b->name)		      ?:
							OP_COMPARE(a->count, b->count);
}

static struct op_event_setup *find_event(const struct op_columns *columns,
					 struct op_event_setup setup, struct op_merging merged)
{
	op_vec_each(known, &columns->events) {
		if (merged.unit_masks)
			setup.unit_mask = known->unit_mask;
		if (!compare_events(known, &setup))
			return known;
	}
	return NULL;
}

typedef OP_VEC(struct op_event_setup) setup_vec;

/* Without a unit mask, what follows a dot is part of the name. */
static struct op_event_setup respelled(struct op_event_setup setup)
{
	if (setup.unit_mask || !strchr(setup.name, '.'))
		snprintf(setup.name, sizeof(setup.name), "%s",
			 op_event_oprofile_name(setup.name).text);
	return setup;
}

/* In OProfile's spelling, unless that would make one of two events, such as x:u and x:k. */
static struct op_event_setup as_shown(const setup_vec *all, const struct op_event_setup *setup)
{
	struct op_event_setup shown = respelled(*setup);

	op_vec_each(other, all) {
		if (other->count == setup->count && other->unit_mask == setup->unit_mask &&
		    strcmp(other->name, setup->name) != 0 &&
		    !strcmp(respelled(*other).name, shown.name))
			return *setup;
	}
	return shown;
}

/* `of_group` gets each group's index in `setups`. */
static struct op_error *list_setups(const struct op_groups *groups, setup_vec *setups,
				    op_id_vec *of_group)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map ids = { 0 };

	op_vec_each(group, &groups->all) {
		uint32_t run = groups->session->processes.at[group->key.process].run, *id;

		OP_TRY(op_index_map_slot(&ids, op_pair(run, group->key.event),
					 (uint32_t)setups->count, &id));
		if (*id == setups->count)
			OP_TRY(op_vec_push(setups,
					   setup_of(groups->session, run, group->key.event)));
		OP_TRY(op_vec_push(of_group, *id));
	}
	return NULL;
}

/* `of_group` gets each group's index in `columns->events`. */
static struct op_error *list_events(struct op_columns *columns, const struct op_groups *groups,
				    struct op_merging merged, op_id_vec *of_group)
{
	OP_AUTO_VEC setup_vec setups = { 0 };
	OP_AUTO_VEC op_id_vec positions = { 0 };

	OP_TRY(list_setups(groups, &setups, of_group));
	OP_TRY(op_vec_reserve(&positions, setups.count));
	op_vec_each(setup, &setups) {
		struct op_event_setup shown = as_shown(&setups, setup);
		struct op_event_setup *known = find_event(columns, shown, merged);

		if (known)
			known->unit_mask |= shown.unit_mask;
		else
			OP_TRY(op_vec_push(&columns->events, shown));
	}
	op_vec_sort(&columns->events, compare_events);
	op_vec_each(setup, &setups) {
		const struct op_event_setup *known =
			find_event(columns, as_shown(&setups, setup), merged);

		OP_TRY(op_vec_push(&positions, (uint32_t)(known - columns->events.at)));
	}
	op_vec_each(id, of_group)
		*id = positions.at[*id];
	return NULL;
}

struct candidate {
	struct op_column column;
	uint32_t group;
};

static int compare_columns(const void *left, const void *right)
{
	const struct op_column *a = left, *b = right;
	int order = OP_COMPARE(op_pair(a->pid, a->tid), op_pair(b->pid, b->tid));

	return order ? order : OP_COMPARE(op_pair(a->event, a->cpu), op_pair(b->event, b->cpu));
}

struct op_error *op_columns_find(struct op_columns *columns, const struct op_groups *groups,
				 struct op_grouping split, struct op_merging merged)
{
	const struct op_session *session = groups->session;
	OP_AUTO_VEC OP_VEC(struct candidate) candidates = { 0 };
	OP_AUTO_VEC op_id_vec events = { 0 };

	OP_TRY(op_vec_reserve(&events, groups->all.count));
	OP_TRY(list_events(columns, groups, merged, &events));
	for (uint32_t group = 0; group < groups->all.count; group++) {
		const struct op_group_key *key = &groups->all.at[group].key;
		struct op_column column = {
			.pid = split.process ? session->processes.at[key->process].pid : OP_NONE,
			.tid = split.thread ? session->threads.at[key->thread].tid : OP_NONE,
			.cpu = split.cpu ? key->cpu : OP_NONE,
			.event = events.at[group],
		};

		OP_TRY(op_vec_push(&candidates, (struct candidate){ column, group }));
	}
	op_vec_sort(&candidates, compare_columns);
	OP_TRY(op_vec_extend(&columns->of_group, candidates.count));
	op_vec_each(candidate, &candidates) {
		if (!columns->all.count ||
		    compare_columns(op_vec_last(&columns->all), &candidate->column))
			OP_TRY(op_vec_push(&columns->all, candidate->column));
		columns->of_group.at[candidate->group] = (uint32_t)columns->all.count - 1;
	}
	return NULL;
}

void op_columns_free(struct op_columns *columns)
{
	op_vec_free(&columns->events);
	op_vec_free(&columns->all);
	op_vec_free(&columns->of_group);
}

unsigned op_columns_axes(const struct op_columns *columns)
{
	const struct op_column *first = columns->all.at;
	unsigned axes = 0;

	op_vec_each(column, &columns->all) {
		axes |= column->event != first->event ? OP_AXIS_EVENT : 0;
		axes |= column->pid != first->pid ? OP_AXIS_PROCESS : 0;
		axes |= column->tid != first->tid ? OP_AXIS_THREAD : 0;
		axes |= column->cpu != first->cpu ? OP_AXIS_CPU : 0;
	}
	return axes & OP_AXIS_THREAD ? axes & ~(unsigned)OP_AXIS_PROCESS : axes;
}
