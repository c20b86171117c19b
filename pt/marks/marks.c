// SPDX-License-Identifier: MIT
/* Each marker goes to the journal if opsis listens, and always to Processor Trace. */
#pragma GCC visibility push(default)
#include "pt/marks/ptmark.h"
#pragma GCC visibility pop

#include <errno.h>
#include <stdatomic.h>

#include "libop/journal/mark.h"
#include "pt/marks/branches.h"
#include "pt/marks/processor.h"

enum audience {
	NOT_ASKED,
	NOBODY,
	JOURNAL,
};

/* Asked at the first marker, which may precede any constructor. Racing threads agree. */
static _Atomic enum audience audience;

static __attribute__((noinline)) void ask(void)
{
	int saved = errno;

	audience = op_trace_wants_marks() ? JOURNAL : NOBODY;
	errno = saved;
}

static inline void tell(enum op_mark_kind kind, uint64_t value)
{
	if (__builtin_expect(atomic_load_explicit(&audience, memory_order_relaxed) == NOBODY, 1))
		return;
	if (audience == NOT_ASKED)
		ask();
	if (audience == JOURNAL)
		op_trace_mark(kind, value);
}

static inline void mark(uint8_t index)
{
	tell(OP_MARK_INDEX, index);
	op_branch_mark(index);
}

static void send_counter(uint64_t value)
{
	tell(OP_MARK_COUNTER, value);
	for (unsigned shift = 0; shift < 64; shift += 8)
		op_branch_byte((uint8_t)(value >> shift));
}

void __itt_pt_mark(unsigned char index)
{
	mark(index);
}

void __itt_mark_pt_region_begin(__itt_pt_region region)
{
	mark((uint8_t)(2 * region));
}

void __itt_mark_pt_region_end(__itt_pt_region region)
{
	mark((uint8_t)(2 * region + 1));
}

void __itt_pt_byte(unsigned char byte)
{
	tell(OP_MARK_BYTE, byte);
	op_branch_byte(byte);
}

void __itt_pt_event(int counter)
{
	send_counter(op_processor_counter((uint32_t)counter));
}

void __itt_pt_mark_event(unsigned char index)
{
	if (index & 1) {
		mark(index);
		send_counter(op_processor_cycles());
	} else {
		send_counter(op_processor_cycles());
		mark(index);
	}
}

int __itt_pt_mark_threshold(unsigned char index, unsigned long long *began, int threshold)
{
	uint64_t now = op_processor_cycles();

	mark(index);
	if (!(index & 1)) {
		*began = now;
		return 0;
	}
	if (threshold > 0 && now - *began < (uint64_t)threshold)
		return 0;
	tell(OP_MARK_SLOW, 0);
	op_branch_flush();
	return 1;
}

void __itt_pt_write(unsigned long long value)
{
	tell(OP_MARK_WRITE, value);
	if (op_processor_has_ptwrite())
		op_branch_write(value);
}

/* After the other destructors of its file. */
__attribute__((destructor(101))) static void end_trace(void)
{
	op_trace_close();
}
