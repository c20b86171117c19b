#include "libpp/monitor.h"

#include <strings.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libpp/ledger.h"

/* Names come some epochs after their samples, so a sample is kept at least this long. */
#define SETTLING_TIME (5 * OP_SECOND)

struct kept_sample {
	uint64_t time, weight;
	uint32_t stack;
};

struct op_monitor {
	struct op_follower *follower;
	const struct op_session *session;
	uint32_t event;
	uint64_t recent, now;
	struct op_bookkeeper keeper;

	OP_VEC(struct kept_sample) kept;
	struct op_ledger settled;
	OP_VEC(struct op_cost) settled_frames;
};

static struct op_error *choose_event(struct op_monitor *monitor, const char *name)
{
	op_vec_each(event, &monitor->session->events) {
		monitor->event = event->id;
		if (!name || !strcasecmp(name, event->name))
			return NULL;
	}
	return op_error_new(OP_ENOTFOUND, "the session has no event '%s'", name ?: "");
}

OP_DEFINE_AUTO(struct op_monitor *, op_monitor_close);

struct op_error *op_monitor_open(const char *path, struct op_search *search, const char *event,
				 uint64_t recent, struct op_monitor **out)
{
	OP_AUTO(op_monitor_close) struct op_monitor *monitor = calloc(1, sizeof(*monitor));

	OP_TRY_ALLOC(monitor);
	monitor->recent = recent;
	OP_TRY(op_follower_open(path, &monitor->follower));
	monitor->session = op_follower_session(monitor->follower);
	if (search)
		op_follower_session(monitor->follower)->search = search;
	if (op_vec_last(&monitor->session->runs)->scope == OP_SCOPE_IMPORT)
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
						    "%s holds imported counts, with no times",
						    path),
				       "'opsis report' shows its functions");
	OP_TRY(choose_event(monitor, event));
	OP_TRY(op_monitor_step(monitor, &(bool){ false }));
	*out = OP_TAKE(monitor);
	return NULL;
}

void op_monitor_close(struct op_monitor *monitor)
{
	if (!monitor)
		return;
	op_bookkeeper_free(&monitor->keeper);
	op_follower_close(monitor->follower);
	op_vec_free(&monitor->kept);
	op_ledger_free(&monitor->settled);
	op_vec_free(&monitor->settled_frames);
	free(monitor);
}

const struct op_follower *op_monitor_follower(const struct op_monitor *monitor)
{
	return monitor->follower;
}

const struct op_event *op_monitor_event(const struct op_monitor *monitor)
{
	return &monitor->session->events.at[monitor->event];
}

struct op_function op_monitor_function(const struct op_monitor *monitor, uint32_t id)
{
	return monitor->keeper.names.functions.at[id];
}

static struct op_cost cost_of(const struct kept_sample *sample)
{
	return (struct op_cost){ 1, sample->weight };
}

static uint32_t leaf_of(const struct op_monitor *monitor, const struct kept_sample *sample)
{
	return monitor->session->stacks.at[sample->stack].frame;
}

/* An earlier run, before a reboot, may have times that lie ahead. */
static bool is_within(const struct op_monitor *monitor, const struct kept_sample *sample,
		      uint64_t length)
{
	return sample->time + length > monitor->now && sample->time < monitor->now + OP_SECOND;
}

static bool is_in_span(const struct op_monitor *monitor, const struct kept_sample *sample,
		       enum op_span span)
{
	return span == OP_SPAN_WHOLE || is_within(monitor, sample, monitor->recent);
}

static struct op_error *keep_or_settle(struct op_monitor *monitor, struct kept_sample sample)
{
	if (is_within(monitor, &sample, MAX(monitor->recent, SETTLING_TIME)))
		return op_vec_push(&monitor->kept, sample);
	op_cost_add(&monitor->settled_frames.at[leaf_of(monitor, &sample)], cost_of(&sample));
	return op_bookkeeper_add(&monitor->keeper, sample.stack, cost_of(&sample));
}

static struct op_error *take_sample(void *context, const struct op_sample *sample)
{
	struct op_monitor *monitor = context;

	if (sample->event != monitor->event)
		return NULL;
	return keep_or_settle(monitor,
			      (struct kept_sample){ sample->time, sample->weight, sample->stack });
}

struct op_error *op_monitor_step(struct op_monitor *monitor, bool *has_news)
{
	const struct op_session *session = monitor->session;

	OP_TRY(op_follower_step(monitor->follower, has_news));
	if (!*has_news)
		return NULL;
	monitor->now = op_vec_last(&session->runs)->start + op_vec_last(&session->runs)->wall_ns;
	OP_TRY(op_live_names_renew(&monitor->keeper.names, session));
	op_bookkeeper_begin(&monitor->keeper, &monitor->settled);
	OP_TRY(op_vec_extend(&monitor->settled_frames, session->frames.count));
	for (size_t i = 0, count = OP_EXCHANGE(monitor->kept.count, 0); i < count; i++)
		OP_TRY(keep_or_settle(monitor, monitor->kept.at[i]));
	OP_TRY(op_follower_take_samples(monitor->follower, take_sample, monitor));
	return op_bookkeeper_end(&monitor->keeper);
}

static int compare_by_total(const void *left, const void *right)
{
	const struct op_monitor_row *a = left, *b = right;

	return OP_COMPARE(b->total.weight, a->total.weight) ?: OP_COMPARE(b->function, a->function);
}

static int compare_by_self(const void *left, const void *right)
{
	const struct op_monitor_row *a = left, *b = right;

	return OP_COMPARE(b->self.weight, a->self.weight) ?: compare_by_total(left, right);
}

static struct op_error *fill_ledger(struct op_monitor *monitor, enum op_span span,
				    struct op_ledger *ledger)
{
	if (span == OP_SPAN_WHOLE)
		OP_TRY(op_ledger_copy(ledger, &monitor->settled));
	op_bookkeeper_begin(&monitor->keeper, ledger);
	op_vec_each(sample, &monitor->kept) {
		if (is_in_span(monitor, sample, span))
			OP_TRY(op_bookkeeper_add(&monitor->keeper, sample->stack, cost_of(sample)));
	}
	return op_bookkeeper_end(&monitor->keeper);
}

struct op_error *op_monitor_rank(struct op_monitor *monitor, enum op_span span, bool by_total,
				 op_monitor_row_vec *rows, struct op_monitor_sums *sums)
{
	OP_AUTO_CLEAR(op_ledger_free) struct op_ledger ledger = { 0 };

	OP_TRY(fill_ledger(monitor, span, &ledger));
	*sums = ledger.sums;
	op_vec_each(run, &monitor->session->runs)
		sums->duration += run->wall_ns;
	if (span == OP_SPAN_RECENT)
		sums->duration = MIN(sums->duration, monitor->recent);

	rows->count = 0;
	for (uint32_t id = 0; id < ledger.functions.count; id++) {
		const struct op_function_sums *function = &ledger.functions.at[id];

		if (function->total.samples)
			OP_TRY(op_vec_push(rows, (struct op_monitor_row){ id, function->self,
									  function->total }));
	}
	op_vec_sort(rows, by_total ? compare_by_total : compare_by_self);
	return NULL;
}

struct op_error *op_monitor_neighbours(struct op_monitor *monitor, enum op_span span,
				       uint32_t function, enum op_direction direction,
				       op_monitor_row_vec *rows)
{
	OP_AUTO_CLEAR(op_ledger_free) struct op_ledger ledger = { 0 };
	size_t count = 0;

	OP_TRY(fill_ledger(monitor, span, &ledger));
	rows->count = 0;
	OP_TRY(op_vec_extend(rows, monitor->keeper.names.functions.count));
	for (size_t id = OP_FIRST_STACK; id < ledger.calls.count; id++) {
		const struct op_call *call = &monitor->keeper.calls.at[id];
		uint32_t ends[] = { [OP_CALLERS] = call->caller, [OP_CALLEES] = call->callee };

		if (call->caller != OP_NONE && ends[!direction] == function)
			rows->at[ends[direction]] =
				(struct op_monitor_row){ ends[direction],
							 .total = ledger.calls.at[id] };
	}
	op_vec_each(row, rows) {
		if (row->total.samples)
			rows->at[count++] = *row;
	}
	rows->count = count;
	op_vec_sort(rows, compare_by_total);
	return NULL;
}

static struct op_error *add_spot(struct op_monitor *monitor, uint32_t frame, struct op_cost cost,
				 uint32_t function, struct op_hot_functions *hot)
{
	uint32_t owner;

	OP_TRY(op_live_names_of_frame(&monitor->keeper.names, frame, &owner));
	if (owner != function)
		return NULL;
	return op_hot_functions_add(
		hot, (struct op_spot){ monitor->session->frames.at[frame], 0, cost });
}

struct op_error *op_monitor_add_spots(struct op_monitor *monitor, enum op_span span,
				      uint32_t function, struct op_hot_functions *hot)
{
	for (uint32_t frame = 0; span == OP_SPAN_WHOLE && frame < monitor->settled_frames.count;
	     frame++) {
		if (monitor->settled_frames.at[frame].samples)
			OP_TRY(add_spot(monitor, frame, monitor->settled_frames.at[frame], function,
					hot));
	}
	op_vec_each(sample, &monitor->kept) {
		if (is_in_span(monitor, sample, span))
			OP_TRY(add_spot(monitor, leaf_of(monitor, sample), cost_of(sample),
					function, hot));
	}
	return NULL;
}
