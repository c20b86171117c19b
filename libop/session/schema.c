#include "libop/session/schema.h"

/* The order of columns is stored: a new one goes at the end of its table. */

#define COLUMN(kind, row, member)                                                                  \
	{                                                                                          \
		OP_COLUMN_##kind, offsetof(struct row, member), sizeof(((struct row *)0)->member)  \
	}
#define SCHEMA(row, columns)                                                                       \
	{                                                                                          \
		sizeof(struct row), columns, OP_COUNT_OF(columns)                                  \
	}

static const struct op_column epoch_columns[] = {
	COLUMN(NUMBER, op_epoch_row, start),
	COLUMN(NUMBER, op_epoch_row, end),
};

static const struct op_column appended_columns[] = {
	COLUMN(DELTA, op_appended_row, file),
};

static const struct op_column event_columns[] = {
	COLUMN(NUMBER, op_event, id),
	COLUMN(TEXT, op_event, name),
	COLUMN(TEXT, op_event, unit),
};

static const struct op_column run_columns[] = {
	COLUMN(NUMBER, op_run, id),
	COLUMN(NUMBER, op_run, scope),
	COLUMN(TEXT, op_run, command),
	COLUMN(TEXT, op_run, host),
	COLUMN(TEXT, op_run, kernel_release),
	COLUMN(TEXT, op_run, machine),
	COLUMN(NUMBER, op_run, start),
	COLUMN(NUMBER, op_run, start_since_1970),
	COLUMN(NUMBER, op_run, wall_ns),
	COLUMN(NUMBER, op_run, user_ns),
	COLUMN(NUMBER, op_run, system_ns),
	COLUMN(NUMBER, op_run, stack_window),
	COLUMN(NUMBER, op_run, exit_status),
	COLUMN(FLAG, op_run, has_cpu_time),
	COLUMN(FLAG, op_run, has_exit_status),
	COLUMN(FLAG, op_run, finished),
	COLUMN(TEXT, op_run, cpu_name),
	COLUMN(TEXT, op_run, cpu_type),
	COLUMN(NUMBER, op_run, cpu_khz),
	COLUMN(FLAG, op_run, separates_threads),
	COLUMN(FLAG, op_run, separates_cpus),
	COLUMN(FLAG, op_run, is_from_perf),
};

static const struct op_column sampling_columns[] = {
	COLUMN(NUMBER, op_sampling, id),	 COLUMN(NUMBER, op_sampling, run),
	COLUMN(NUMBER, op_sampling, event),	 COLUMN(NUMBER, op_sampling, frequency),
	COLUMN(NUMBER, op_sampling, period),	 COLUMN(FLAG, op_sampling, user),
	COLUMN(FLAG, op_sampling, kernel),	 COLUMN(FLAG, op_sampling, kernel_refused),
	COLUMN(TEXT, op_sampling, pmus),	 COLUMN(NUMBER, op_sampling, samples),
	COLUMN(NUMBER, op_sampling, weight),	 COLUMN(NUMBER, op_sampling, enabled_ns),
	COLUMN(NUMBER, op_sampling, running_ns), COLUMN(NUMBER, op_sampling, unit_mask),
};

static const struct op_column quality_columns[] = {
	COLUMN(NUMBER, op_quality, id),
	COLUMN(NUMBER, op_quality, lost),
	COLUMN(NUMBER, op_quality, throttled),
	COLUMN(NUMBER, op_quality, taskless),
	COLUMN(NUMBER, op_quality, tasks),
	COLUMN(NUMBER, op_quality, unsampled_tasks),
	COLUMN(NUMBER, op_quality, running_tasks),
	COLUMN(NUMBER, op_quality, endings[OP_END_WHOLE]),
	COLUMN(NUMBER, op_quality, endings[OP_END_INFERRED]),
	COLUMN(NUMBER, op_quality, endings[OP_END_NOT_RECORDED]),
	COLUMN(NUMBER, op_quality, endings[OP_END_NO_RULE]),
	COLUMN(NUMBER, op_quality, endings[OP_END_UNREADABLE]),
	COLUMN(NUMBER, op_quality, endings[OP_END_MOVED_ON]),
	COLUMN(NUMBER, op_quality, endings[OP_END_AMBIGUOUS]),
	COLUMN(NUMBER, op_quality, endings[OP_END_TOO_DEEP]),
	COLUMN(NUMBER, op_quality, endings[OP_END_UNMAPPED]),
	COLUMN(NUMBER, op_quality, endings[OP_END_GENERATED]),
	COLUMN(NUMBER, op_quality, bad_jit_records),
	COLUMN(TEXT, op_quality, first_refusal),
	COLUMN(NUMBER, op_quality, paused),
	COLUMN(NUMBER, op_quality, lost_region_steps),
};

static const struct op_column process_columns[] = {
	COLUMN(DELTA, op_process, id),	  COLUMN(NUMBER, op_process, run),
	COLUMN(DELTA, op_process, pid),	  COLUMN(DELTA, op_process, parent),
	COLUMN(TEXT, op_process, name),	  COLUMN(TEXT, op_process, program),
	COLUMN(DELTA, op_process, start), COLUMN(DELTA, op_process, end),
};

static const struct op_column thread_columns[] = {
	COLUMN(DELTA, op_thread, id),	 COLUMN(DELTA, op_thread, process),
	COLUMN(DELTA, op_thread, tid),	 COLUMN(TEXT, op_thread, name),
	COLUMN(DELTA, op_thread, start), COLUMN(DELTA, op_thread, end),
};

static const struct op_column image_header_columns[] = {
	COLUMN(NUMBER, op_image_header, kind),
	COLUMN(TEXT, op_image_header, path),
	COLUMN(TEXT, op_image_header, member),
	COLUMN(NUMBER, op_image_header, embedded_offset),
	COLUMN(NUMBER, op_image_header, size),
	COLUMN(CHARS, op_image_header, identity.build_id.hex),
	COLUMN(NUMBER, op_image_header, identity.container_size),
	COLUMN(NUMBER, op_image_header, identity.container_mtime_ns),
	COLUMN(NUMBER, op_image_header, identity.container_ctime_ns),
	COLUMN(NUMBER, op_image_header, machine),
	COLUMN(TEXT, op_image_header, problem),
	COLUMN(FLAG, op_image_header, is_kept),
	COLUMN(TEXT, op_image_header, found_at),
	COLUMN(FLAG, op_image_header, is_unverified),
};

static const struct op_column segment_columns[] = {
	COLUMN(NUMBER, op_segment, offsets.start),
	COLUMN(NUMBER, op_segment, offsets.end),
	COLUMN(NUMBER, op_segment, address),
};

static const struct op_column contents_columns[] = {
	COLUMN(BYTES, op_contents_row, bytes),
};

static const struct op_column symbol_columns[] = {
	COLUMN(DELTA, op_symbol_row, start),
	COLUMN(NUMBER, op_symbol_row, size),
	COLUMN(NUMBER, op_symbol_row, into_function),
	COLUMN(RARE_TEXT, op_symbol_row, name),
};

static const struct op_column count_columns[] = {
	COLUMN(DELTA, op_count, offset.value), COLUMN(NUMBER, op_count, thread),
	COLUMN(NUMBER, op_count, cpu),	       COLUMN(NUMBER, op_count, event),
	COLUMN(NUMBER, op_count, samples),     COLUMN(NUMBER, op_count, weight),
};

static const struct op_column frame_columns[] = {
	COLUMN(NUMBER, op_frame, image),
	COLUMN(DELTA, op_frame, offset.value),
};

static const struct op_column stack_columns[] = {
	COLUMN(NUMBER, op_stack_row, back_to_parent),
	COLUMN(NUMBER, op_stack_row, frame),
};

static const struct op_column arc_columns[] = {
	COLUMN(NUMBER, op_arc, caller.image), COLUMN(DELTA, op_arc, caller.offset.value),
	COLUMN(NUMBER, op_arc, callee.image), COLUMN(DELTA, op_arc, callee.offset.value),
	COLUMN(DELTA, op_arc, thread),	      COLUMN(NUMBER, op_arc, cpu),
	COLUMN(NUMBER, op_arc, event),	      COLUMN(NUMBER, op_arc, samples),
};

static const struct op_column sample_columns[] = {
	COLUMN(DELTA, op_sample, time),	 COLUMN(DELTA, op_sample, thread),
	COLUMN(NUMBER, op_sample, cpu),	 COLUMN(NUMBER, op_sample, event),
	COLUMN(DELTA, op_sample, stack), COLUMN(NUMBER, op_sample, weight),
};

static const struct op_column loss_columns[] = {
	COLUMN(DELTA, op_loss, time),
	COLUMN(NUMBER, op_loss, cpu),
	COLUMN(NUMBER, op_loss, records),
};

static const struct op_column binding_columns[] = {
	COLUMN(DELTA, op_binding, offset.value),
	COLUMN(NUMBER, op_binding, frame.image),
	COLUMN(DELTA, op_binding, frame.offset.value),
};

static const struct op_column region_name_columns[] = {
	COLUMN(DELTA, op_region_name, id),	 COLUMN(NUMBER, op_region_name, kind),
	COLUMN(TEXT, op_region_name, name),	 COLUMN(NUMBER, op_region_name, unended),
	COLUMN(NUMBER, op_region_name, unbegun),
};

static const struct op_column region_columns[] = {
	COLUMN(DELTA, op_region, end),
	COLUMN(NUMBER, op_region, duration),
	COLUMN(DELTA, op_region, thread),
	COLUMN(NUMBER, op_region, name),
	COLUMN(FLAG, op_region, is_process_wide),
};

static const struct op_column instant_columns[] = {
	COLUMN(DELTA, op_instant, time),
	COLUMN(NUMBER, op_instant, value),
	COLUMN(DELTA, op_instant, thread),
	COLUMN(NUMBER, op_instant, name),
};

const struct op_schema op_schemas[OP_TABLE_TYPES] = {
	[OP_TABLE_EPOCH] = SCHEMA(op_epoch_row, epoch_columns),
	[OP_TABLE_APPENDED] = SCHEMA(op_appended_row, appended_columns),
	[OP_TABLE_EVENT] = SCHEMA(op_event, event_columns),
	[OP_TABLE_RUN] = SCHEMA(op_run, run_columns),
	[OP_TABLE_SAMPLING] = SCHEMA(op_sampling, sampling_columns),
	[OP_TABLE_QUALITY] = SCHEMA(op_quality, quality_columns),
	[OP_TABLE_PROCESS] = SCHEMA(op_process, process_columns),
	[OP_TABLE_THREAD] = SCHEMA(op_thread, thread_columns),
	[OP_TABLE_IMAGE_HEADER] = SCHEMA(op_image_header, image_header_columns),
	[OP_TABLE_SEGMENT] = SCHEMA(op_segment, segment_columns),
	[OP_TABLE_CONTENTS] = SCHEMA(op_contents_row, contents_columns),
	[OP_TABLE_SYMBOL] = SCHEMA(op_symbol_row, symbol_columns),
	[OP_TABLE_COUNT] = SCHEMA(op_count, count_columns),
	[OP_TABLE_FRAME] = SCHEMA(op_frame, frame_columns),
	[OP_TABLE_STACK] = SCHEMA(op_stack_row, stack_columns),
	[OP_TABLE_SAMPLE] = SCHEMA(op_sample, sample_columns),
	[OP_TABLE_LOSS] = SCHEMA(op_loss, loss_columns),
	[OP_TABLE_BINDING] = SCHEMA(op_binding, binding_columns),
	[OP_TABLE_REGION_NAME] = SCHEMA(op_region_name, region_name_columns),
	[OP_TABLE_REGION] = SCHEMA(op_region, region_columns),
	[OP_TABLE_INSTANT] = SCHEMA(op_instant, instant_columns),
	[OP_TABLE_ARC] = SCHEMA(op_arc, arc_columns),
};
