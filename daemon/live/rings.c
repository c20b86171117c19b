#include "daemon/live/rings.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "daemon/live/perf_open.h"
#include "libop/base/clock.h"

enum {
	SMALLEST_RING = 32 << 10,
	WAKE_AT_FRACTION = 4,
	LARGEST_RECORD = UINT16_MAX,
	LARGEST_MAP_RECORD = PATH_MAX + 256,
};

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static void unmap_all(struct op_rings *rings)
{
	op_vec_each(ring, &rings->all) {
		if (ring->control)
			munmap(ring->control, page_size() + rings->size);
		op_close(&ring->fd);
	}
	rings->all.count = 0;
}

static struct op_error *map_all(struct op_rings *rings, const struct op_cpus *cpus, bool *granted)
{
	struct perf_event_attr attr = op_perf_dummy();

	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(rings->size / WAKE_AT_FRACTION);
	OP_TRY(op_vec_reserve(&rings->all, cpus->all.count));
	op_vec_each(cpu, &cpus->all) {
		struct op_ring *ring = &rings->all.at[rings->all.count++];

		*ring = (struct op_ring){ op_perf_open(&attr, 0, (int)cpu->number, 0),
					  cpu->number };
		if (ring->fd < 0)
			return op_refusal_examine((struct op_refusal){ .cause = errno });
		void *pages = mmap(NULL, page_size() + rings->size, PROT_READ | PROT_WRITE,
				   MAP_SHARED, ring->fd, 0);
		if (pages == MAP_FAILED)
			return errno == EPERM || errno == ENOMEM
				       ? NULL
				       : op_error_errno("cannot map a sample buffer");
		ring->control = pages;
		ring->data = (const uint8_t *)pages + page_size();
	}
	*granted = true;
	return NULL;
}

/* The user's other recorders share the allowance, so only trying tells what is left of it. */
struct op_error *op_rings_open(struct op_rings *rings, const struct op_cpus *cpus, size_t wanted)
{
	OP_TRY_ALLOC(rings->joined = malloc(LARGEST_RECORD));
	for (rings->size = wanted; rings->size >= MAX(SMALLEST_RING, page_size());
	     rings->size /= 2) {
		bool granted = false;

		OP_TRY(map_all(rings, cpus, &granted));
		if (granted)
			return NULL;
		unmap_all(rings);
	}
	return op_error_remedy(
		op_error_new(OP_EREFUSED, "cannot lock memory for the sample buffers"),
		"end your other profilers, or raise 'ulimit -l' or kernel.perf_event_mlock_kb");
}

void op_rings_close(struct op_rings *rings)
{
	unmap_all(rings);
	op_vec_free(&rings->all);
	free(OP_TAKE(rings->joined));
}

struct op_bytes op_rings_record_at(const struct op_rings *rings, const struct op_ring *ring,
				   uint64_t position)
{
	size_t start = position & (rings->size - 1), before_end = rings->size - start;
	struct perf_event_header header;

	/* Records are aligned to 8 bytes, so a header never wraps. */
	memcpy(&header, ring->data + start, sizeof(header));
	if (header.size <= before_end)
		return (struct op_bytes){ ring->data + start, header.size };
	memcpy(rings->joined, ring->data + start, before_end);
	memcpy(rings->joined + before_end, ring->data, header.size - before_end);
	return (struct op_bytes){ rings->joined, header.size };
}

static struct op_error *push_gap(struct op_queue *queue, uint64_t time)
{
	return op_queue_push(queue, &(struct op_record){ .kind = OP_RECORD_GAP, .time = time });
}

static struct op_error *drain(const struct op_rings *rings, struct op_ring *ring,
			      const struct op_perf_layout *layout, struct op_queue *queue)
{
	__u64 *shared_head = &ring->control->data_head, *shared_tail = &ring->control->data_tail;
	uint64_t head = __atomic_load_n(shared_head, __ATOMIC_ACQUIRE), tail = *shared_tail;
	uint64_t last_time = 0;
	bool was_full = false;

	while (tail < head) {
		struct op_bytes bytes = op_rings_record_at(rings, ring, tail);
		struct op_record record;

		OP_TRY(op_perf_record_decode(layout, bytes, &record));
		if (record.kind != OP_RECORD_IGNORED)
			OP_TRY(op_queue_push(queue, &record));
		last_time = record.time;

		/*
		 * The kernel counts what it drops, but does not say what it was. If there was
		 * always room for a mapping's record, only samples were dropped.
		 */
		uint64_t newest = __atomic_load_n(shared_head, __ATOMIC_ACQUIRE);
		if (rings->size - (newest - tail) <= LARGEST_MAP_RECORD && !was_full) {
			was_full = true;
			head = newest;
		}
		tail += bytes.size;
		__atomic_store_n(shared_tail, tail, __ATOMIC_RELEASE);
	}
	if (!was_full)
		return NULL;
	OP_TRY(push_gap(queue, last_time));
	return push_gap(queue, op_now());
}

struct op_error *op_rings_drain(struct op_rings *rings, const struct op_perf_layout *layout,
				struct op_queue *queue)
{
	op_vec_each(ring, &rings->all)
		OP_TRY(drain(rings, ring, layout, queue));
	return NULL;
}
