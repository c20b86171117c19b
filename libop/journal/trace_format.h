// SPDX-License-Identifier: MIT
/*
 * A trace: the journal of a process's regions. It holds a header, a slot for each block, names,
 * and the blocks. A thread fills a block alone, and the recorder gives it back once it is read.
 */
#ifndef OP_JOURNAL_TRACE_FORMAT_H
#define OP_JOURNAL_TRACE_FORMAT_H

#include <stdint.h>

#include "libop/base/region_kind.h"

/* As OP_JOURNAL_BEACON. Each thread raises one more, at its lane times OP_TRACE_BLOCK_SIZE. */
#define OP_TRACE_BEACON "opsis-trace:"
/* What `record` wants of its command, as a number. */
#define OP_CAPTURE_VARIABLE "OPSIS_CAPTURE"

enum op_capture {
	OP_CAPTURE_ITT = 1,
	OP_CAPTURE_CALLS = 2,
	OP_CAPTURE_MARKS = 4,
};

enum op_step {
	OP_STEP_BEGIN, /* on the thread's own stack; `value` pairs it with its end */
	OP_STEP_END,
	OP_STEP_SHARED_BEGIN, /* any thread may end it */
	OP_STEP_SHARED_END,
	OP_STEP_SPAN_START, /* `value` is a time, and so is that of the next step */
	OP_STEP_SPAN_END,
	OP_STEP_INSTANT,
	OP_STEP_MARK,	   /* `kind` is an op_mark_kind */
	OP_STEP_MARK_NAME, /* of the region whose number is `value` */
	OP_STEP_THREAD_NAME,
	OP_STEP_PAUSE,		    /* or resume, with `value` 0 */
	OP_STEP_SHARED_FIRST_BEGIN, /* a shared begin that is ignored while `value` is open */
	OP_STEPS,
};

struct op_trace_entry {
	uint64_t time, value;
	uint32_t name; /* an offset among the names */
	uint16_t step, kind;
};

/* It has a cache line to itself. */
struct op_trace_slot {
	uint32_t is_taken;
	uint32_t count;	    /* of entries that are whole */
	uint32_t lane, tid; /* a lane is a thread's number, from 1 */
	uint64_t first;	    /* how many entries that lane had before */
	uint8_t padding[40];
};

enum {
	OP_TRACE_BLOCK_SIZE = 64 << 10,
	OP_TRACE_BLOCK_ENTRIES = OP_TRACE_BLOCK_SIZE / sizeof(struct op_trace_entry),
	OP_TRACE_BLOCKS = 4096,
	OP_MARK_REGIONS = 128,
	OP_TRACE_NAME_LIMIT = 1024,
	OP_TRACE_NAMES_SIZE = 2 << 20,
};

/* Its first three words are those of any journal. */
struct op_trace_header {
	uint64_t magic, token, pid;
	uint64_t read_at;	      /* set by the recorder, about once a second */
	uint32_t wanted;	      /* enum op_capture; the recorder may change it */
	uint32_t blocks;	      /* that the file has */
	_Alignas(8) uint64_t dropped; /* entries that found no room */
	uint64_t dropped_at;	      /* the time of the last of those */
};

struct op_trace_front {
	struct op_trace_header header;
	uint8_t padding[OP_TRACE_BLOCK_SIZE - sizeof(struct op_trace_header)];
	struct op_trace_slot slots[OP_TRACE_BLOCKS];
	char names[OP_TRACE_NAMES_SIZE]; /* each ends with a NUL; the first is empty */
};

#endif
