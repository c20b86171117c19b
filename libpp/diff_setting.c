#include "libpp/diff_setting.h"

#include <strings.h>

#include "libpp/assessment.h"

static const char *const side_names[] = { "first", "second" };

static const struct op_event *event_named(const struct op_session *session, const char *name)
{
	op_vec_each(event, &session->events) {
		if (!strcasecmp(event->name, name))
			return event;
	}
	return NULL;
}

static const char *list_events(const struct op_session *session, struct op_pool *pool)
{
	const char *list = session->events.count ? session->events.at[0].name : "no event";

	for (size_t i = 1; list && i < session->events.count; i++)
		list = op_pool_printf(pool, "%s, %s", list, session->events.at[i].name);
	return list;
}

static struct op_error *choose_event(struct op_diff *diff)
{
	const struct op_session *const *sessions = diff->request.sessions;
	OP_AUTO_CLEAR(op_selection_free) struct op_selection selection = { 0 };
	const char *before = list_events(sessions[OP_BEFORE], &diff->text);
	const char *after = list_events(sessions[OP_AFTER], &diff->text);
	size_t wanted = 0;

	OP_TRY_ALLOC(before && after);
	OP_TRY(op_selection_init(&selection, &diff->query.selector, sessions[OP_BEFORE]));
	op_vec_each(event, &sessions[OP_BEFORE]->events) {
		wanted += selection.events[event->id];
		if (selection.events[event->id] && !diff->events[OP_AFTER]) {
			diff->events[OP_BEFORE] = event;
			diff->events[OP_AFTER] = event_named(sessions[OP_AFTER], event->name);
		}
	}
	if (!diff->events[OP_AFTER])
		return op_error_remedy(
			op_error_new(
				OP_EREFUSED,
				"different events cannot be compared: %s has %s, and %s has %s",
				sessions[OP_BEFORE]->path, before, sessions[OP_AFTER]->path, after),
			"record both with the same -e");
	if (wanted == 1 && (sessions[OP_AFTER]->events.count == 1 ||
			    op_selector_has(&diff->query.selector, OP_TAG_EVENT)))
		return NULL;
	return OP_NOTE(diff, "only %s is compared; --event chooses another (before: %s; after: %s)",
		       diff->events[OP_AFTER]->name, before, after);
}

/* What the runs of one side had in common, or the last of them had. */
struct conditions {
	const struct op_run *run;
	const struct op_sampling *sampling;
	bool commands_differ;
};

static struct op_error *read_runs(struct op_diff *diff, enum op_side side, struct conditions *last)
{
	const struct op_session *session = diff->request.sessions[side];

	op_vec_each(sampling, &session->samplings) {
		const struct op_run *run = &session->runs.at[sampling->run];

		if (sampling->event != diff->events[side]->id || run == last->run)
			continue;
		diff->experiment.runs[side]++;
		op_series_add(&diff->wall.of[side], (struct op_cost){ 0, run->wall_ns });
		op_series_add(&diff->cpu.of[side],
			      (struct op_cost){ 0, run->user_ns + run->system_ns });
		diff->has_wall_time &= run->wall_ns > 0;
		diff->has_cpu_time &= run->has_cpu_time;
		last->commands_differ |= last->run && strcmp(last->run->command, run->command) != 0;
		last->run = run;
		last->sampling = sampling;
	}
	if (!last->run)
		return op_error_new(OP_EREFUSED, "no run in %s sampled %s", session->path,
				    diff->events[side]->name);
	if (!last->commands_differ)
		return NULL;
	return OP_NOTE(diff,
		       "the runs in the %s session are of different commands, but are taken as "
		       "repeats of one",
		       side_names[side]);
}

static struct op_error *note_conditions(struct op_diff *diff, const struct conditions *before,
					const struct conditions *after)
{
	if (before->sampling->frequency != after->sampling->frequency ||
	    before->sampling->period != after->sampling->period)
		OP_TRY(OP_NOTE(diff, "the rates of sampling differ; weights are compared, not "
				     "numbers of samples"));
	if (before->sampling->kernel != after->sampling->kernel)
		OP_TRY(OP_NOTE(diff,
			       "only the %s session has samples of the kernel; add "
			       "'image-exclude:[kernel]' to leave them out",
			       side_names[after->sampling->kernel]));
	if (*before->run->host && *after->run->host &&
	    strcmp(before->run->host, after->run->host) != 0)
		OP_TRY(OP_NOTE(diff, "the sessions come from different hosts"));
	if (before->run->has_exit_status && after->run->has_exit_status &&
	    before->run->exit_status != after->run->exit_status)
		OP_TRY(OP_NOTE(diff, "the command's exit status went from %u to %u",
			       before->run->exit_status, after->run->exit_status));
	return NULL;
}

static bool is_timed(const struct op_event *event)
{
	return !strcmp(event->unit, OP_UNIT_NANOSECONDS) || strcasestr(event->name, "cyc") ||
	       strcasestr(event->name, "clk");
}

struct op_error *op_diff_read_setting(struct op_diff *diff)
{
	struct conditions conditions[OP_SIDES] = { 0 };

	OP_TRY(choose_event(diff));
	diff->experiment.is_timed = is_timed(diff->events[OP_AFTER]);
	diff->has_wall_time = diff->has_cpu_time = true;
	for (enum op_side side = 0; side < OP_SIDES; side++)
		OP_TRY(read_runs(diff, side, &conditions[side]));
	return note_conditions(diff, &conditions[OP_BEFORE], &conditions[OP_AFTER]);
}
