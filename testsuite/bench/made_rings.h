/* Rings in ordinary memory, which a benchmark fills in the kernel's place. */
#ifndef OP_BENCH_MADE_RINGS_H
#define OP_BENCH_MADE_RINGS_H

#include <sys/param.h>

#include "daemon/live/rings.h"
#include "testsuite/unit/support.h"

/* They last until the program ends. */
static inline struct op_rings made_rings(uint32_t cpus, size_t size)
{
	static uint8_t joined[UINT16_MAX];
	struct op_rings rings = { .size = size, .joined = joined };

	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct perf_event_mmap_page *control = calloc(1, sizeof(*control) + size);

		assert_ok(op_vec_push(&rings.all, (struct op_ring){ -1, cpu, control,
								    (uint8_t *)(control + 1) }));
	}
	return rings;
}

static inline void made_ring_write(const struct op_rings *rings, uint32_t cpu,
				   struct op_bytes bytes)
{
	const struct op_ring *ring = &rings->all.at[cpu];
	size_t start = ring->control->data_head % rings->size;
	size_t before_end = MIN(bytes.size, rings->size - start);

	memcpy((uint8_t *)ring->data + start, bytes.at, before_end);
	memcpy((uint8_t *)ring->data, (const uint8_t *)bytes.at + before_end,
	       bytes.size - before_end);
	ring->control->data_head += bytes.size;
}

#endif
