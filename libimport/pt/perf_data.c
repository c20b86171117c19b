#include "libimport/pt/perf_data.h"

#include <sys/param.h>

#include "libimport/perf/container.h"
#include "libop/base/file.h"

enum {
	TRACE_IS_INTEL_PT = 1
};

/* The words of OP_PERF_TRACE_INFO. Older versions of perf write fewer. */
enum {
	INFO_PMU_TYPE,
	INFO_TIME_SHIFT,
	INFO_TIME_MULT,
	INFO_TIME_ZERO,
	INFO_HAS_TIME_ZERO,
	INFO_SNAPSHOT = 8,
	INFO_PER_CPU,
	INFO_MTC_PERIOD_MASK = 11,
	INFO_TSC_TICKS,
	INFO_CRYSTAL_TICKS,
	INFO_NOMINAL_RATIO = 15,
	INFO_WORDS,
};

struct reader {
	struct op_pt_trace *trace;
	struct op_perf_file file;
	bool has_info, per_cpu;
};

static void reader_free(struct reader *reader)
{
	op_perf_file_close(&reader->file);
}

bool op_pt_perf_data_is_at(const char *path)
{
	OP_AUTO_CLEAR(op_perf_file_close) struct op_perf_file file = { 0 };
	struct op_explainer nobody = { 0 };
	struct op_perf_entry entry;
	OP_AUTO_CLOSE int fd = -1;

	if (!op_succeeded(op_file_open_regular(path, &fd) ?: op_perf_file_open(&file, fd, path)))
		return false;
	while (op_succeeded(op_perf_file_next(&file, &nobody, &entry)) && entry.bytes.size &&
	       entry.header.type != PERF_RECORD_SAMPLE)
		if (entry.header.type == OP_PERF_TRACE_INFO)
			return op_cursor_u32(&entry.body) == TRACE_IS_INTEL_PT;
	return false;
}

static struct op_error *read_info(struct reader *reader, struct op_cursor in)
{
	uint64_t info[INFO_WORDS];
	const char *path = reader->trace->path;

	if (op_cursor_u32(&in) != TRACE_IS_INTEL_PT)
		return NULL;
	op_cursor_u32(&in);
	for (size_t i = 0; i < INFO_WORDS; i++)
		info[i] = op_cursor_u64(&in);
	if (info[INFO_SNAPSHOT])
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED, "%s holds snapshots", path),
				       "record it without --snapshot");
	if (!info[INFO_HAS_TIME_ZERO] || info[INFO_TIME_SHIFT] > OP_PT_MAX_TIME_SHIFT)
		return op_error_new(OP_EUNSUPPORTED, "%s does not say how fast its clock ran",
				    path);

	struct op_pt_rates *rates = &reader->trace->rates;
	*rates = (struct op_pt_rates){ .time_zero = info[INFO_TIME_ZERO],
				       .time_mult = (uint32_t)info[INFO_TIME_MULT],
				       .time_shift = (uint32_t)info[INFO_TIME_SHIFT],
				       .tsc_ticks = (uint32_t)info[INFO_TSC_TICKS],
				       .crystal_ticks = (uint32_t)info[INFO_CRYSTAL_TICKS],
				       .nominal_ratio = (uint32_t)info[INFO_NOMINAL_RATIO] };
	uint64_t mask = info[INFO_MTC_PERIOD_MASK];
	op_vec_each(event, &reader->file.layout.events)
		if (mask && event->type == info[INFO_PMU_TYPE])
			rates->mtc_period = (event->config & mask) >> __builtin_ctzll(mask) &
					    OP_PT_MAX_MTC_PERIOD;
	reader->has_info = true;
	reader->per_cpu = info[INFO_PER_CPU];
	return NULL;
}

static struct op_error *read_piece(struct reader *reader, const struct op_perf_entry *entry)
{
	struct op_pt_trace *trace = reader->trace;
	struct op_cursor in = entry->body;
	struct op_cursor data = op_cursor_over(trace->file.at, trace->file.size, trace->path);
	uint64_t size = op_cursor_u64(&in), offset = op_cursor_u64(&in), tsc = op_cursor_u64(&in);

	op_cursor_u32(&in); /* the index of perf's buffer */
	uint32_t tid = op_cursor_u32(&in), cpu = op_cursor_u32(&in);
	OP_TRY(op_cursor_check(&in));

	struct op_pt_piece piece = { reader->per_cpu ? cpu : tid, offset };
	op_cursor_bytes(&data, entry->end);
	piece.bytes.size = MIN(size, op_cursor_left(&data));
	piece.bytes.at = op_cursor_bytes(&data, piece.bytes.size);
	trace->rates.near_tsc = tsc;
	return op_vec_push(&trace->pieces, piece);
}

static struct op_error *read_sideband(struct reader *reader, const struct op_perf_entry *entry)
{
	uint16_t misc = entry->header.misc;
	struct op_record record;

	if (entry->header.type == PERF_RECORD_MMAP2 &&
	    (misc & PERF_RECORD_MISC_MMAP_DATA ||
	     (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER))
		return NULL;
	OP_TRY(op_perf_record_decode(&reader->file.layout, entry->bytes, &record));
	/* Without a time it would come before all that the thread did. */
	if (record.kind == OP_RECORD_EXIT && !record.time)
		return NULL;
	if (record.kind == OP_RECORD_MAP && !*record.map.build_id.hex)
		record.map.build_id = op_perf_facts_build_id(&reader->file.facts, record.text);
	return op_queue_push(&reader->trace->sideband, &record);
}

static struct op_error *read_switch(struct reader *reader, struct op_perf_entry *entry)
{
	bool is_out = entry->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct op_record trailer = { 0 };

	op_perf_record_take_trailer(&reader->file.layout, &entry->body, &trailer);
	struct op_pt_switch to = { trailer.time, trailer.cpu, trailer.pid, trailer.tid };
	if (entry->header.type == PERF_RECORD_SWITCH && is_out)
		return NULL;
	if (entry->header.type == PERF_RECORD_ITRACE_START || is_out) {
		to.pid = op_cursor_u32(&entry->body);
		to.tid = op_cursor_u32(&entry->body);
	}
	OP_TRY(op_cursor_check(&entry->body));
	if (!reader->per_cpu)
		to = (struct op_pt_switch){ 0, to.tid, to.pid, to.tid };
	return op_vec_push(&reader->trace->switches, to);
}

static struct op_error *read_cut(struct reader *reader, struct op_cursor in)
{
	struct op_record trailer = { 0 };

	op_perf_record_take_trailer(&reader->file.layout, &in, &trailer);
	struct op_pt_piece cut = { reader->per_cpu ? trailer.cpu : trailer.tid };
	cut.offset = op_cursor_u64(&in);
	cut.offset += op_cursor_u64(&in);
	if (op_cursor_u64(&in) & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		return op_vec_push(&reader->trace->cuts, cut);
	return op_cursor_check(&in);
}

static struct op_error *read_record(struct reader *reader, struct op_perf_entry *entry)
{
	switch (entry->header.type) {
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
		return read_sideband(reader, entry);
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return read_switch(reader, entry);
	case PERF_RECORD_AUX:
		return read_cut(reader, entry->body);
	case OP_PERF_TRACE_INFO:
		return read_info(reader, entry->body);
	case OP_PERF_TRACE:
		return read_piece(reader, entry);
	default:
		return NULL;
	}
}

struct op_error *op_pt_perf_data_read(struct op_pt_trace *trace)
{
	OP_AUTO_CLEAR(reader_free) struct reader reader = { trace };
	struct op_perf_entry entry;
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_pt_trace_map(trace));
	OP_TRY(op_file_open_regular(trace->path, &fd));
	OP_TRY(op_perf_file_open(&reader.file, fd, trace->path));
	OP_TRY(op_perf_file_next(&reader.file, &trace->warner, &entry));
	while (entry.bytes.size) {
		OP_TRY(read_record(&reader, &entry));
		OP_TRY(op_perf_file_next(&reader.file, &trace->warner, &entry));
	}
	if (reader.has_info && trace->pieces.count)
		return NULL;
	return op_error_new(OP_EUNSUPPORTED, "%s holds no Intel Processor Trace", trace->path);
}
