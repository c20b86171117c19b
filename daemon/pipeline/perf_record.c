#include "daemon/pipeline/perf_record.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "libop/base/clock.h"

#define FIELDS_BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FIELDS_AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | FIELDS_AFTER_ID |                   \
	 PERF_SAMPLE_IDENTIFIER)

enum {
	WORD = sizeof(uint64_t),
	BUILD_ID_ROOM = 20,
	BRANCH_SIZE = 3 * WORD,
	BRANCHES_HAVE_COUNTERS = 1 << 19,
};

void op_perf_layout_free(struct op_perf_layout *layout)
{
	op_vec_free(&layout->events);
	op_index_map_free(&layout->streams);
}

/* Most fields are one word, which is there if its bit is set. */
static uint64_t size_of_fields(uint64_t fields)
{
	return WORD * (uint64_t)__builtin_popcountll(fields);
}

static uint64_t word_at(struct op_cursor in, uint64_t offset)
{
	op_cursor_bytes(&in, offset);
	return op_cursor_u64(&in);
}

static uint64_t read_count(struct op_cursor *in)
{
	uint64_t count = op_cursor_u64(in);

	return MIN(count, UINT32_MAX);
}

/* Markers say whose addresses follow. */
static void read_chains(struct op_cursor *in, const struct perf_event_attr *attr,
			struct op_sample_record *sample)
{
	struct op_cursor chain = op_cursor_slice(in, read_count(in) * WORD);
	struct op_bytes of_others = { 0 }, *addresses = &of_others;
	bool is_kernels_alone = !attr->exclude_callchain_user;

	while (op_cursor_left(&chain)) {
		uint64_t word = op_cursor_u64(&chain);

		if (word < PERF_CONTEXT_MAX) {
			addresses->size += WORD;
			continue;
		}
		addresses = word == PERF_CONTEXT_KERNEL ? &sample->kernel_chain
			    : word == PERF_CONTEXT_USER ? &sample->user_chain
							: &of_others;
		*addresses = (struct op_bytes){ op_cursor_bytes(&chain, 0) };
		is_kernels_alone &= word == PERF_CONTEXT_KERNEL;
	}
	sample->has_user_state = !is_kernels_alone || !sample->kernel_chain.size;
}

static void skip_counters(struct op_cursor *in, uint64_t format)
{
	uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	uint64_t of_each = WORD + size_of_fields(format & ~(times | PERF_FORMAT_GROUP));
	uint64_t count = format & PERF_FORMAT_GROUP ? read_count(in) : 1;

	op_cursor_bytes(in, size_of_fields(times) + count * of_each);
}

static void skip_branches(struct op_cursor *in, uint64_t type)
{
	uint64_t of_each = BRANCH_SIZE + size_of_fields(type & BRANCHES_HAVE_COUNTERS);

	op_cursor_bytes(in, read_count(in) * of_each +
				    size_of_fields(type & PERF_SAMPLE_BRANCH_HW_INDEX));
}

static void read_registers(struct op_cursor *in, uint16_t machine, uint64_t mask,
			   struct op_sample_record *sample)
{
	uint64_t abi = op_cursor_u64(in), by_perf_number[64];

	sample->has_user_state = abi != PERF_SAMPLE_REGS_ABI_NONE;
	if (!sample->has_user_state)
		return;
	for (uint64_t rest = mask; rest; rest &= rest - 1)
		by_perf_number[__builtin_ctzll(rest)] = op_cursor_u64(in);

	const struct op_arch *arch = op_arch_for(machine, abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8);
	if (!arch || (op_arch_perf_mask(arch) & ~mask))
		return;
	sample->arch = arch;
	sample->registers.known = op_register_bit(arch->register_count) - 1;
	for (unsigned reg = 0; reg < arch->register_count; reg++) {
		uint64_t value = by_perf_number[arch->perf_numbers[reg]];

		sample->registers.value[reg] = arch->word_size == 4 ? (uint32_t)value : value;
	}
}

/* The whole window is in the record, but only the size after it says how much was copied. */
static struct op_bytes read_stack(struct op_cursor *in)
{
	uint64_t window = op_cursor_u64(in);
	const uint8_t *bytes = op_cursor_bytes(in, window);
	uint64_t copied = window ? op_cursor_u64(in) : 0;

	return (struct op_bytes){ bytes, MIN(copied, window) };
}

static void read_task(struct op_cursor *in, struct op_record *record)
{
	record->pid = op_cursor_u32(in);
	record->tid = op_cursor_u32(in);
}

/* The fields that samples and trailers have in common. */
static void read_origin(struct op_cursor *in, uint64_t fields, struct op_record *record)
{
	if (fields & PERF_SAMPLE_TID)
		read_task(in, record);
	if (fields & PERF_SAMPLE_TIME)
		record->time = op_cursor_u64(in);
	op_cursor_bytes(in, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
						     PERF_SAMPLE_STREAM_ID)));
	record->cpu = OP_NONE;
	if (fields & PERF_SAMPLE_CPU) {
		record->cpu = op_cursor_u32(in);
		op_cursor_u32(in);
	}
}

/* All events of a recording have their id in the same place. A single one needs none. */
static bool find_event(const struct op_perf_layout *layout, struct op_cursor in,
		       struct op_sample_record *sample)
{
	uint64_t fields = layout->events.count ? layout->events.at->sample_type : 0;

	if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return layout->events.count == 1;
	sample->stream = word_at(in, fields & PERF_SAMPLE_IDENTIFIER
					     ? 0
					     : size_of_fields(fields & FIELDS_BEFORE_ID));
	const uint32_t *event = op_index_map_find(&layout->streams, sample->stream);
	if (event)
		sample->event = *event;
	return event;
}

/* A clock keeps to its frequency. For any other event with one, only the samples can be counted. */
static uint64_t period_of(const struct perf_event_attr *attr)
{
	bool is_clock =
		attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;

	if (!attr->freq)
		return attr->sample_period;
	return is_clock && attr->sample_freq ? OP_SECOND / attr->sample_freq : 1;
}

static void read_sample(const struct op_perf_layout *layout, struct op_cursor *in, uint16_t misc,
			struct op_record *record)
{
	struct op_sample_record *sample = &record->sample;

	if (!find_event(layout, *in, sample)) {
		in->failed = true;
		return;
	}
	const struct perf_event_attr *attr = &layout->events.at[sample->event];
	uint64_t fields = attr->sample_type;
	record->kind = OP_RECORD_SAMPLE;
	sample->in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
	sample->has_user_state = true;
	op_cursor_bytes(in, size_of_fields(fields & PERF_SAMPLE_IDENTIFIER));
	sample->ip.value = fields & PERF_SAMPLE_IP ? op_cursor_u64(in) : 0;
	read_origin(in, fields, record);
	sample->period = fields & PERF_SAMPLE_PERIOD ? op_cursor_u64(in) : period_of(attr);
	if (fields & PERF_SAMPLE_READ)
		skip_counters(in, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		read_chains(in, attr, sample);
	if (fields & PERF_SAMPLE_RAW)
		op_cursor_bytes(in, op_cursor_u32(in));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(in, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		read_registers(in, layout->machine, attr->sample_regs_user, sample);
	if (fields & PERF_SAMPLE_STACK_USER)
		sample->stack = read_stack(in);
}

static void read_mapped_file(struct op_cursor *in, uint16_t misc, struct op_map_record *map)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = op_cursor_u8(in);

		op_cursor_bytes(in, 3);
		const uint8_t *id = op_cursor_bytes(in, BUILD_ID_ROOM);
		map->build_id = op_build_id_from_bytes(id, id ? MIN(size, BUILD_ID_ROOM) : 0);
	} else {
		uint32_t device_major = op_cursor_u32(in), device_minor = op_cursor_u32(in);

		map->device = makedev(device_major, device_minor);
		map->inode = op_cursor_u64(in);
		map->generation = (uint32_t)op_cursor_u64(in);
	}
	map->is_writable = op_cursor_u32(in) & PROT_WRITE;
	op_cursor_u32(in); /* flags */
}

static void read_map(struct op_cursor *in, struct perf_event_header header,
		     struct op_record *record)
{
	struct op_map_record *map = &record->map;

	record->kind = OP_RECORD_MAP;
	read_task(in, record);
	map->addresses.start = op_cursor_u64(in);
	map->addresses.end = map->addresses.start + op_cursor_u64(in);
	map->file_offset = op_cursor_u64(in);
	if (header.type == PERF_RECORD_MMAP2)
		read_mapped_file(in, header.misc, map);
	record->text = op_cursor_string(in);
	/* perf gives the kernel no size where it may not see its addresses. */
	in->failed |= map->addresses.end <= map->addresses.start && record->pid != OP_KERNEL_PID;
}

static void read_fork_or_exit(struct op_cursor *in, struct op_record *record)
{
	record->pid = op_cursor_u32(in);
	record->parent.pid = op_cursor_u32(in);
	record->tid = op_cursor_u32(in);
	record->parent.tid = op_cursor_u32(in);
}

static void read_body(struct op_cursor *in, struct perf_event_header header,
		      struct op_record *record)
{
	uint32_t type = header.type;

	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		read_map(in, header, record);
		break;
	case PERF_RECORD_COMM:
		record->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? OP_RECORD_EXEC
									: OP_RECORD_RENAME;
		read_task(in, record);
		record->text = op_cursor_string(in);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = type == PERF_RECORD_FORK ? OP_RECORD_FORK : OP_RECORD_EXIT;
		read_fork_or_exit(in, record);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		record->kind = OP_RECORD_LOST;
		if (type == PERF_RECORD_LOST)
			op_cursor_u64(in); /* the stream that wrote this, not the one that lost */
		record->lost = op_cursor_u64(in);
		break;
	case PERF_RECORD_THROTTLE:
		record->kind = OP_RECORD_THROTTLE;
		break;
	default:
		break;
	}
}

/* With an identifier, the last word says whose record it is. perf's own have the first's form. */
static uint64_t trailer_fields(const struct op_perf_layout *layout, struct op_cursor body)
{
	const struct perf_event_attr *event = layout->events.at;

	if (!event || !event->sample_id_all)
		return 0;
	if (event->sample_type & PERF_SAMPLE_IDENTIFIER) {
		const uint32_t *index = op_index_map_find(
			&layout->streams, word_at(body, (uint64_t)op_cursor_left(&body) - WORD));

		event += index ? *index : 0;
	}
	return event->sample_type & TRAILER_FIELDS;
}

void op_perf_record_take_trailer(const struct op_perf_layout *layout, struct op_cursor *body,
				 struct op_record *record)
{
	struct op_cursor in = *body;
	uint64_t fields = trailer_fields(layout, in);

	*body = op_cursor_slice(&in, (uint64_t)op_cursor_left(&in) - size_of_fields(fields));
	read_origin(&in, fields, record);
}

struct op_error *op_perf_record_decode(const struct op_perf_layout *layout, struct op_bytes bytes,
				       struct op_record *record)
{
	struct op_cursor in = op_cursor_over(bytes.at, bytes.size, "a perf record");

	in.big_endian = OP_HOST_IS_BIG_ENDIAN;
	memset(record, 0, sizeof(*record));
	struct perf_event_header header = op_perf_record_header(&in);
	if (header.type == PERF_RECORD_SAMPLE) {
		read_sample(layout, &in, header.misc, record);
	} else {
		op_perf_record_take_trailer(layout, &in, record);
		read_body(&in, header, record);
	}
	return op_cursor_check(&in);
}
