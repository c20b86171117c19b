#include "daemon/pipeline/regions/trace_reader.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"

#define AT(member) offsetof(struct op_trace_front, member)

/* The file is not mapped, since its owner could cut it short. */
static void put(const struct op_trace_reader *reader, uint64_t offset, const void *bytes,
		size_t size)
{
	(void)!pwrite(reader->fd, bytes, size, (off_t)offset);
}

static struct op_trace_header header_of(const struct op_trace_reader *reader)
{
	struct op_trace_header header;

	return op_file_read_at(reader->fd, 0, &header, sizeof(header))
		       ? header
		       : (struct op_trace_header){ 0 };
}

bool op_trace_reader_begin(struct op_trace_reader *reader, bool is_new)
{
	struct op_trace_header header = header_of(reader);

	if (fcntl(reader->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }))
		return false;
	reader->dropped_before = is_new ? 0 : header.dropped;
	header.wanted |= OP_CAPTURE_ITT;
	put(reader, AT(header.wanted), &header.wanted, sizeof(header.wanted));
	return true;
}

void op_trace_reader_close(struct op_trace_reader *reader)
{
	put(reader, AT(header.wanted), &(uint32_t){ 0 }, sizeof(uint32_t));
	op_close(&reader->fd);
	op_vec_each(lane, &reader->lanes)
		op_vec_free(&lane->entries);
	op_vec_free(&reader->lanes);
	op_vec_free(&reader->waiting);
	op_vec_free(&reader->slots);
	op_index_map_free(&reader->lane_ids);
}

struct op_error *op_trace_reader_lane(struct op_trace_reader *reader, uint32_t number, uint32_t tid,
				      struct op_lane **lane)
{
	uint32_t *id;

	OP_TRY(op_index_map_slot(&reader->lane_ids, number, (uint32_t)reader->lanes.count, &id));
	if (*id == reader->lanes.count)
		OP_TRY(op_vec_push(&reader->lanes, (struct op_lane){ number, tid }));
	*lane = &reader->lanes.at[*id];
	return NULL;
}

/* The flag goes last, since the block may be taken again at once. */
static void give_back(struct op_trace_reader *reader, struct op_trace_slot *slot)
{
	uint64_t offset = AT(slots) + (uint64_t)(slot - reader->slots.at) * sizeof(*slot);

	*slot = (struct op_trace_slot){ 0 };
	put(reader, offset + sizeof(slot->is_taken), slot, sizeof(*slot) - sizeof(slot->is_taken));
	put(reader, offset, slot, 1);
}

static struct op_error *read_block(struct op_trace_reader *reader, struct op_trace_slot *slot)
{
	struct op_lane *lane;

	OP_TRY(op_trace_reader_lane(reader, slot->lane, slot->tid, &lane));
	/* An earlier recording may have had its start. */
	if (!OP_EXCHANGE(lane->has_begun, true))
		lane->next = slot->first;
	uint64_t known = lane->next - slot->first, count = MIN(slot->count, OP_TRACE_BLOCK_ENTRIES);
	if (known >= count)
		return NULL;

	op_vec_drop_front(&lane->entries, lane->taken);
	lane->taken = 0;
	OP_TRY(op_vec_reserve(&lane->entries, lane->entries.count + count - known));
	struct op_trace_entry *entry = lane->entries.at + lane->entries.count;
	if (!op_file_read_at(reader->fd,
			     sizeof(struct op_trace_front) +
				     (uint64_t)(slot - reader->slots.at) * OP_TRACE_BLOCK_SIZE +
				     known * sizeof(*entry),
			     entry, (count - known) * sizeof(*entry)))
		return NULL;
	/* A count that was read as it changed may reach into what the block held before. */
	for (; known < count && entry->time >= lane->last_time; known++, entry++) {
		lane->last_time = entry->time;
		if (!lane->entries.count++)
			OP_TRY(op_vec_push(&reader->waiting,
					   (struct op_range){ entry->time, lane->number }));
		lane->next++;
	}
	if (known == OP_TRACE_BLOCK_ENTRIES)
		give_back(reader, slot);
	return NULL;
}

struct op_error *op_trace_reader_read(struct op_trace_reader *reader, uint64_t now)
{
	struct op_trace_header header = header_of(reader);
	size_t count = MIN(header.blocks, OP_TRACE_BLOCKS);
	OP_AUTO_VEC OP_VEC(struct op_range) order = { 0 };

	reader->read_at = now;
	reader->dropped_at = header.dropped_at;
	reader->dropped = MAX(reader->dropped, header.dropped - reader->dropped_before);
	if (now - reader->told_at > OP_SECOND / 2) {
		reader->told_at = now;
		put(reader, AT(header.read_at), &now, sizeof(now));
	}
	OP_TRY(op_vec_reserve(&reader->slots, count));
	reader->slots.count = op_file_read_at(reader->fd, AT(slots), reader->slots.at,
					      count * sizeof(*reader->slots.at))
				      ? count
				      : 0;
	op_vec_each(slot, &reader->slots) {
		if (slot->is_taken && slot->count && slot->lane)
			OP_TRY(op_vec_push(
				&order, (struct op_range){ slot->first,
							   (uint64_t)(slot - reader->slots.at) }));
	}
	OP_TRY(op_ranges_sort(&order));
	op_vec_each(each, &order)
		OP_TRY(read_block(reader, &reader->slots.at[each->end]));
	return NULL;
}

void op_trace_reader_end_thread(struct op_trace_reader *reader, uint32_t tid)
{
	for (size_t i = reader->lanes.count; i--;) {
		struct op_lane *lane = &reader->lanes.at[i];

		/* With entries left, it belongs to a later thread that has the same id. */
		if (lane->tid != tid || lane->taken < lane->entries.count)
			continue;
		op_vec_each(slot, &reader->slots) {
			if (slot->is_taken && slot->lane == lane->number)
				give_back(reader, slot);
		}
		op_vec_free(&lane->entries);
		*op_index_map_find(&reader->lane_ids, op_vec_last(&reader->lanes)->number) =
			(uint32_t)i;
		op_index_map_remove(&reader->lane_ids, lane->number);
		*lane = reader->lanes.at[--reader->lanes.count];
	}
}

bool op_trace_reader_is_over(const struct op_trace_reader *reader)
{
	return !flock(reader->fd, LOCK_EX | LOCK_NB) && !flock(reader->fd, LOCK_UN);
}

void op_trace_reader_name(const struct op_trace_reader *reader, uint32_t name,
			  char text[OP_TRACE_NAME_LIMIT])
{
	ssize_t size = name < OP_TRACE_NAMES_SIZE ? pread(reader->fd, text, OP_TRACE_NAME_LIMIT - 1,
							  (off_t)(AT(names) + name))
						  : 0;

	text[MAX(size, 0)] = '\0';
}
