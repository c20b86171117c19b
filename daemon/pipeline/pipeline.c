#include "daemon/pipeline/pipeline.h"

#include <sys/param.h>

#include "daemon/pipeline/doubt.h"
#include "daemon/pipeline/generated/generated.h"
#include "daemon/pipeline/namer.h"
#include "daemon/pipeline/parking.h"
#include "daemon/pipeline/regions/regions.h"
#include "daemon/pipeline/renewal.h"
#include "daemon/pipeline/task_rows.h"
#include "daemon/pipeline/unwinder/anchors.h"
#include "libop/base/clock.h"

/* How long an inferred stack waits for its anchor to show another chain. */
#define HOLD_TIME OP_SECOND
#define ANCHOR_MEMORY (60 * OP_SECOND)
/* The kernel goes on sampling a task for a moment after it has reported its exit. */
#define EXIT_GRACE OP_SECOND
/* By then, all the records of a moment have been taken. */
#define RECORD_DELAY (100 * OP_MILLISECOND)
#define REPEAT_INTERVAL (200 * OP_MILLISECOND)
#define DESCRIBE_INTERVAL (100 * OP_MILLISECOND)

enum {
	UNFLUSHED_REGION_LIMIT = 500000
};

struct unsettled_sample {
	struct op_sample row;
	struct op_sampling *sampling;
	struct op_frame leaf;
	size_t sure_frames;
	uint64_t anchor;
	bool anchor_is_weak;
};

struct placed_site {
	const struct op_site *site;
	uint32_t parent, stack;
};

struct op_pipeline {
	struct op_pipeline_setup setup;
	/* From the root down. Most stacks share their outer frames with one just before. */
	OP_VEC(struct placed_site) recent;
	struct op_tasks tasks;
	struct op_modules modules;
	struct op_generated generated;
	struct op_space kernel_space;
	struct op_unwinder unwinder;
	struct op_namer *namer;
	struct op_anchors anchors;
	OP_VEC(struct unsettled_sample) held;
	uint64_t doubt_until, last_outgrown_at;
	struct op_progress progress;
};

OP_DEFINE_AUTO(struct op_pipeline *, op_pipeline_close);

struct op_error *op_pipeline_open(const struct op_pipeline_setup *setup, struct op_pipeline **out)
{
	OP_AUTO(op_pipeline_close) struct op_pipeline *pipeline = calloc(1, sizeof(*pipeline));

	OP_TRY_ALLOC(pipeline);
	pipeline->setup = *setup;
	pipeline->tasks.writer = setup->writer;
	pipeline->tasks.run = pipeline->progress.quality.id = setup->run->id;
	pipeline->tasks.pairing = (struct op_pairing){ setup->writer, setup->run };
	pipeline->tasks.is_paused = setup->starts_paused;
	pipeline->unwinder.modules = &pipeline->modules;
	pipeline->unwinder.kernel_space = &pipeline->kernel_space;
	pipeline->unwinder.leaf_only = !setup->call_graphs;
	OP_TRY(op_modules_init(&pipeline->modules, setup->host));
	OP_TRY(op_namer_open(setup->writer, setup->host->kallsyms_path, &pipeline->namer));
	pipeline->generated =
		(struct op_generated){ { setup->host },	  &pipeline->modules, pipeline->namer,
				       setup->writer,	  setup->run,	      setup->jit_settings,
				       setup->call_graphs };
	pipeline->tasks.generated = &pipeline->generated;
	*out = OP_TAKE(pipeline);
	return NULL;
}

void op_pipeline_close(struct op_pipeline *pipeline)
{
	if (!pipeline)
		return;
	op_namer_close(pipeline->namer);
	op_tasks_free(&pipeline->tasks);
	op_generated_free(&pipeline->generated);
	op_space_clear(&pipeline->kernel_space);
	op_unwinder_free(&pipeline->unwinder);
	op_modules_free(&pipeline->modules);
	op_anchors_free(&pipeline->anchors);
	op_vec_free(&pipeline->held);
	op_vec_free(&pipeline->recent);
	free(pipeline);
}

static struct op_error *store_stack(struct op_pipeline *pipeline, const struct op_unwound *stack,
				    uint32_t *id)
{
	OP_TRY(op_vec_extend(&pipeline->recent, stack->sites.count));
	*id = stack->ending;
	for (size_t depth = 0; depth < stack->sites.count; depth++) {
		struct op_site *site = stack->sites.at[stack->sites.count - 1 - depth];
		struct placed_site *placed = &pipeline->recent.at[depth];

		if (placed->site != site || placed->parent != *id) {
			if (site->frame == OP_NONE)
				OP_TRY(op_namer_add(pipeline->namer, site));
			*placed = (struct placed_site){ site, *id };
			OP_TRY(op_writer_stack(pipeline->setup.writer, *id, site->frame,
					       &placed->stack));
		}
		*id = placed->stack;
	}
	return NULL;
}

static struct op_error *store_sample(struct op_pipeline *pipeline,
				     const struct unsettled_sample *sample, enum op_ending ending)
{
	pipeline->progress.quality.endings[ending]++;
	sample->sampling->samples++;
	sample->sampling->weight += sample->row.weight;
	return op_writer_add_sample(pipeline->setup.writer, &sample->row, sample->leaf);
}

static struct op_error *ask_for_mappings(struct op_pipeline *pipeline,
					 struct op_live_process *process, uint64_t time)
{
	const struct op_host *host = pipeline->setup.host;

	if (!process->mappings_unknown || !host->describe_process ||
	    (process->described_at && time < process->described_at + DESCRIBE_INTERVAL))
		return NULL;
	process->described_at = time;
	return host->describe_process(host->context, process->row.pid);
}

void op_pipeline_doubt_mappings(struct op_pipeline *pipeline, uint64_t until)
{
	pipeline->doubt_until = MAX(pipeline->doubt_until, until);
	op_map_each(at, &pipeline->tasks.processes)
		op_map_value(&pipeline->tasks.processes, at)->needs_doubting = true;
}

/* It is put off until it matters, since most processes are idle. */
static struct op_error *doubt(struct op_pipeline *pipeline, struct op_live_process *process)
{
	if (!OP_EXCHANGE(process->needs_doubting, false))
		return NULL;
	process->may_be_other_program = op_doubt_has_fixed_program(&process->space);
	return op_doubt_libraries(&process->space, &pipeline->modules, process->row.program);
}

/* The stack that was just unwound stands only if it shows that the program is still the same. */
static struct op_error *check_program(struct op_pipeline *pipeline, const struct op_record *record,
				      struct op_live_process *process)
{
	if (!op_doubt_rules_out_exec(&pipeline->unwinder.result))
		return op_unwind(&pipeline->unwinder, record, &(struct op_space){ 0 }, NULL, false);
	process->may_be_other_program = record->time <= pipeline->doubt_until;
	return NULL;
}

static bool is_deep(const struct op_pipeline *pipeline, const struct op_unwound *stack)
{
	return stack->stack_pointers.count &&
	       *op_vec_last(&stack->stack_pointers) - stack->stack_pointers.at[0] >
		       pipeline->setup.run->stack_window / 4;
}

/* The kernel's copy also stops at a page that is not present, as in a process that is starting. */
static bool will_outgrow_again(struct op_pipeline *pipeline, const struct op_record *record)
{
	uint64_t last = OP_EXCHANGE(pipeline->last_outgrown_at, record->time);

	return record->sample.stack.size >= pipeline->setup.run->stack_window ||
	       record->time < last + REPEAT_INTERVAL;
}

static struct op_error *unwind(struct op_pipeline *pipeline, const struct op_record *record,
			       struct op_live_thread *thread)
{
	struct op_unwound *stack = &pipeline->unwinder.result;
	struct op_live_process *process = thread->process;

	OP_TRY(ask_for_mappings(pipeline, process, record->time));
	OP_TRY(doubt(pipeline, process));
	process->in_exec &= record->sample.in_kernel;
	if (process->code)
		OP_TRY(op_process_code_advance(process->code, record->time));
	do {
		OP_TRY(op_unwind(&pipeline->unwinder, record, &process->space, process->code,
				 process->in_exec && !process->mappings_unknown));
		if (stack->wants_symbols)
			OP_TRY(op_namer_read(pipeline->namer, stack->wants_symbols));
	} while (stack->wants_symbols && op_namer_has_read(stack->wants_symbols));
	if (process->may_be_other_program)
		OP_TRY(check_program(pipeline, record, process));
	if (is_deep(pipeline, stack) ||
	    (process->code && op_sources_are_read(&process->code->sources)))
		pipeline->progress.last_perishable_at = record->time;
	if (process->mappings_unknown && stack->ending == OP_END_NO_RULE)
		stack->ending = OP_END_UNMAPPED;
	if (stack->ending == OP_END_NO_RULE &&
	    op_module_is_generated((*op_vec_last(&stack->sites))->module))
		stack->ending = OP_END_GENERATED;
	if ((stack->outgrew_window && will_outgrow_again(pipeline, record)) ||
	    pipeline->generated.last_unsure_at == record->time)
		pipeline->progress.last_urgent_at = record->time;
	return op_anchors_add(&pipeline->anchors, &thread->last_reading, record, stack);
}

static struct op_error *take_sample(struct op_pipeline *pipeline, const struct op_record *record)
{
	const struct op_unwound *stack = &pipeline->unwinder.result;
	struct op_sampling *sampling = &pipeline->setup.samplings[record->sample.event];
	struct op_live_thread *thread;
	uint32_t stack_id;

	OP_TRY(op_tasks_thread(&pipeline->tasks, record, &thread));
	if (thread->process->is_paused) {
		pipeline->progress.quality.paused++;
		return NULL;
	}
	OP_TRY(op_tasks_store(&pipeline->tasks, thread));
	OP_TRY(unwind(pipeline, record, thread));
	OP_TRY(store_stack(pipeline, stack, &stack_id));

	/* One that missed the end of its own session counts in the next. */
	uint64_t time = MAX(record->time, pipeline->setup.run->start);
	struct unsettled_sample sample = {
		.row = { time, thread->row.id, record->cpu, sampling->event, stack_id,
			 record->sample.period },
		.sampling = sampling,
		.leaf = op_namer_frame(stack->sites.at[0]),
		.sure_frames = stack->sure_sites,
		.anchor = stack->anchor,
		.anchor_is_weak = stack->anchor_is_weak,
	};
	if (stack->ending != OP_END_INFERRED)
		return store_sample(pipeline, &sample, stack->ending);
	pipeline->progress.held++;
	return op_vec_push(&pipeline->held, sample);
}

static struct op_error *take_mapping(struct op_pipeline *pipeline, const struct op_record *record)
{
	struct op_live_thread *thread;
	struct op_mapping mapping;

	if (record->pid != OP_KERNEL_PID && op_regions_is_beacon(record->text))
		return op_regions_take_beacon(&pipeline->tasks, record);
	if (record->pid != OP_KERNEL_PID && op_sources_is_marker(record->text)) {
		OP_TRY(op_tasks_thread(&pipeline->tasks, record, &thread));
		return op_generated_mark(&pipeline->generated, thread->process, record);
	}
	size_t known_modules = pipeline->modules.all.count;
	OP_TRY(op_modules_mapping(&pipeline->modules, record, &mapping));
	if (pipeline->modules.all.count > known_modules || mapping.may_hold ||
	    mapping.module->header.problem)
		pipeline->progress.last_perishable_at = record->time;
	if (record->pid == OP_KERNEL_PID)
		return op_space_map(&pipeline->kernel_space, mapping);

	OP_TRY(op_tasks_thread(&pipeline->tasks, record, &thread));
	struct op_live_process *process = thread->process;
	const struct op_image_header *header = &mapping.module->header;
	if (!process->row.program && !process->mappings_unknown && header->kind == OP_IMAGE_FILE)
		OP_TRY(op_tasks_set_program(&pipeline->tasks, process, header->path));
	/* What is mapped after a loss is beyond doubt. */
	if (record->time <= pipeline->doubt_until)
		process->needs_doubting = true;
	else
		OP_TRY(doubt(pipeline, process));
	OP_TRY(op_generated_map(&pipeline->generated, process, &mapping));
	return op_space_map(&process->space, mapping);
}

/* The kernel gives 0 for idling and outside our PID namespace, and -1 for a reaped task. */
static bool has_task(const struct op_host *host, const struct op_record *record)
{
	return (record->tid || host->counts_idle_task) && record->tid != UINT32_MAX &&
	       record->pid != UINT32_MAX;
}

static struct op_error *make_room_for_files(struct op_pipeline *pipeline)
{
	if (!op_modules_are_crowded(&pipeline->modules))
		return NULL;
	OP_TRY(op_namer_collect(pipeline->namer, true));
	return op_modules_park(&pipeline->modules);
}

struct op_error *op_pipeline_take(struct op_pipeline *pipeline, const struct op_record *record)
{
	struct op_quality *quality = &pipeline->progress.quality;
	struct op_tasks *tasks = &pipeline->tasks;
	uint32_t actor = record->kind == OP_RECORD_FORK ? record->parent.pid : record->pid;
	bool is_of_task = has_task(pipeline->setup.host, record);

	OP_TRY(make_room_for_files(pipeline));
	OP_TRY(op_regions_advance(tasks, actor, record->time));
	switch (record->kind) {
	case OP_RECORD_MARK:
		return is_of_task ? op_regions_take_mark(tasks, record) : NULL;
	case OP_RECORD_PAUSE:
	case OP_RECORD_RESUME:
		OP_TRY(op_regions_settle(tasks, record->time, false));
		op_tasks_pause(tasks, NULL, record->kind == OP_RECORD_PAUSE, record->time);
		return NULL;
	case OP_RECORD_SAMPLE:
		if (record->time < op_pairing_origin(&tasks->pairing))
			return NULL;
		quality->taskless += !is_of_task;
		return is_of_task ? take_sample(pipeline, record) : NULL;
	case OP_RECORD_MAP:
		return is_of_task || record->pid == OP_KERNEL_PID ? take_mapping(pipeline, record)
								  : NULL;
	case OP_RECORD_LOST:
		quality->lost += record->lost;
		return op_writer_add_loss(
			pipeline->setup.writer,
			(struct op_loss){ record->time, record->cpu, record->lost });
	case OP_RECORD_THROTTLE:
		quality->throttled++;
		return NULL;
	case OP_RECORD_GAP:
		op_tasks_forget_mappings(tasks);
		return NULL;
	default:
		return is_of_task ? op_tasks_update(tasks, record) : NULL;
	}
}

static struct op_error *push(void *pipeline, const struct op_record *record)
{
	return op_pipeline_take(pipeline, record);
}

struct op_record_sink op_pipeline_sink(struct op_pipeline *pipeline)
{
	return (struct op_record_sink){ push, pipeline };
}

static struct op_error *release_held(struct op_pipeline *pipeline, uint64_t before)
{
	size_t released = 0;

	op_vec_each(sample, &pipeline->held) {
		if (sample->row.time >= before)
			break;
		enum op_ending ending = op_anchors_verdict(&pipeline->anchors, sample->anchor,
							   sample->anchor_is_weak);
		if (ending != OP_END_INFERRED)
			OP_TRY(op_writer_cut_stack(pipeline->setup.writer, sample->sure_frames,
						   ending, &sample->row.stack));
		OP_TRY(store_sample(pipeline, sample, ending));
		released++;
	}
	op_vec_drop_front(&pipeline->held, released);
	pipeline->progress.held = pipeline->held.count;
	return NULL;
}

static struct op_error *store_totals(struct op_pipeline *pipeline)
{
	struct op_quality *quality = &pipeline->progress.quality;

	for (size_t i = 0; i < pipeline->setup.sampling_count; i++)
		OP_TRY(op_writer_put_sampling(pipeline->setup.writer,
					      &pipeline->setup.samplings[i]));
	quality->first_refusal = pipeline->generated.sources.first_refusal;
	quality->bad_jit_records = pipeline->generated.sources.refused;
	quality->lost_region_steps = pipeline->tasks.pairing.lost;
	quality->tasks = pipeline->tasks.seen;
	quality->running_tasks = op_tasks_count_running(&pipeline->tasks);
	quality->unsampled_tasks = pipeline->tasks.seen - pipeline->tasks.sampled;
	return op_writer_put_quality(pipeline->setup.writer, quality);
}

static uint64_t earlier_by(uint64_t time, uint64_t span)
{
	return time > span ? time - span : 0;
}

struct op_error *op_pipeline_tidy(struct op_pipeline *pipeline)
{
	OP_TRY(op_namer_collect(pipeline->namer, false));
	op_modules_release(&pipeline->modules, true);
	pipeline->progress.needs_flush = op_namer_wants_flush(pipeline->namer) ||
					 pipeline->tasks.pairing.unflushed > UNFLUSHED_REGION_LIMIT;
	pipeline->progress.holds_removable_files = pipeline->modules.open_removable;
	return NULL;
}

struct op_error *op_pipeline_settle(struct op_pipeline *pipeline, uint64_t now)
{
	OP_TRY(release_held(pipeline, earlier_by(now, HOLD_TIME)));
	OP_TRY(op_regions_settle(&pipeline->tasks, earlier_by(now, RECORD_DELAY), false));
	OP_TRY(op_generated_settle(&pipeline->generated, &pipeline->tasks, now));
	op_anchors_sweep(&pipeline->anchors, earlier_by(now, ANCHOR_MEMORY));
	if (pipeline->setup.host->is_live)
		OP_TRY(op_tasks_end_vanished(&pipeline->tasks, now, earlier_by(now, RECORD_DELAY)));
	op_tasks_sweep(&pipeline->tasks, earlier_by(now, EXIT_GRACE));
	OP_TRY(op_namer_keep_deleted(pipeline->namer));
	op_modules_release(&pipeline->modules, false);
	return store_totals(pipeline);
}

struct op_error *op_pipeline_finish(struct op_pipeline *pipeline)
{
	OP_TRY(release_held(pipeline, UINT64_MAX));
	OP_TRY(op_regions_settle(&pipeline->tasks, UINT64_MAX, true));
	OP_TRY(op_generated_finish(&pipeline->generated, &pipeline->tasks));
	OP_TRY(op_namer_keep_deleted(pipeline->namer));
	OP_TRY(op_namer_collect(pipeline->namer, true));
	return store_totals(pipeline);
}

struct op_error *op_pipeline_end_session(struct op_pipeline *pipeline, uint64_t time)
{
	pipeline->tasks.pairing.series_start = op_pairing_origin(&pipeline->tasks.pairing);
	OP_TRY(release_held(pipeline, UINT64_MAX));
	OP_TRY(op_regions_split(&pipeline->tasks, time));
	OP_TRY(op_pipeline_settle(pipeline, time));
	return op_namer_collect(pipeline->namer, true);
}

struct op_error *op_pipeline_begin_session(struct op_pipeline *pipeline, struct op_writer *writer)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool old = { 0 };
	uint32_t run = pipeline->setup.run->id;

	pipeline->setup.writer = writer;
	pipeline->progress.quality = (struct op_quality){ run };
	op_vec_free(&pipeline->recent);
	op_anchors_free(&pipeline->anchors);
	op_generated_renew(&pipeline->generated, &pipeline->tasks, writer);
	op_modules_choose_survivors(&pipeline->modules);
	op_namer_renew(pipeline->namer, writer);
	OP_TRY(op_modules_renew(&pipeline->modules, &old));
	OP_TRY(op_tasks_renew(&pipeline->tasks, writer, run));
	return op_regions_renew(&pipeline->tasks);
}

const struct op_progress *op_pipeline_progress(const struct op_pipeline *pipeline)
{
	return &pipeline->progress;
}
