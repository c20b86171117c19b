#include "libimport/perf/samples.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "libimport/perf/events.h"
#include "libimport/perf/kernel.h"

/* perf ends a round each time that it has emptied all rings, but `perf inject` drops the ends. */
enum {
	QUEUE_LIMIT = 128 << 20
};

struct reader {
	const struct op_perf_import *import;
	struct op_perf_file file;
	struct op_perf_origin origin;
	struct op_playback playback;
	op_id_vec event_indexes;

	struct op_queue queue;
	uint64_t newest, newest_of_last_round;
	uint64_t played_until;
	uint64_t lost_until;   /* the time of a loss that the pipeline has yet to hear of, or 0 */
	uint32_t found_parent; /* of the task that perf describes next */
	uint64_t samples, lost, lost_in_totals, damaged;
};

static void reader_free(struct reader *reader)
{
	op_playback_free(&reader->playback);
	op_queue_free(&reader->queue);
	op_vec_free(&reader->event_indexes);
	op_perf_origin_free(&reader->origin);
	op_perf_file_close(&reader->file);
}

/* A file that has lost its facts is taken for this machine's. */
static uint16_t machine_of(const struct op_perf_facts *facts)
{
	struct utsname system = { 0 };

	uname(&system);
	const char *name = facts->machine ?: system.machine;
	if (!strcmp(name, "aarch64") || !strcmp(name, "arm64"))
		return EM_AARCH64;
	return strstr(name, "86") ? EM_X86_64 : EM_NONE;
}

static struct op_error *start(struct reader *reader, uint64_t time)
{
	struct op_playback *playback = &reader->playback;
	const struct op_perf_facts *facts = &reader->file.facts;

	playback->host = op_perf_origin_host(&reader->origin, time);
	playback->run = (struct op_run){ .scope = OP_SCOPE_COMMAND,
					 .command = facts->command ?: reader->file.name,
					 .host = facts->host,
					 .kernel_release = facts->kernel_release,
					 .machine = facts->machine,
					 .cpu_name = facts->cpu_name,
					 .start_since_1970 = time + playback->host.time_to_1970,
					 .is_from_perf = true };
	reader->played_until = time;
	OP_TRY(op_perf_events_add(&reader->file, playback, &reader->event_indexes));
	OP_TRY(op_playback_start(playback));
	return op_playback_take(playback, &(struct op_record){ OP_RECORD_FOUND_PROCESS,
							       .time = time, .text = "swapper" });
}

static struct op_error *play(struct reader *reader, struct op_record *record)
{
	uint32_t *event = &record->sample.event;

	record->time = reader->played_until = MAX(reader->played_until, record->time);
	if (record->kind == OP_RECORD_SAMPLE) {
		*event = *event < reader->event_indexes.count ? reader->event_indexes.at[*event]
							      : OP_NONE;
		reader->damaged += *event == OP_NONE;
		if (*event == OP_NONE)
			return NULL;
	}
	return op_playback_take(&reader->playback, record);
}

/* What perf found at the start has no time, and waits for the first record that has one. */
static struct op_error *play_until(struct reader *reader, uint64_t time)
{
	OP_AUTO_CLEAR(op_queue_free) struct op_queue due = { 0 };

	if (!time || !reader->samples)
		return NULL;
	OP_TRY(op_queue_take(&reader->queue, time, &due));
	op_vec_each(item, &due.items) {
		if (item->time.start && !reader->playback.pipeline)
			OP_TRY(start(reader, item->time.start));
	}
	if (!reader->playback.pipeline)
		OP_TRY(start(reader, time));
	/* A loss is told of when it is over. It began in the round before, which is still here. */
	if (reader->lost_until)
		op_pipeline_doubt_mappings(reader->playback.pipeline,
					   OP_EXCHANGE(reader->lost_until, 0));
	op_vec_each(item, &due.items)
		OP_TRY(play(reader, item->record));
	return NULL;
}

static struct op_error *play_older_half(struct reader *reader)
{
	__auto_type items = &reader->queue.items;

	OP_TRY(op_ranges_sort(items));
	return play_until(reader, MAX(items->at[items->count / 2].time.start, 1));
}

/* A guest's addresses would be taken for the host's. */
static void adapt_sample(const struct reader *reader, unsigned mode,
			 struct op_sample_record *sample)
{
	if (mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL)
		*sample = (struct op_sample_record){ sample->event, .period = sample->period,
						     .in_kernel = true, .has_user_state = true };
	sample->is_leaf_only =
		!op_perf_event_has_call_graphs(&reader->file.layout.events.at[sample->event]);
}

static struct op_error *adapt_map(struct reader *reader, uint16_t misc, struct op_record *record)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		op_explain(&reader->import->warner,
			   "perf gave up listing the mappings of process %" PRIu32
			   ", so some of its code "
			   "has no names; record with a higher --proc-map-timeout",
			   record->pid);
	if (mode == PERF_RECORD_MISC_KERNEL && record->pid == OP_KERNEL_PID)
		return op_perf_kernel_map(&reader->origin, record);
	if (mode != PERF_RECORD_MISC_USER || misc & PERF_RECORD_MISC_MMAP_DATA ||
	    record->pid == OP_KERNEL_PID)
		record->kind = OP_RECORD_IGNORED;
	return NULL;
}

/* perf tells of a task that was there before it with a fork and a name, but with no time. */
static void adapt_found_task(struct reader *reader, struct op_record *record)
{
	if (record->kind == OP_RECORD_FORK) {
		reader->found_parent = record->parent.pid;
		record->kind = OP_RECORD_IGNORED;
	} else if (record->kind == OP_RECORD_RENAME && record->pid == record->tid) {
		record->kind = OP_RECORD_FOUND_PROCESS;
		record->parent.pid = OP_EXCHANGE(reader->found_parent, 0) ?: record->pid;
	}
}

/* At its end perf adds the kernel's totals, which count the same losses again. */
static void adapt_loss(struct reader *reader, uint32_t type, struct op_record *record)
{
	if (type == PERF_RECORD_LOST_SAMPLES && !record->time) {
		reader->lost_in_totals += record->lost;
		record->lost = reader->lost_in_totals - MIN(reader->lost_in_totals, reader->lost);
	}
	reader->lost += record->lost;
	/* With a time, the other type counts samples that the hardware dropped. */
	if (record->lost && (type == PERF_RECORD_LOST || !record->time))
		reader->lost_until = MAX(reader->lost_until, record->time ?: reader->newest + 1);
}

static struct op_error *adapt(struct reader *reader, struct perf_event_header header,
			      struct op_record *record)
{
	bool has_times = reader->file.layout.events.at->sample_type & PERF_SAMPLE_TIME;

	if (record->kind == OP_RECORD_SAMPLE) {
		adapt_sample(reader, header.misc & PERF_RECORD_MISC_CPUMODE_MASK, &record->sample);
		reader->samples++;
	} else if (record->kind == OP_RECORD_MAP) {
		OP_TRY(adapt_map(reader, header.misc, record));
	} else if (record->kind == OP_RECORD_LOST) {
		adapt_loss(reader, header.type, record);
	} else if (!record->time && (has_times || !reader->samples)) {
		adapt_found_task(reader, record);
	}
	if (!has_times)
		record->time = reader->newest + 1;
	return NULL;
}

static struct op_error *take_entry(struct reader *reader, const struct op_perf_entry *entry)
{
	struct op_perf_layout *layout = &reader->file.layout;
	struct op_record record;

	/* No later record is older than the newest of the round before. */
	if (entry->header.type == OP_PERF_END_OF_ROUND)
		return play_until(reader,
				  OP_EXCHANGE(reader->newest_of_last_round, reader->newest));
	if (entry->header.type >= OP_PERF_FIRST_OWN_RECORD) {
		layout->machine =
			reader->samples ? layout->machine : machine_of(&reader->file.facts);
		return NULL;
	}
	if (!layout->events.count ||
	    !op_succeeded(op_perf_record_decode(layout, entry->bytes, &record))) {
		reader->damaged++;
		return NULL;
	}
	OP_TRY(adapt(reader, entry->header, &record));
	if (record.kind == OP_RECORD_IGNORED)
		return NULL;
	reader->newest = MAX(reader->newest, record.time);
	OP_TRY(op_queue_push(&reader->queue, &record));
	return reader->samples && reader->queue.bytes > QUEUE_LIMIT ? play_older_half(reader)
								    : NULL;
}

static struct op_error *read_all(struct reader *reader)
{
	struct op_perf_entry entry;

	reader->file.layout.machine = machine_of(&reader->file.facts);
	for (;;) {
		OP_TRY(op_perf_file_next(&reader->file, &reader->import->warner, &entry));
		if (!entry.bytes.size)
			return play_until(reader, MAX(reader->newest, 1));
		OP_TRY(take_entry(reader, &entry));
	}
}

struct op_error *op_perf_samples_import(const struct op_perf_import *import,
					struct op_writer *writer, uint64_t *samples)
{
	OP_AUTO_CLEAR(reader_free) struct reader reader = { import, .playback = { writer } };

	reader.origin = (struct op_perf_origin){ &reader.file, import->root };
	OP_TRY(op_perf_file_open(&reader.file, import->fd, import->name));
	OP_TRY(read_all(&reader));
	if (reader.damaged)
		op_explain(&import->warner, "%" PRIu64 " records of %s are damaged, and left out",
			   reader.damaged, reader.file.name);
	if (!reader.samples)
		return op_error_remedy(
			op_error_new(OP_ENOTFOUND, "%s holds no samples", reader.file.name),
			"record for longer with 'perf record'; save a Processor Trace to a file");
	OP_TRY(op_playback_finish(&reader.playback, !reader.file.is_cut_short));
	op_vec_each(sampling, &reader.playback.samplings)
		*samples += sampling->samples;
	return NULL;
}
