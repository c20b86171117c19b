#include "utils/recording.h"

#include <inttypes.h>
#include <malloc.h>

#include "daemon/live/repeat.h"
#include "libop/base/clock.h"
#include "libop/base/shell.h"
#include "utils/progress.h"
#include "utils/status_line.h"
#include "utils/text.h"

/* What the user sees of one run. */
struct view {
	struct op_record_order *order;
	uint32_t run;
	const struct op_recorder *recorder;
	bool has_status_line;
	struct op_status_line status_line;
};

void op_record_order_free(struct op_record_order *order)
{
	op_vec_free(&order->request.events);
	op_vec_free(&order->request.pids);
	free(order->store);
	free(order->cgroup);
}

struct summary {
	char text[256];
};

static struct summary summarise(const struct op_recording *recording)
{
	const struct op_quality *quality = &recording->progress.quality;
	uint64_t stacks = op_quality_stacks(quality) + recording->progress.held;
	uint64_t whole = op_quality_whole(quality) + recording->progress.held;
	struct summary summary;
	char bad[64] = "";

	if (quality->bad_jit_records)
		snprintf(bad, sizeof(bad), ", %" PRIu64 " bad JIT records",
			 quality->bad_jit_records);
	snprintf(summary.text, sizeof(summary.text),
		 "%" PRIu64 " samples of %s in %.2f s, %" PRIu64 " lost%s%s%s%s",
		 stacks + quality->endings[OP_END_NOT_RECORDED], recording->events,
		 op_ns_seconds(recording->wall_ns), quality->lost, bad, stacks ? ", " : "",
		 stacks ? op_text_share(whole, stacks).text : "", stacks ? " whole stacks" : "");
	return summary;
}

static void show_status(void *context, const struct op_recording *recording)
{
	struct view *view = context;
	char text[sizeof(struct summary) + 64];

	if (!view->has_status_line)
		return;
	snprintf(text, sizeof(text), " opsis: %s%s ", summarise(recording).text,
		 view->order->request.command ? "" : "; Ctrl-C stops");
	op_status_line_show(&view->status_line, text);
}

static void hide_status(void *context)
{
	op_status_line_hide(&((struct view *)context)->status_line);
}

static void show_finishing(void *context)
{
	struct view *view = context;

	/* A command that runs on may print at any time. */
	if (!view->has_status_line || op_recorder_command_runs(view->recorder))
		return;
	hide_status(view);
	op_progress_step("reading the last symbols");
}

static void explain(void *context, const char *text)
{
	(void)context;
	op_say("%s", text);
}

static void say_marker_way(void *context, enum op_marker_way way, const char *text)
{
	static const char *const ways[] = {
		[OP_MARKERS_BY_JOURNAL] = "through the journal",
		[OP_MARKERS_BY_BREAKPOINT] = "by hardware breakpoint",
		[OP_MARKERS_BY_TRACE] = "by Intel Processor Trace",
	};
	const struct view *view = context;

	hide_status(context);
	if (way == OP_MARKERS_MISSED)
		op_say("--markers: %s", text);
	else if (!view->order->quiet)
		op_say("the marks of %s come %s", text, ways[way]);
}

/* The command that reports the session. NULL when memory runs out. */
static const char *next_step(const struct op_record_order *order, struct op_pool *pool)
{
	const char *tool = order->is_operf ? "opreport" : "opsis report";

	if (!order->store)
		return tool;
	const char *store = op_shell_quote(pool, order->store);
	return store ? op_pool_printf(pool, "%s --session-dir %s", tool, store) : NULL;
}

static struct op_error *say_result(const struct view *view, const struct op_recorder *recorder)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const struct op_record_order *order = view->order;
	const struct op_recording *recording = op_recorder_recording(recorder);
	const char *fate = op_recorder_command_runs(recorder) ? " (the command runs on)" : "";
	const char *next = next_step(order, &pool);

	if (recording->fatal_signal)
		fate = op_pool_printf(&pool, " (the command ended by signal: %s)",
				      strsignal(recording->fatal_signal));
	OP_TRY_ALLOC(next && fate);
	if (order->is_operf)
		fputs("\nProfiling done.\n", stderr);
	if (order->runs > 1)
		op_say("run %u of %u: %s%s", view->run + 1, order->runs, summarise(recording).text,
		       fate);
	else if (recording->finished_sessions > 1)
		op_say("recorded %" PRIu64 " sessions, the last with %s%s; next: %s",
		       recording->finished_sessions, summarise(recording).text, fate, next);
	else
		op_say("recorded %s%s; next: %s", summarise(recording).text, fate, next);
	return NULL;
}

static void say_operf_started(const struct op_recorder_request *request)
{
	if (!request->command)
		fprintf(stderr, "operf: Ctrl-C or 'kill -SIGINT %d' stops it\n", getpid());
	fputs("operf: Profiler started\n", stderr);
}

static struct op_error *record(struct view *view, int *status)
{
	OP_AUTO(op_recorder_close) struct op_recorder *recorder = NULL;

	OP_TRY(op_recorder_open(&view->order->request, &recorder));
	struct op_error *error = op_recorder_start(recorder);
	if (error) {
		*status = op_recorder_wait(recorder);
		return error;
	}
	if (view->order->is_operf)
		say_operf_started(&view->order->request);

	view->recorder = recorder;
	error = op_recorder_run(recorder);
	op_progress_end();
	hide_status(view);
	if (!error && !view->order->quiet)
		error = say_result(view, recorder);
	/* Said at once, for the command may run long after this. */
	bool failed = error;
	if (failed)
		op_error_report(error->remedy
					? error
					: op_error_remedy(error, "the recording stopped here"));
	int command_status = op_recorder_wait(recorder);
	*status = failed ? OP_EXIT_OWN_FAILURE : command_status;
	return NULL;
}

static struct op_error *make_run(struct op_record_order *order, uint32_t run, int *status)
{
	enum {
		KEPT_HEAP = 16 << 20
	};
	struct view view = { order, run,
			     .has_status_line = !order->quiet && op_status_line_is_possible() };

	order->request.append |= run > 0;
	order->request.observer = (struct op_recorder_observer){
		.context = &view,
		.show = show_status,
		.hide = hide_status,
		.finish = show_finishing,
		.explainer = { NULL, order->verbose ? explain : NULL },
		.last_words = view.has_status_line ? OP_STATUS_LINE_RESET : NULL,
		.markers = { &view, say_marker_way },
	};
	/* Each batch of stacks would otherwise be given back to the kernel and faulted in again. */
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
	struct op_error *error = record(&view, status);
	order->request.observer = (struct op_recorder_observer){ 0 };
	return error;
}

static int make_run_in_child(void *order, uint32_t run)
{
	int status = 0;
	struct op_error *error = make_run(order, run, &status);

	if (!error)
		return status;
	op_error_report(error);
	return status ? status : OP_EXIT_OWN_FAILURE;
}

static struct op_error *make_runs(struct op_record_order *order, int *status)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	struct op_repetition repetition = { order->runs, make_run_in_child, order };
	const char *next = next_step(order, &pool);

	OP_TRY_ALLOC(next);
	OP_TRY(op_repeat(&repetition));
	*status = repetition.status;
	if (order->quiet)
		return NULL;
	if (repetition.status)
		op_say("stopped at run %u of %u, whose status was %d", repetition.made, order->runs,
		       repetition.status);
	else
		op_say("recorded %u of %u runs; next: %s", repetition.made, order->runs, next);
	return NULL;
}

/* OProfile keeps its session in samples/current, so ours never takes its place. */
static struct op_error *check_for_oprofile_session(const struct op_record_order *order)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const char *store = order->request.store;
	const char *theirs = op_pool_printf(&pool, "%s/samples/current", store);
	const char *quoted = op_shell_quote(&pool, store);
	const char *ours = op_pool_printf(&pool, "%s/" OP_CURRENT_SESSION, store);
	bool has_ours;

	OP_TRY_ALLOC(theirs && quoted && ours);
	if (access(theirs, F_OK))
		return NULL;
	OP_TRY(op_store_is_session(ours, &has_ours));
	if (has_ours)
		return NULL;
	if (order->request.append)
		return op_error_remedy(
			op_error_new(OP_EREFUSED, "cannot add to %s, which OProfile wrote", theirs),
			"convert it first with 'opsis import --session-dir %s %s'", quoted, quoted);
	if (!order->quiet)
		op_say("OProfile's own session stays in %s", theirs);
	return NULL;
}

struct op_error *op_record_order_run(struct op_record_order *order, int *status)
{
	const char *usual_store = order->is_operf ? OP_OPROFILE_STORE : OP_DEFAULT_STORE;

	order->request.store = order->store ? order->store : usual_store;
	OP_TRY(check_for_oprofile_session(order));
	return order->runs > 1 ? make_runs(order, status) : make_run(order, 0, status);
}

struct op_error *op_option_take_frequency(uint64_t *frequency, const char *value)
{
	if (!op_parse_number(value, frequency) || !*frequency)
		return op_error_new(OP_EUSAGE, "-F takes a whole number above 0, not '%s'", value);
	return NULL;
}

struct op_error *op_recording_choose_scope(struct op_recorder_request *request, bool system_wide)
{
	if (request->pids.count && (system_wide || request->cgroup))
		return op_error_new(OP_EUSAGE, "-p cannot be combined with -s or --cgroup");
	if (request->pids.count)
		request->scope = OP_SCOPE_PROCESSES;
	else if (request->cgroup)
		request->scope = OP_SCOPE_CGROUP;
	else if (system_wide)
		request->scope = OP_SCOPE_SYSTEM;
	else if (!request->command)
		return op_error_new(
			OP_EUSAGE,
			"there is nothing to record: give a command, -p, -s or --cgroup");
	return NULL;
}
