#include "daemon/pipeline/perf_record.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "libop/base/cursor.h"

enum {
	TRAILER_SIZE = 32, /* pid and tid, time, cpu, identifier */
	BUILD_ID_ROOM = 20,
};

void op_perf_layout_free(struct op_perf_layout *layout)
{
	op_vec_free(&layout->events);
	op_index_map_free(&layout->streams);
}

/* Markers say whose addresses follow. Keep those after the kernel's. */
static struct op_bytes read_kernel_chain(struct op_cursor *in)
{
	uint64_t count = op_cursor_u64(in);
	struct op_cursor chain = op_cursor_slice(in, MIN(count, UINT32_MAX) * sizeof(uint64_t));
	struct op_bytes addresses = { 0 };

	if (op_cursor_u64(&chain) != PERF_CONTEXT_KERNEL)
		return addresses;
	addresses.at = op_cursor_bytes(&chain, 0);
	while (op_cursor_left(&chain) && op_cursor_u64(&chain) < PERF_CONTEXT_MAX)
		addresses.size += sizeof(uint64_t);
	return addresses;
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

static void read_task_time_cpu(struct op_cursor *in, struct op_record *record)
{
	read_task(in, record);
	record->time = op_cursor_u64(in);
	record->cpu = op_cursor_u32(in);
	op_cursor_u32(in);
}

static void read_sample(const struct op_perf_layout *layout, struct op_cursor *in, uint16_t misc,
			struct op_record *record)
{
	struct op_sample_record *sample = &record->sample;

	sample->stream = op_cursor_u64(in);
	const uint32_t *event = op_index_map_find(&layout->streams, sample->stream);
	if (!event) {
		in->failed = true;
		return;
	}
	const struct perf_event_attr *attr = &layout->events.at[*event];
	record->kind = OP_RECORD_SAMPLE;
	sample->event = *event;
	sample->in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
	sample->ip.value = op_cursor_u64(in);
	read_task_time_cpu(in, record);
	sample->period =
		attr->sample_type & PERF_SAMPLE_PERIOD ? op_cursor_u64(in) : attr->sample_period;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		sample->kernel_chain = read_kernel_chain(in);
	sample->has_user_state = true;
	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		read_registers(in, layout->machine, attr->sample_regs_user, sample);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		sample->stack = read_stack(in);
}

static void read_map(struct op_cursor *in, uint16_t misc, struct op_record *record)
{
	struct op_map_record *map = &record->map;

	record->kind = OP_RECORD_MAP;
	read_task(in, record);
	map->addresses.start = op_cursor_u64(in);
	map->addresses.end = map->addresses.start + op_cursor_u64(in);
	map->file_offset = op_cursor_u64(in);
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = op_cursor_u8(in);

		op_cursor_bytes(in, 3);
		const uint8_t *id = op_cursor_bytes(in, BUILD_ID_ROOM);
		map->build_id = op_build_id_from_bytes(id, id ? MIN(size, BUILD_ID_ROOM) : 0);
	} else {
		uint32_t device_major = op_cursor_u32(in), device_minor = op_cursor_u32(in);

		map->device = makedev(device_major, device_minor);
		map->inode = op_cursor_u64(in);
		op_cursor_u64(in); /* the inode's generation */
	}
	map->is_writable = op_cursor_u32(in) & PROT_WRITE;
	op_cursor_u32(in); /* flags */
	record->text = op_cursor_string(in);
	in->failed |= map->addresses.end <= map->addresses.start;
}

static void read_fork_or_exit(struct op_cursor *in, struct op_record *record)
{
	record->pid = op_cursor_u32(in);
	record->parent.pid = op_cursor_u32(in);
	record->tid = op_cursor_u32(in);
	record->parent.tid = op_cursor_u32(in);
}

static void read_body(struct op_cursor *in, uint32_t type, uint16_t misc, struct op_record *record)
{
	switch (type) {
	case PERF_RECORD_MMAP2:
		read_map(in, misc, record);
		break;
	case PERF_RECORD_COMM:
		record->kind =
			misc & PERF_RECORD_MISC_COMM_EXEC ? OP_RECORD_EXEC : OP_RECORD_RENAME;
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

struct op_error *op_perf_record_decode(const struct op_perf_layout *layout, struct op_bytes bytes,
				       struct op_record *record)
{
	struct op_cursor in = op_cursor_over(bytes.at, bytes.size, "a perf record");

	in.big_endian = OP_HOST_IS_BIG_ENDIAN;
	memset(record, 0, sizeof(*record));
	uint32_t type = op_cursor_u32(&in);
	uint16_t misc = op_cursor_u16(&in);
	op_cursor_u16(&in); /* the size */
	if (type == PERF_RECORD_SAMPLE) {
		read_sample(layout, &in, misc, record);
		return op_cursor_check(&in);
	}

	struct op_cursor body = op_cursor_slice(&in, (uint64_t)op_cursor_left(&in) - TRAILER_SIZE);
	read_task_time_cpu(&in, record);
	read_body(&body, type, misc, record);
	return op_cursor_check(&body);
}
