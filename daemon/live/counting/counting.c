#include "daemon/live/counting/counting.h"

#include <poll.h>
#include <sys/param.h>

#include "daemon/live/cgroup.h"
#include "daemon/live/counting/tasks.h"
#include "daemon/live/host.h"
#include "daemon/live/workload.h"
#include "libop/base/clock.h"

/* Before Linux 6.9 the end of a thread cannot be waited for. */
#define THREAD_CHECK_INTERVAL (50 * OP_MILLISECOND)
#define LONGEST_SLEEP (3600 * OP_SECOND)

struct op_counting {
	const struct op_count_request *request;
	struct op_signals signals;
	struct op_workload workload;
	struct op_target target;
	struct op_counters counters;
	OP_VEC(struct pollfd) waited; /* signals, then the processes that are left */
	uint64_t start, round_start;  /* the second is since the first */
	size_t rounds;
	bool told_to_stop;
};

static struct op_error *attach(struct op_counting *counting)
{
	const struct op_count_request *request = counting->request;
	OP_AUTO_CLOSE int cgroup = -1;

	OP_TRY(op_counters_open(&counting->counters, request));
	if (request->scope == OP_SCOPE_PROCESSES)
		return op_count_tasks_attach(&counting->counters, &counting->target);
	if (request->scope == OP_SCOPE_CGROUP)
		OP_TRY(op_cgroup_open(request->cgroup, &cgroup));
	return op_counters_attach(&counting->counters, request->scope == OP_SCOPE_COMMAND
							       ? counting->workload.pid
							       : cgroup);
}

struct op_error *op_counting_open(const struct op_count_request *request, struct op_counting **out)
{
	OP_AUTO(op_counting_close) struct op_counting *counting = calloc(1, sizeof(*counting));

	OP_TRY_ALLOC(counting);
	counting->request = request;
	OP_TRY(op_signals_open(&counting->signals, NULL));
	if (request->command)
		OP_TRY(op_workload_prepare(&counting->workload, request->command,
					   &(op_setting_vec){ 0 }, &counting->signals, 0));
	op_host_raise_descriptor_limit();
	OP_TRY(attach(counting));

	OP_TRY(op_vec_push(&counting->waited, (struct pollfd){ counting->signals.fd, POLLIN }));
	op_vec_each(process, &counting->target.watched)
		OP_TRY(op_vec_push(&counting->waited, (struct pollfd){ process->exit_fd, POLLIN }));
	*out = OP_TAKE(counting);
	return NULL;
}

void op_counting_close(struct op_counting *counting)
{
	if (!counting)
		return;
	op_counters_close(&counting->counters);
	op_target_close(&counting->target);
	op_workload_close(&counting->workload);
	op_signals_close(&counting->signals);
	op_vec_free(&counting->waited);
	free(counting);
}

struct op_error *op_counting_start(struct op_counting *counting)
{
	counting->start = op_now();
	if (counting->request->scope != OP_SCOPE_COMMAND)
		op_counters_enable(&counting->counters);
	return counting->request->command ? op_workload_release(&counting->workload) : NULL;
}

static void sleep_at_most(struct op_counting *counting, uint64_t ns)
{
	struct timespec timeout = op_ns_timespec(MIN(ns, LONGEST_SLEEP));

	if (ppoll(counting->waited.at, counting->waited.count, &timeout, NULL) <= 0)
		return;
	for (int number; (number = op_signals_next(&counting->signals));)
		counting->told_to_stop |=
			op_workload_take_signal(&counting->workload, &counting->signals, number);
	for (size_t i = counting->waited.count - 1; i > 0; i--)
		if (counting->waited.at[i].revents)
			counting->waited.at[i] = counting->waited.at[--counting->waited.count];
}

static bool have_tasks_ended(const struct op_counting *counting)
{
	op_vec_each(tid, &counting->request->tids) {
		if (op_procfs_is_alive(*tid))
			return false;
	}
	return counting->request->scope == OP_SCOPE_PROCESSES && counting->waited.count == 1;
}

static bool is_over(const struct op_counting *counting, uint64_t elapsed)
{
	uint64_t duration = counting->request->duration;

	return counting->told_to_stop || counting->workload.state == OP_WORKLOAD_ENDED ||
	       (duration && elapsed >= duration) || have_tasks_ended(counting);
}

/* Rounds end on multiples of the interval, so that delays do not add up. */
static uint64_t end_of_round(const struct op_counting *counting)
{
	uint64_t interval = counting->request->interval, duration = counting->request->duration;
	uint64_t end = interval ? (counting->round_start / interval + 1) * interval : UINT64_MAX;

	return duration ? MIN(end, duration) : end;
}

struct op_error *op_counting_next(struct op_counting *counting, struct op_count_round *round)
{
	uint64_t longest = counting->request->tids.count ? THREAD_CHECK_INTERVAL : UINT64_MAX;
	uint64_t end = end_of_round(counting), elapsed = op_now() - counting->start;
	bool is_last;

	/* At least once, so that signals are seen even when the rounds fall behind. */
	do {
		sleep_at_most(counting, MIN(end - MIN(elapsed, end), longest));
		elapsed = op_now() - counting->start;
		is_last = is_over(counting, elapsed);
	} while (!is_last && elapsed < end);

	*round = (struct op_count_round){
		.counters = &counting->counters,
		.number = counting->rounds++,
		.times = { OP_EXCHANGE(counting->round_start, elapsed), elapsed },
		.is_last = is_last,
		.has_cpu_time = counting->request->scope == OP_SCOPE_COMMAND &&
				counting->workload.state == OP_WORKLOAD_ENDED,
		.used = counting->workload.used,
		.fatal_signal = counting->workload.fatal_signal,
	};
	return op_counters_read(&counting->counters);
}

int op_counting_finish(struct op_counting *counting)
{
	op_counters_detach_all(&counting->counters);
	while (counting->workload.state == OP_WORKLOAD_RUNNING)
		sleep_at_most(counting, UINT64_MAX);
	return counting->workload.exit_status;
}
