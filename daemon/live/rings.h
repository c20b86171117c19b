/* The buffers that the kernel writes records into: one for each CPU, shared by all its events. */
#ifndef OP_LIVE_RINGS_H
#define OP_LIVE_RINGS_H

#include "daemon/live/cpus.h"
#include "daemon/pipeline/perf_record.h"
#include "daemon/pipeline/queue.h"

struct op_ring {
	/* A dummy event on the recorder owns the ring, since any other could end before we do. */
	int fd;
	uint32_t cpu;
	struct perf_event_mmap_page *control;
	const uint8_t *data;
};

struct op_rings {
	OP_VEC(struct op_ring) all; /* in the order of the CPUs */
	size_t size;		    /* of each one's data; a power of two */
	uint8_t *joined;	    /* room for a record that wraps */
};

/* Map rings of `wanted` bytes, or the largest that may be locked. Close them even on failure. */
OP_MUST_CHECK struct op_error *op_rings_open(struct op_rings *rings, const struct op_cpus *cpus,
					     size_t wanted);
void op_rings_close(struct op_rings *rings);

/* The record that starts at `position`. It lasts until the next call. */
struct op_bytes op_rings_record_at(const struct op_rings *rings, const struct op_ring *ring,
				   uint64_t position);

/* Move every record to `queue`, with OP_RECORD_GAP around any time when a ring was full. */
OP_MUST_CHECK struct op_error *
op_rings_drain(struct op_rings *rings, const struct op_perf_layout *layout, struct op_queue *queue);

#endif
