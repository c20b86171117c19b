#include "libimport/perf_data.h"

#include <sys/param.h>

#include "daemon/pipeline/perf_record.h"
#include "libop/base/cursor.h"
#include "libop/base/file.h"

#define MAGIC "PERFILE2"
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
	MAGIC_BYTES = 8,
	PIPE_HEADER_BYTES = 16,
	SECTION_BYTES = 16,
	AUXTRACE_INTEL_PT = 1,
	FEATURE_BUILD_IDS = 1 << 2,
	BUILD_ID_ROOM = 20,
	BUILD_ID_HAS_SIZE = 1 << 15,
};

/* The records that perf adds to the kernel's. */
enum {
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};

/* The words of RECORD_AUXTRACE_INFO. Older versions of perf write fewer. */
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
	struct op_perf_layout layout;
	struct op_buffer rebuilt;
	bool has_info, per_cpu;
};

struct record {
	struct perf_event_header header;
	struct op_cursor body;
	uint32_t pid, tid, cpu; /* from the trailer, as is the time */
	uint64_t time;
};

static void reader_free(struct reader *reader)
{
	op_perf_layout_free(&reader->layout);
	op_buffer_free(&reader->rebuilt);
}

bool op_perf_data_is_at(const char *path)
{
	OP_AUTO_CLOSE int fd = -1;
	char magic[MAGIC_BYTES];

	return op_succeeded(op_file_open_regular(path, &fd)) &&
	       op_file_read_at(fd, 0, magic, sizeof(magic)) && !memcmp(magic, MAGIC, sizeof(magic));
}

static struct op_error *add_event(struct reader *reader, struct op_cursor in, struct op_cursor ids)
{
	struct perf_event_attr attr = { 0 };
	size_t size = MIN(op_cursor_left(&in), sizeof(attr));
	const uint8_t *bytes = op_cursor_bytes(&in, MAX(size, PERF_ATTR_SIZE_VER0));
	uint32_t *slot;

	if (!bytes)
		return op_cursor_check(&in);
	memcpy(&attr, bytes, size);
	while (op_cursor_left(&ids))
		OP_TRY(op_index_map_slot(&reader->layout.streams, op_cursor_u64(&ids),
					 (uint32_t)reader->layout.events.count, &slot));
	OP_TRY(op_cursor_check(&ids));
	return op_vec_push(&reader->layout.events, attr);
}

static struct op_error *read_piped_event(struct reader *reader, struct op_cursor in)
{
	struct op_cursor start = in;

	op_cursor_u32(&start); /* the type */
	struct op_cursor attr = op_cursor_slice(&in, op_cursor_u32(&start));
	return add_event(reader, attr, in);
}

static struct op_error *read_info(struct reader *reader, struct op_cursor in)
{
	uint64_t info[INFO_WORDS];
	const char *path = reader->trace->path;

	if (op_cursor_u32(&in) != AUXTRACE_INTEL_PT)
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
	op_vec_each(event, &reader->layout.events)
		if (mask && event->type == info[INFO_PMU_TYPE])
			rates->mtc_period = (event->config & mask) >> __builtin_ctzll(mask) &
					    OP_PT_MAX_MTC_PERIOD;
	reader->has_info = true;
	reader->per_cpu = info[INFO_PER_CPU];
	return NULL;
}

/* The packets follow the record, in `data`. */
static struct op_error *read_piece(struct reader *reader, struct op_cursor in,
				   struct op_cursor *data)
{
	struct op_pt_trace *trace = reader->trace;
	uint64_t size = op_cursor_u64(&in), offset = op_cursor_u64(&in), tsc = op_cursor_u64(&in);

	op_cursor_u32(&in); /* the index of perf's buffer */
	uint32_t tid = op_cursor_u32(&in), cpu = op_cursor_u32(&in);
	OP_TRY(op_cursor_check(&in));

	struct op_pt_piece piece = { reader->per_cpu ? cpu : tid, offset };
	piece.bytes.size = MIN(size, op_cursor_left(data));
	piece.bytes.at = op_cursor_bytes(data, piece.bytes.size);
	data->failed |= piece.bytes.size < size;
	trace->rates.near_tsc = tsc;
	return op_vec_push(&trace->pieces, piece);
}

/* With several events, the last word says whose record it is. perf's own have the first's form. */
static uint64_t trailer_fields(const struct reader *reader, struct op_cursor body)
{
	const struct perf_event_attr *event = reader->layout.events.at;

	if (!event || !event->sample_id_all)
		return 0;
	if (event->sample_type & PERF_SAMPLE_IDENTIFIER) {
		op_cursor_bytes(&body, (uint64_t)op_cursor_left(&body) - sizeof(uint64_t));
		const uint32_t *index =
			op_index_map_find(&reader->layout.streams, op_cursor_u64(&body));

		event += index ? *index : 0;
	}
	return event->sample_type & TRAILER_FIELDS;
}

static struct op_error *split_trailer(const struct reader *reader, struct record *record)
{
	struct op_cursor in = record->body;
	uint64_t fields = trailer_fields(reader, in);
	uint64_t size = sizeof(uint64_t) * (uint64_t)__builtin_popcountll(fields);

	record->body = op_cursor_slice(&in, op_cursor_left(&in) - size);
	if (fields & PERF_SAMPLE_TID) {
		record->pid = op_cursor_u32(&in);
		record->tid = op_cursor_u32(&in);
	}
	if (fields & PERF_SAMPLE_TIME)
		record->time = op_cursor_u64(&in);
	if (fields & PERF_SAMPLE_ID)
		op_cursor_u64(&in);
	if (fields & PERF_SAMPLE_STREAM_ID)
		op_cursor_u64(&in);
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = op_cursor_u32(&in);
	return op_cursor_check(&in);
}

/* The pipeline's decoder knows one form of trailer, so the record is given that. */
static struct op_error *read_sideband(struct reader *reader, struct record *record)
{
	struct op_buffer *out = &reader->rebuilt;
	size_t size = op_cursor_left(&record->body);
	struct op_record decoded;

	if (record->header.type == PERF_RECORD_MMAP2 &&
	    (record->header.misc & PERF_RECORD_MISC_MMAP_DATA ||
	     (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER))
		return NULL;
	/* Without a time it would come before all that the thread did. */
	if (record->header.type == PERF_RECORD_EXIT && !record->time)
		return NULL;
	out->size = 0;
	op_buffer_bytes(out, &record->header, sizeof(record->header));
	op_buffer_bytes(out, op_cursor_bytes(&record->body, size), size);
	op_buffer_uint(out, op_pair(record->tid, record->pid), sizeof(uint64_t));
	op_buffer_uint(out, record->time, sizeof(uint64_t));
	op_buffer_uint(out, record->cpu, sizeof(uint64_t));
	op_buffer_uint(out, 0, sizeof(uint64_t));
	OP_TRY(op_buffer_check(out));
	OP_TRY(op_perf_record_decode(&reader->layout, (struct op_bytes){ out->bytes, out->size },
				     &decoded));
	return op_queue_push(&reader->trace->sideband, &decoded);
}

static struct op_error *read_switch(struct reader *reader, struct record *record)
{
	bool is_out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct op_pt_switch to = { record->time, record->cpu, record->pid, record->tid };

	if (record->header.type == PERF_RECORD_SWITCH && is_out)
		return NULL;
	if (record->header.type == PERF_RECORD_ITRACE_START || is_out) {
		to.pid = op_cursor_u32(&record->body);
		to.tid = op_cursor_u32(&record->body);
		OP_TRY(op_cursor_check(&record->body));
	}
	if (!reader->per_cpu)
		to = (struct op_pt_switch){ 0, to.tid, to.pid, to.tid };
	return op_vec_push(&reader->trace->switches, to);
}

static struct op_error *read_cut(struct reader *reader, struct record *record)
{
	struct op_pt_piece cut = { reader->per_cpu ? record->cpu : record->tid };

	cut.offset = op_cursor_u64(&record->body);
	cut.offset += op_cursor_u64(&record->body);
	if (op_cursor_u64(&record->body) & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL))
		return op_vec_push(&reader->trace->cuts, cut);
	return op_cursor_check(&record->body);
}

static struct op_error *read_record(struct reader *reader, struct record *record,
				    struct op_cursor *data)
{
	switch (record->header.type) {
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
		OP_TRY(split_trailer(reader, record));
		return read_sideband(reader, record);
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		OP_TRY(split_trailer(reader, record));
		return read_switch(reader, record);
	case PERF_RECORD_AUX:
		OP_TRY(split_trailer(reader, record));
		return read_cut(reader, record);
	case RECORD_ATTR:
		return read_piped_event(reader, record->body);
	case RECORD_TRACING_DATA:
		op_cursor_bytes(data, op_cursor_u32(&record->body));
		return NULL;
	case RECORD_AUXTRACE_INFO:
		return read_info(reader, record->body);
	case RECORD_AUXTRACE:
		return read_piece(reader, record->body, data);
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED, "%s is compressed", reader->trace->path),
			"record it without -z");
	default:
		return NULL;
	}
}

static struct record next_record(struct op_cursor *in)
{
	struct record record = { .header.type = op_cursor_u32(in) };

	record.header.misc = op_cursor_u16(in);
	record.header.size = op_cursor_u16(in);
	record.body = op_cursor_slice(in, (uint64_t)record.header.size - sizeof(record.header));
	return record;
}

static struct op_error *read_records(struct reader *reader, struct op_cursor data)
{
	while (op_cursor_left(&data)) {
		struct record record = next_record(&data);

		if (!data.failed)
			OP_TRY(read_record(reader, &record, &data));
	}
	if (data.failed)
		op_explain(&reader->trace->warner,
			   "%s is cut short, and was read as far as it goes", reader->trace->path);
	return NULL;
}

/* The part of `file` that the next two words of `in` point to. */
static struct op_cursor read_section(struct op_cursor *in, struct op_cursor file)
{
	op_cursor_bytes(&file, op_cursor_u64(in));
	return op_cursor_slice(&file, op_cursor_u64(in));
}

/* Give each mapping the build id that perf has listed for its path. */
static void read_build_ids(struct op_pt_trace *trace, struct op_cursor list)
{
	while (op_cursor_left(&list)) {
		struct record entry = next_record(&list);

		op_cursor_u32(&entry.body); /* the machine's pid */
		const uint8_t *id = op_cursor_bytes(&entry.body, BUILD_ID_ROOM);
		size_t size = (uint8_t)op_cursor_u32(&entry.body);
		const char *path = op_cursor_string(&entry.body);
		if (entry.body.failed)
			return;
		if (!(entry.header.misc & BUILD_ID_HAS_SIZE) || size > BUILD_ID_ROOM)
			size = BUILD_ID_ROOM;
		op_vec_each(item, &trace->sideband.items) {
			struct op_record *record = item->record;

			if (record->kind == OP_RECORD_MAP && !*record->map.build_id.hex &&
			    !strcmp(record->text, path))
				record->map.build_id = op_build_id_from_bytes(id, size);
		}
	}
}

static struct op_error *read_file(struct reader *reader, struct op_cursor file)
{
	struct op_cursor in = file;

	op_cursor_bytes(&in, MAGIC_BYTES);
	if (op_cursor_u64(&in) == PIPE_HEADER_BYTES)
		return read_records(reader, in);

	uint64_t event_size = op_cursor_u64(&in);
	struct op_cursor events = read_section(&in, file);
	while (op_cursor_left(&events)) {
		struct op_cursor attr = op_cursor_slice(&events, event_size - SECTION_BYTES);

		OP_TRY(add_event(reader, attr, read_section(&events, file)));
	}
	OP_TRY(op_cursor_check(&events));

	struct op_cursor rest = file;
	op_cursor_bytes(&rest, op_cursor_u64(&in));
	uint64_t size = op_cursor_u64(&in);
	OP_TRY(op_cursor_check(&in));
	/* A perf that was killed has left the size at 0. */
	if (!size || size > op_cursor_left(&rest))
		return read_records(reader, rest);
	OP_TRY(read_records(reader, op_cursor_slice(&rest, size)));

	/* After the records, each feature that is present has a section. */
	op_cursor_bytes(&in, SECTION_BYTES);
	uint64_t features = op_cursor_u64(&in);
	op_cursor_bytes(&rest, SECTION_BYTES * (uint64_t)__builtin_popcountll(
						       features & (FEATURE_BUILD_IDS - 1)));
	if (features & FEATURE_BUILD_IDS)
		read_build_ids(reader->trace, read_section(&rest, file));
	return NULL;
}

struct op_error *op_perf_data_read(struct op_pt_trace *trace)
{
	OP_AUTO_CLEAR(reader_free) struct reader reader = { trace };

	OP_TRY(op_pt_trace_map(trace));
	OP_TRY(read_file(&reader, op_cursor_over(trace->file.at, trace->file.size, trace->path)));
	if (reader.has_info && trace->pieces.count)
		return NULL;
	return op_error_remedy(
		op_error_new(OP_EUNSUPPORTED, "%s holds no Intel Processor Trace", trace->path),
		"only markers are imported from perf; record with: perf record -e intel_pt//u");
}
