#include "libimport/perf/events.h"

#include <inttypes.h>
#include <sys/param.h>

#define MODIFIERS "ukhpPGHISDWeb"

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

/* perf adds a dummy to hear of tasks, and the followers of a group's leader have no period. */
static bool takes_samples(const struct perf_event_attr *attr)
{
	return attr->sample_period && !is_software(attr, PERF_COUNT_SW_DUMMY);
}

/* The names come last in a file, and so are lost with a cut. */
static const char *name_by_number(const struct perf_event_attr *attr, struct op_pool *pool)
{
	static const char *const usual[][3] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults" },
	};

	if (attr->type < OP_COUNT_OF(usual) && attr->config < OP_COUNT_OF(*usual))
		return usual[attr->type][attr->config];
	return op_pool_printf(pool, "type%" PRIu32 "-config%#" PRIx64, attr->type,
			      (uint64_t)attr->config);
}

/* A single event goes without perf's modifiers, so that it compares with one that we recorded. */
static const char *name_of(struct op_perf_file *file, size_t index, bool is_alone)
{
	struct op_perf_facts *facts = &file->facts;
	const char *name = index < facts->event_names.count ? facts->event_names.at[index] : NULL;

	if (!name)
		return name_by_number(&file->layout.events.at[index], &facts->text);
	const char *colon = strrchr(name, ':');
	if (!is_alone || !colon || colon[1 + strspn(colon + 1, MODIFIERS)])
		return name;
	return op_pool_copy(&facts->text, name, (size_t)(colon - name));
}

struct op_error *op_perf_events_add(struct op_perf_file *file, struct op_playback *playback,
				    op_id_vec *indexes)
{
	size_t sampling_events = 0;

	op_vec_each(attr, &file->layout.events)
		sampling_events += takes_samples(attr);
	op_vec_each(attr, &file->layout.events) {
		bool is_clock = is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
				is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
		struct op_event event = { OP_NONE,
					  name_of(file, indexes->count, sampling_events == 1),
					  is_clock ? OP_UNIT_NANOSECONDS : "events" };
		struct op_sampling sampling = { .frequency = attr->freq ? attr->sample_freq : 0,
						.period = attr->freq ? 0 : attr->sample_period,
						.user = !attr->exclude_user,
						.kernel = !attr->exclude_kernel };

		OP_TRY_ALLOC(event.name);
		OP_TRY(op_vec_push(indexes, takes_samples(attr)
						    ? (uint32_t)playback->samplings.count
						    : OP_NONE));
		if (!takes_samples(attr))
			continue;
		OP_TRY(op_playback_add_event(playback, event, sampling));
		playback->call_graphs |= op_perf_event_has_call_graphs(attr);
		playback->run.stack_window =
			MAX(playback->run.stack_window, attr->sample_stack_user);
	}
	return NULL;
}
