/* Hardware breakpoints as perf events. They change no code, and end with their descriptors. */
#ifndef OP_MARKERS_BREAKPOINT_H
#define OP_MARKERS_BREAKPOINT_H

#include <signal.h>

#include "daemon/live/rings.h"

/* The jump into a mark table, in a process. */
struct op_mark_jump {
	struct op_runtime_addr address;
	uint8_t target_register; /* as x86 encodes it */
	bool is_old;		 /* its table has 16 slots, and a short signature */
};

static inline bool op_mark_jump_equal(const struct op_mark_jump *a, const struct op_mark_jump *b)
{
	return a->address.value == b->address.value && a->target_register == b->target_register &&
	       a->is_old == b->is_old;
}

struct op_mark_hit {
	uint32_t pid, tid;
	uint64_t time;
	uint8_t index;
};

/* Why this process can set none, or NULL. */
OP_MUST_CHECK struct op_error *op_breakpoint_check(void);

/* Whether op_breakpoint_lost() works. It needs Linux 6.0. */
bool op_breakpoint_counts_losses(void);

/* Write each time that `tid` takes `jump` on the ring's CPU to `ring`. A descriptor, or -1. */
int op_breakpoint_open_mark(uint32_t tid, const struct op_mark_jump *jump,
			    const struct op_ring *ring, bool counts_losses);

/* How many hits of such a breakpoint found the ring full. */
uint64_t op_breakpoint_lost(int fd);

/* False if `record`, with its header, is not a hit. */
bool op_breakpoint_decode(struct op_bytes record, struct op_mark_hit *hit);

/* Send SIGSTOP to `tid` at `address`, for its tracer to swallow. A descriptor, or -1. */
int op_breakpoint_open_stop(uint32_t tid, struct op_runtime_addr address);
bool op_breakpoint_sent(const siginfo_t *signal);

#endif
