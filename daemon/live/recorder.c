#include "daemon/live/recorder.h"

#include <malloc.h>
#include <poll.h>
#include <sys/param.h>

#include "daemon/live/collector.h"
#include "daemon/live/host.h"
#include "daemon/live/markers/markers.h"
#include "daemon/live/pace.h"
#include "daemon/live/procfs.h"
#include "daemon/live/run_row.h"
#include "daemon/live/target.h"
#include "daemon/live/totals.h"
#include "daemon/live/workload.h"
#include "daemon/pipeline/this_kernel.h"
#include "libop/base/clock.h"
#include "libop/journal/trace_format.h"
#include "libop/session/rolling.h"
#include "libop/session/switch.h"

#define EPOCH_LENGTH OP_SECOND
#define SHOW_INTERVAL (250 * OP_MILLISECOND)

struct op_recorder {
	const struct op_recorder_request *request;
	struct op_pool text;
	struct op_signals signals;
	struct op_workload workload;
	struct op_sampler sampler;
	struct op_target target;
	struct op_markers *markers; /* or NULL */
	struct op_collector *collector;
	struct op_settings settings;
	struct op_host_links links;
	struct op_host host;
	struct op_kernel_modules kernel_modules; /* with no text, they are not followed */

	struct op_store *store;
	int switch_fd; /* -1 where the file system has no FIFOs */
	struct op_writer *writer;
	struct op_pipeline *pipeline;
	struct op_run run;
	struct op_sampling samplings[OP_EVENTS_MAX];
	struct op_recording recording;
	struct op_totals totals;

	OP_VEC(struct pollfd) waited; /* signals, the watched processes, then the rings */
	uint64_t start, epoch_start, shown_at;
	bool told_to_stop;
};

static struct op_error *attach(struct op_recorder *recorder)
{
	const struct op_recorder_request *request = recorder->request;
	uint32_t child = (uint32_t)recorder->workload.pid;
	op_id_vec command = { &child, 1, 1 };

	OP_TRY(op_sampler_open(&recorder->sampler, request->scope, &request->events,
			       request->frequency, request->call_graphs));
	return op_target_attach(&recorder->target,
				request->scope == OP_SCOPE_COMMAND ? &command : &request->pids,
				request->cgroup, &recorder->sampler);
}

static struct op_error *add_events(struct op_recorder *recorder)
{
	const char **names = &recorder->recording.events;

	for (uint32_t i = 0; i < recorder->sampler.events.count; i++) {
		const struct op_event_spec *spec = &recorder->sampler.events.at[i];
		struct op_event event = { OP_NONE, spec->name,
					  op_event_is_clock(spec) ? OP_UNIT_NANOSECONDS
								  : "events" };

		OP_TRY(op_writer_put_event(recorder->writer, &event));
		recorder->samplings[i] = op_sampler_describe(&recorder->sampler, i);
		recorder->samplings[i].run = recorder->run.id;
		recorder->samplings[i].event = event.id;
		OP_TRY_ALLOC(*names = op_pool_printf(&recorder->text, "%s%s%s", i ? *names : "",
						     i ? ", " : "", spec->name));
	}
	return NULL;
}

static struct op_error *open_writer(struct op_recorder *recorder)
{
	OP_TRY(op_writer_open(recorder->store, recorder->request->append, &recorder->writer));
	recorder->run.id = OP_NONE;
	OP_TRY(op_writer_put_run(recorder->writer, &recorder->run));
	return add_events(recorder);
}

static struct op_error *open_session(struct op_recorder *recorder)
{
	const struct op_recorder_request *request = recorder->request;

	OP_TRY(op_store_open(request->store, &recorder->store));
	if (request->rotation)
		OP_TRY(op_rolling_check(recorder->store));
	OP_TRY(op_run_describe(request, &recorder->text, &recorder->run));
	recorder->run.stack_window = recorder->sampler.stack_window;
	OP_TRY(open_writer(recorder));

	recorder->host = op_host_here(&recorder->links, recorder->sampler.descriptors.count +
								recorder->sampler.rings.all.count);
	struct op_pipeline_setup setup = { recorder->writer,
					   &recorder->host,
					   &recorder->run,
					   recorder->samplings,
					   recorder->sampler.events.count,
					   request->call_graphs,
					   recorder->settings.made,
					   request->starts_paused };
	recorder->switch_fd = op_switch_open(request->store);
	return op_pipeline_open(&setup, &recorder->pipeline);
}

static struct op_error *push_record(void *collector, const struct op_record *record)
{
	return op_collector_push(collector, record);
}

static struct op_error *wait_on(struct op_recorder *recorder, int fd)
{
	return op_vec_push(&recorder->waited, (struct pollfd){ .fd = fd, .events = POLLIN });
}

/* Only a JVM that the user has named or started is attached to, and not all on the system. */
static struct op_error *prepare_runtimes(struct op_recorder *recorder)
{
	const struct op_recorder_request *request = recorder->request;
	op_runtime_set java = op_runtime_bit(&op_runtimes[OP_RUNTIME_JAVA]);
	struct op_settings *settings = &recorder->settings;
	bool is_named = request->scope == OP_SCOPE_COMMAND || request->scope == OP_SCOPE_PROCESSES;

	settings->explainer = recorder->links.explainer = request->observer.explainer;
	if (!request->runtimes)
		return NULL;
	OP_TRY(op_settings_find_agents(settings));
	if (request->command && request->scope != OP_SCOPE_PROCESSES)
		OP_TRY(op_settings_make(settings, request->runtimes, request->forced_runtimes,
					request->command));
	settings->made &= ~java;
	if (!settings->jvmti_agent ||
	    !(java & (is_named ? request->runtimes : request->forced_runtimes)))
		return NULL;
	settings->made |= java;
	return op_jvms_open(settings->agents, request->forced_runtimes & java,
			    request->observer.explainer, &recorder->links.jvms);
}

static struct op_error *ask_for_regions(struct op_recorder *recorder)
{
	const struct op_recorder_request *request = recorder->request;
	bool wants_itt = request->runtimes & op_runtime_bit(&op_runtimes[OP_RUNTIME_ITT]);
	unsigned wanted = (wants_itt ? OP_CAPTURE_ITT : 0) |
			  (request->jit_calls ? OP_CAPTURE_CALLS : 0) |
			  (request->markers ? OP_CAPTURE_MARKS : 0);
	struct op_setting setting = { OP_CAPTURE_VARIABLE,
				      op_pool_printf(&recorder->text, "%u", wanted) };

	OP_TRY_ALLOC(setting.value);
	if (!wanted || !request->command || request->scope == OP_SCOPE_PROCESSES)
		return NULL;
	op_explain(&request->observer.explainer, "setting %s=%s", setting.variable, setting.value);
	return op_vec_push(&recorder->settings.all, setting);
}

struct op_error *op_recorder_open(const struct op_recorder_request *request,
				  struct op_recorder **out)
{
	OP_AUTO(op_recorder_close) struct op_recorder *recorder = calloc(1, sizeof(*recorder));

	OP_TRY_ALLOC(recorder);
	recorder->request = request;
	recorder->switch_fd = -1;
	OP_TRY(op_procfs_check());
	OP_TRY(op_signals_open(&recorder->signals, request->observer.last_words));
	if (request->markers)
		recorder->markers = op_markers_open(request->scope, request->observer.markers);
	OP_TRY(prepare_runtimes(recorder));
	OP_TRY(ask_for_regions(recorder));
	/* First, so that the command inherits none of what we change in ourselves. */
	if (request->command)
		OP_TRY(op_workload_prepare(&recorder->workload, request->command,
					   &recorder->settings.all, &recorder->signals,
					   op_markers_tracer(recorder->markers)));
	op_host_raise_descriptor_limit();

	OP_TRY(attach(recorder));
	OP_TRY(open_session(recorder));
	op_pace_wake_promptly();
	OP_TRY(op_collector_start(&recorder->sampler, op_markers_source(recorder->markers),
				  &recorder->collector));
	recorder->links.sink = (struct op_record_sink){ push_record, recorder->collector };

	OP_TRY(wait_on(recorder, recorder->signals.fd));
	op_vec_each(process, &recorder->target.watched)
		OP_TRY(wait_on(recorder, process->exit_fd));

	op_vec_each(ring, &recorder->sampler.rings.all)
		OP_TRY(wait_on(recorder, ring->fd));
	*out = OP_TAKE(recorder);
	return NULL;
}

static void release_session(struct op_recorder *recorder)
{
	op_jvms_close(OP_TAKE(recorder->links.jvms));
	op_collector_stop(OP_TAKE(recorder->collector));
	op_markers_close(OP_TAKE(recorder->markers));
	op_target_close(&recorder->target);
	op_sampler_close(&recorder->sampler);
	op_pipeline_close(OP_TAKE(recorder->pipeline));
	op_writer_close(OP_TAKE(recorder->writer));
	op_switch_close(recorder->request->store, &recorder->switch_fd);
	op_store_close(OP_TAKE(recorder->store));
}

void op_recorder_close(struct op_recorder *recorder)
{
	if (!recorder)
		return;
	release_session(recorder);
	op_workload_close(&recorder->workload);
	op_settings_free(&recorder->settings);
	op_signals_close(&recorder->signals);
	op_vec_free(&recorder->waited);
	op_kernel_modules_free(&recorder->kernel_modules);
	op_pool_free(&recorder->text);
	free(recorder);
}

static void begin_markers(struct op_recorder *recorder)
{
	uint32_t child = (uint32_t)recorder->workload.pid;
	op_id_vec command = { &child, 1, 1 };

	op_markers_begin(recorder->markers, recorder->request->scope == OP_SCOPE_COMMAND
						    ? &command
						    : &recorder->target.members);
}

static void start_run(struct op_recorder *recorder, uint64_t time)
{
	recorder->run.start = recorder->epoch_start = time;
	recorder->run.start_since_1970 = time + recorder->host.time_to_1970;
}

struct op_error *op_recorder_start(struct op_recorder *recorder)
{
	bool samples_kernel = false;

	for (size_t i = 0; i < recorder->sampler.events.count; i++)
		samples_kernel |= recorder->samplings[i].kernel;
	if (samples_kernel)
		OP_TRY(op_this_kernel_describe(recorder->links.sink, &recorder->kernel_modules));
	if (recorder->request->scope != OP_SCOPE_COMMAND)
		op_sampler_set_enabled(&recorder->sampler, true);
	OP_TRY(op_target_begin(&recorder->target, recorder->links.sink));
	begin_markers(recorder);

	recorder->start = recorder->shown_at = op_now();
	start_run(recorder, recorder->start);
	OP_TRY(op_writer_put_run(recorder->writer, &recorder->run));
	return recorder->request->command ? op_workload_release(&recorder->workload) : NULL;
}

static void handle_signals(struct op_recorder *recorder)
{
	const struct op_recorder_observer *observer = &recorder->request->observer;

	for (int number; (number = op_signals_next(&recorder->signals));) {
		if (number == SIGTSTP)
			observer->hide(observer->context);
		recorder->told_to_stop |=
			op_workload_take_signal(&recorder->workload, &recorder->signals, number);
	}
}

/* Sessions end at whole multiples of their length from the start, so that they do not drift. */
static uint64_t session_end(const struct op_recorder *recorder)
{
	uint64_t length = recorder->request->rotation;

	if (!length)
		return UINT64_MAX;
	return recorder->run.start + length - (recorder->run.start - recorder->start) % length;
}

static void sleep_until_needed(struct op_recorder *recorder)
{
	uint64_t now = op_now(), duration = recorder->request->duration;
	uint64_t until = op_pace_next_reading(op_pipeline_progress(recorder->pipeline),
					      &recorder->sampler, recorder->start, now);
	struct op_target *target = &recorder->target;

	if (duration)
		until = MIN(until, recorder->start + duration);
	until = MAX(MIN(until, session_end(recorder)), now);
	struct timespec timeout = op_ns_timespec(until - now);
	/* A timer is cheaper where it will do: a ring also wakes us each time that a task exits. */
	bool needs_rings = recorder->sampler.may_burst ||
			   op_pipeline_progress(recorder->pipeline)->holds_removable_files;
	if (ppoll(recorder->waited.at,
		  needs_rings ? recorder->waited.count : 1 + target->watched.count, &timeout,
		  NULL) <= 0)
		return;

	if (recorder->waited.at[0].revents)
		handle_signals(recorder);
	for (size_t i = 0; i < target->watched.count; i++) {
		struct pollfd *waited = &recorder->waited.at[1 + i];

		if (waited->revents) {
			op_target_update_times(target);
			op_close(&target->watched.at[i].exit_fd);
			waited->fd = -1;
		}
	}
}

static bool is_over(const struct op_recorder *recorder, uint64_t now)
{
	uint64_t duration = recorder->request->duration;
	bool all_ended = recorder->request->scope == OP_SCOPE_PROCESSES;

	op_vec_each(process, &recorder->target.watched)
		all_ended &= process->exit_fd < 0;
	return all_ended || recorder->told_to_stop ||
	       recorder->workload.state == OP_WORKLOAD_ENDED ||
	       (duration && now - recorder->start >= duration);
}

static void note_progress(struct op_recorder *recorder, uint64_t now)
{
	recorder->recording.fatal_signal = recorder->workload.fatal_signal;
	recorder->recording.wall_ns = now - recorder->run.start;
	recorder->recording.progress = *op_pipeline_progress(recorder->pipeline);
}

static struct op_error *flush(struct op_recorder *recorder, uint64_t now)
{
	return op_writer_flush(recorder->writer,
			       (struct op_range){ OP_EXCHANGE(recorder->epoch_start, now), now });
}

static struct op_error *end_epoch(struct op_recorder *recorder, uint64_t now)
{
	op_target_update_times(&recorder->target);
	OP_TRY(op_pipeline_settle(recorder->pipeline, now));
	return flush(recorder, now);
}

static struct op_error *close_session(struct op_recorder *recorder, uint64_t now)
{
	const struct op_recorder_request *request = recorder->request;
	struct op_run *run = &recorder->run;

	op_totals_take_cpu_time(&recorder->totals, &recorder->target,
				run->has_exit_status ? &recorder->workload.used : NULL, run);
	run->wall_ns = now - run->start;
	run->finished = true;
	OP_TRY(op_writer_put_run(recorder->writer, run));
	note_progress(recorder, now);
	OP_TRY(flush(recorder, now));
	if (!request->rotation)
		return NULL;
	op_writer_close(OP_TAKE(recorder->writer));
	recorder->recording.finished_sessions++;
	return op_rolling_add(recorder->store, run->start_since_1970, request->kept_sessions);
}

/* Returns how many records were lost that no ring has told of yet. */
static uint64_t take_event_totals(struct op_recorder *recorder)
{
	return op_totals_take_events(&recorder->totals, &recorder->sampler, recorder->samplings,
				     op_pipeline_progress(recorder->pipeline)->quality.lost);
}

/* Sampling goes on meanwhile. A loss that is yet to be told of counts in the next session. */
static struct op_error *rotate(struct op_recorder *recorder, uint64_t time)
{
	struct op_run *run = &recorder->run;

	take_event_totals(recorder);
	OP_TRY(op_pipeline_end_session(recorder->pipeline, time));
	OP_TRY(close_session(recorder, time));

	run->finished = run->has_cpu_time = false;
	run->wall_ns = run->user_ns = run->system_ns = 0;
	start_run(recorder, time);
	OP_TRY(open_writer(recorder));
	OP_TRY(op_pipeline_begin_session(recorder->pipeline, recorder->writer));
	/* Otherwise the heap stays as large as the busiest session made it. */
	malloc_trim(0);
	return end_epoch(recorder, time);
}

/* Those from the time `cut` on go into a new session. It is in the past, or else UINT64_MAX. */
static struct op_error *take_records(struct op_recorder *recorder, uint64_t cut)
{
	OP_AUTO_CLEAR(op_queue_free) struct op_queue due = { 0 };

	recorder->host.time_to_1970 = op_time_to_1970();
	for (struct op_switching order; op_switch_next(recorder->switch_fd, &order);)
		OP_TRY(op_collector_push(
			recorder->collector,
			&(struct op_record){ order.pauses ? OP_RECORD_PAUSE : OP_RECORD_RESUME,
					     .time = MIN(order.time, op_now()) }));
	op_markers_poll(recorder->markers);
	OP_TRY(op_collector_take(recorder->collector, &due));
	bool knows_modules = !recorder->kernel_modules.text;
	op_vec_each(item, &due.items) {
		bool is_double;

		if (item->record->time >= cut)
			OP_TRY(rotate(recorder, OP_EXCHANGE(cut, UINT64_MAX)));
		if (item->record->kind == OP_RECORD_SAMPLE && item->record->sample.in_kernel &&
		    !OP_EXCHANGE(knows_modules, true))
			OP_TRY(op_kernel_modules_update(&recorder->kernel_modules, "", op_now(),
							op_pipeline_sink(recorder->pipeline)));
		OP_TRY(op_target_is_double(&recorder->target, &recorder->sampler, item->record,
					   &is_double));
		if (!is_double)
			OP_TRY(op_pipeline_take(recorder->pipeline, item->record));
	}
	if (cut != UINT64_MAX)
		OP_TRY(rotate(recorder, cut));
	return op_pipeline_tidy(recorder->pipeline);
}

static struct op_error *finish(struct op_recorder *recorder, uint64_t now)
{
	const struct op_workload *workload = &recorder->workload;
	const struct op_recorder_observer *observer = &recorder->request->observer;
	struct op_record loss = { .kind = OP_RECORD_LOST, .time = now };

	op_sampler_set_enabled(&recorder->sampler, false);
	op_markers_end(recorder->markers);
	OP_TRY(take_records(recorder, UINT64_MAX));
	op_jvms_close(OP_TAKE(recorder->links.jvms));
	/* A ring tells of a loss only with its next record, and there may have been none. */
	if ((loss.lost = take_event_totals(recorder)))
		OP_TRY(op_pipeline_take(recorder->pipeline, &loss));
	if (observer->finish)
		observer->finish(observer->context);
	OP_TRY(op_pipeline_finish(recorder->pipeline));

	recorder->run.has_exit_status = workload->state == OP_WORKLOAD_ENDED;
	recorder->run.exit_status = (uint32_t)workload->exit_status;
	return close_session(recorder, now);
}

static struct op_error *record(struct op_recorder *recorder)
{
	const struct op_recorder_observer *observer = &recorder->request->observer;

	OP_TRY(op_run_describe_cpu(&recorder->text, &recorder->run));
	OP_TRY(op_writer_put_run(recorder->writer, &recorder->run));
	OP_TRY(end_epoch(recorder, op_now()));
	for (;;) {
		sleep_until_needed(recorder);
		uint64_t now = op_now();
		if (is_over(recorder, now))
			return finish(recorder, now);

		OP_TRY(take_records(recorder, now >= session_end(recorder) ? now : UINT64_MAX));
		if (now - recorder->epoch_start >= EPOCH_LENGTH ||
		    op_pipeline_progress(recorder->pipeline)->needs_flush)
			OP_TRY(end_epoch(recorder, now));
		if (now - recorder->shown_at >= SHOW_INTERVAL) {
			recorder->shown_at = now;
			note_progress(recorder, now);
			observer->show(observer->context, &recorder->recording);
		}
	}
}

struct op_error *op_recorder_run(struct op_recorder *recorder)
{
	struct op_error *error = record(recorder);

	release_session(recorder);
	return error;
}

const struct op_recording *op_recorder_recording(const struct op_recorder *recorder)
{
	return &recorder->recording;
}

bool op_recorder_command_runs(const struct op_recorder *recorder)
{
	return recorder->workload.state == OP_WORKLOAD_RUNNING;
}

int op_recorder_wait(struct op_recorder *recorder)
{
	while (op_recorder_command_runs(recorder)) {
		poll(recorder->waited.at, 1, -1);
		handle_signals(recorder);
	}
	return recorder->workload.exit_status;
}
