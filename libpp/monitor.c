#include "libpp/monitor.h"

#include <strings.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libpp/live_names.h"

/* Names come some epochs after their samples, so a sample is kept at least this long. */
#define SETTLING_TIME (5 * OP_SECOND)

struct kept_sample {
	uint64_t time, weight;
	uint32_t stack;
};

/* A sample counts once for a function or a call, however often that is on its stack. */
struct once {
	struct op_cost cost;
	uint64_t last_sample;
};

struct function_sums {
	struct op_cost self;
	struct once total;
};

/* Samples, summed. Calls are by op_pair(caller, callee). */
OP_MAP(call_map, uint64_t, struct once);
struct ledger {
	struct op_monitor_sums sums;
	OP_VEC(struct function_sums) functions;
	struct call_map calls;
};

struct op_monitor {
	struct op_follower *follower;
	const struct op_session *session;
	uint32_t event;
	uint64_t recent, now;
	struct op_live_names names;

	OP_VEC(struct kept_sample) kept;
	struct ledger settled;
	OP_VEC(struct op_cost) settled_frames;

	op_id_vec path;	 /* of the sample at hand */
	uint64_t serial; /* likewise */
};

static void ledger_free(struct ledger *ledger)
{
	op_vec_free(&ledger->functions);
	call_map_free(&ledger->calls);
}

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
	op_live_names_free(&monitor->names);
	op_follower_close(monitor->follower);
	op_vec_free(&monitor->kept);
	ledger_free(&monitor->settled);
	op_vec_free(&monitor->settled_frames);
	op_vec_free(&monitor->path);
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
	return monitor->names.functions.at[id];
}

static struct op_cost cost_of(const struct kept_sample *sample)
{
	return (struct op_cost){ 1, sample->weight };
}

static void add_once(struct once *sum, const struct op_monitor *monitor, struct op_cost cost)
{
	if (OP_EXCHANGE(sum->last_sample, monitor->serial) != monitor->serial)
		op_cost_add(&sum->cost, cost);
}

/* This makes it the sample at hand. */
static struct op_error *add_functions(struct op_monitor *monitor, struct ledger *ledger,
				      const struct kept_sample *sample)
{
	enum op_ending ending;

	monitor->serial++;
	OP_TRY(op_live_names_of_stack(&monitor->names, sample->stack, &monitor->path, &ending));
	OP_TRY(op_vec_extend(&ledger->functions, monitor->names.functions.count));
	op_cost_add(&ledger->functions.at[monitor->path.at[0]].self, cost_of(sample));
	op_vec_each(function, &monitor->path)
		add_once(&ledger->functions.at[*function].total, monitor, cost_of(sample));

	op_cost_add(&ledger->sums.all, cost_of(sample));
	ledger->sums.named += op_monitor_function(monitor, monitor->path.at[0]).named;
	ledger->sums.stacks += ending != OP_END_NOT_RECORDED;
	ledger->sums.whole += ending < OP_END_NOT_RECORDED;
	return NULL;
}

/* The calls of the sample at hand that go from or to `function`; with OP_NONE, all. */
static struct op_error *add_calls(struct op_monitor *monitor, struct ledger *ledger,
				  uint32_t function, struct op_cost cost)
{
	for (size_t i = 1; i < monitor->path.count; i++) {
		uint32_t caller = monitor->path.at[i], callee = monitor->path.at[i - 1];
		struct once *call;

		if (function != OP_NONE && function != caller && function != callee)
			continue;
		OP_TRY(call_map_slot(&ledger->calls, op_pair(caller, callee), (struct once){ 0 },
				     &call));
		add_once(call, monitor, cost);
	}
	return NULL;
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
	OP_TRY(add_functions(monitor, &monitor->settled, &sample));
	return add_calls(monitor, &monitor->settled, OP_NONE, cost_of(&sample));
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
	OP_TRY(op_live_names_renew(&monitor->names, session));
	OP_TRY(op_vec_extend(&monitor->settled_frames, session->frames.count));
	for (size_t i = 0, count = OP_EXCHANGE(monitor->kept.count, 0); i < count; i++)
		OP_TRY(keep_or_settle(monitor, monitor->kept.at[i]));
	return op_follower_take_samples(monitor->follower, take_sample, monitor);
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

/* Sum the samples of `span`, and unless `function` is OP_NONE its calls in those that are kept. */
static struct op_error *fill_ledger(struct op_monitor *monitor, enum op_span span,
				    uint32_t function, struct ledger *ledger)
{
	if (span == OP_SPAN_WHOLE) {
		ledger->sums = monitor->settled.sums;
		op_vec_each(sums, &monitor->settled.functions)
			OP_TRY(op_vec_push(&ledger->functions, *sums));
	}
	op_vec_each(sample, &monitor->kept) {
		if (!is_in_span(monitor, sample, span))
			continue;
		OP_TRY(add_functions(monitor, ledger, sample));
		if (function != OP_NONE)
			OP_TRY(add_calls(monitor, ledger, function, cost_of(sample)));
	}
	return NULL;
}

struct op_error *op_monitor_rank(struct op_monitor *monitor, enum op_span span, bool by_total,
				 op_monitor_row_vec *rows, struct op_monitor_sums *sums)
{
	OP_AUTO_CLEAR(ledger_free) struct ledger ledger = { 0 };

	OP_TRY(fill_ledger(monitor, span, OP_NONE, &ledger));
	*sums = ledger.sums;
	op_vec_each(run, &monitor->session->runs)
		sums->duration += run->wall_ns;
	if (span == OP_SPAN_RECENT)
		sums->duration = MIN(sums->duration, monitor->recent);

	rows->count = 0;
	for (uint32_t id = 0; id < ledger.functions.count; id++) {
		const struct function_sums *function = &ledger.functions.at[id];

		if (function->total.cost.samples)
			OP_TRY(op_vec_push(rows, (struct op_monitor_row){ id, function->self,
									  function->total.cost }));
	}
	op_vec_sort(rows, by_total ? compare_by_total : compare_by_self);
	return NULL;
}

/* `rows` is by function. */
static void add_neighbours(const struct call_map *calls, uint32_t function,
			   enum op_direction direction, op_monitor_row_vec *rows)
{
	op_map_each(at, calls) {
		uint32_t ends[] = { [OP_CALLERS] = (uint32_t)(op_map_key(calls, at) >> 32),
				    [OP_CALLEES] = (uint32_t)op_map_key(calls, at) };

		if (ends[!direction] != function)
			continue;
		rows->at[ends[direction]].function = ends[direction];
		op_cost_add(&rows->at[ends[direction]].total, op_map_value(calls, at).cost);
	}
}

struct op_error *op_monitor_neighbours(struct op_monitor *monitor, enum op_span span,
				       uint32_t function, enum op_direction direction,
				       op_monitor_row_vec *rows)
{
	OP_AUTO_CLEAR(ledger_free) struct ledger ledger = { 0 };
	size_t count = 0;

	OP_TRY(fill_ledger(monitor, span, function, &ledger));
	rows->count = 0;
	OP_TRY(op_vec_extend(rows, monitor->names.functions.count));
	add_neighbours(&ledger.calls, function, direction, rows);
	if (span == OP_SPAN_WHOLE)
		add_neighbours(&monitor->settled.calls, function, direction, rows);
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

	OP_TRY(op_live_names_of_frame(&monitor->names, frame, &owner));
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
