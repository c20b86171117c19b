#include "daemon/live/markers/hits.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "libop/base/clock.h"

enum {
	LARGEST_RING = 1 << 20,
	SMALLEST_WANTED_RING = 128 << 10,
	/* Half of what a user may usually lock; the samples need the rest. */
	ALL_RINGS_LIMIT = 4 << 20,
	/* With less room than this, a hit and the kernel's note of a loss may not have fitted. */
	LEAST_ROOM = 128,
};

struct op_error *op_mark_hits_open(struct op_mark_hits *hits, int *farewells)
{
	struct op_cpus cpus = { 0 };
	size_t wanted = LARGEST_RING;
	int ends[2];

	*hits = (struct op_mark_hits){ .counts_losses = op_breakpoint_counts_losses(),
				       .farewells = -1,
				       .since = UINT64_MAX,
				       .until = UINT64_MAX };
	if (pipe2(ends, O_CLOEXEC))
		return op_error_errno("cannot make a pipe");
	hits->farewells = ends[0];
	*farewells = ends[1];

	struct op_error *error = op_cpus_read("/sys", &cpus);
	while (wanted > SMALLEST_WANTED_RING && wanted * cpus.all.count > ALL_RINGS_LIMIT)
		wanted /= 2;
	if (!error)
		error = op_rings_open(&hits->rings, &cpus, wanted);
	op_vec_free(&cpus.all);
	return error;
}

void op_mark_hits_close(struct op_mark_hits *hits)
{
	op_rings_close(&hits->rings);
	op_close(&hits->farewells);
	op_index_map_free(&hits->markers);
	op_vec_free(&hits->batch);
}

/* If the ring was full, lower `full_since` to the time of its last hit. */
static struct op_error *read_ring(struct op_mark_hits *hits, const struct op_ring *ring,
				  uint64_t *full_since)
{
	__u64 *shared_head = &ring->control->data_head, *shared_tail = &ring->control->data_tail;
	uint64_t head = __atomic_load_n(shared_head, __ATOMIC_ACQUIRE), start = *shared_tail;
	uint64_t last_time = hits->blind.end;

	for (uint64_t tail = start; tail < head;) {
		struct op_bytes record = op_rings_record_at(&hits->rings, ring, tail);
		struct op_mark_hit hit;

		tail += record.size;
		if (!op_breakpoint_decode(record, &hit))
			continue;
		last_time = hit.time;
		if (hit.time >= hits->since && hit.time <= hits->until)
			OP_TRY(op_vec_push(&hits->batch, hit));
	}
	__atomic_store_n(shared_tail, head, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(shared_head, __ATOMIC_SEQ_CST) - start > hits->rings.size - LEAST_ROOM)
		*full_since = MIN(*full_since, last_time);
	return NULL;
}

static struct op_error *push(struct op_queue *queue, uint64_t thread, uint64_t time,
			     enum op_mark_kind kind, uint64_t value)
{
	return op_queue_push(queue, &(struct op_record){ .kind = OP_RECORD_MARK,
							 .pid = (uint32_t)(thread >> 32),
							 .tid = (uint32_t)thread,
							 .time = time,
							 .mark = { kind, value } });
}

/* While one CPU's ring is full, a thread's marks on the others could pair up wrongly. */
static struct op_error *push_batch(struct op_mark_hits *hits, struct op_range also_blind,
				   struct op_queue *queue)
{
	op_vec_each(hit, &hits->batch) {
		uint64_t thread = op_pair(hit->pid, hit->tid);
		uint32_t *unused;

		if ((hit->time > hits->blind.start && hit->time <= hits->blind.end) ||
		    (hit->time > also_blind.start && hit->time <= also_blind.end)) {
			OP_TRY(push(queue, thread, hit->time, OP_MARK_LOST, 1));
			continue;
		}
		OP_TRY(op_index_map_slot(&hits->markers, thread, 0, &unused));
		OP_TRY(push(queue, thread, hit->time, OP_MARK_INDEX, hit->index));
	}
	hits->batch.count = 0;
	return NULL;
}

static struct op_error *take_farewells(struct op_mark_hits *hits, size_t count,
				       struct op_queue *queue)
{
	struct op_farewell farewell;

	while (count-- && read(hits->farewells, &farewell, sizeof(farewell)) == sizeof(farewell)) {
		uint64_t thread = op_pair(farewell.pid, farewell.tid);

		op_index_map_remove(&hits->markers, thread);
		if (farewell.lost)
			OP_TRY(push(queue, thread, farewell.time, OP_MARK_LOST, farewell.lost));
	}
	return NULL;
}

struct op_error *op_mark_hits_drain(struct op_mark_hits *hits, struct op_queue *queue)
{
	struct op_range full = { UINT64_MAX };
	int waiting = 0;

	/* Only of threads whose last hits are in the rings already. */
	ioctl(hits->farewells, FIONREAD, &waiting);
	op_vec_each(ring, &hits->rings.all)
		OP_TRY(read_ring(hits, ring, &full.start));
	full.end = op_now();
	OP_TRY(push_batch(hits, full, queue));
	if (full.start != UINT64_MAX) {
		hits->blind = full;
		/* The kernel does not say whose marks it dropped until their farewells. */
		op_map_each(at, &hits->markers)
			OP_TRY(push(queue, op_map_key(&hits->markers, at), full.start, OP_MARK_LOST,
				    !hits->counts_losses));
	}
	return take_farewells(hits, (size_t)waiting / sizeof(struct op_farewell), queue);
}
