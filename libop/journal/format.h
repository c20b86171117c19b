// SPDX-License-Identifier: MIT
/* A journal's bytes, the same for 32-bit and 64-bit writers. doc/jit-internals.md explains them. */
#ifndef OP_JOURNAL_FORMAT_H
#define OP_JOURNAL_FORMAT_H

#include "libop/journal/event.h"

#define OP_JOURNAL_MAGIC UINT64_C(0x316c6e726a73706f) /* "opsjrnl1" */
/* A writer maps an empty memfd, named this and the journal's path, as code: the kernel tells us. */
#define OP_JOURNAL_BEACON "opsis-journal:"
/* A journal's name is this, the writer's pid, a dash, and its token as 16 hexadecimal digits. */
#define OP_JOURNAL_PREFIX "journal-"

enum {
	OP_JOURNAL_FIRST_RECORD = 64,
	OP_JOURNAL_ALIGNMENT = 8,
	OP_JOURNAL_RECORD_LIMIT = 32 << 20,
	OP_JOURNAL_CAP = 512 << 20, /* on the bytes that no recorder has freed */
};

/* Atomic accesses need more alignment than i386 gives. */
struct op_journal_header {
	uint64_t magic, token, pid;
	_Alignas(8) uint64_t end; /* of the last whole record */
	uint64_t dropped;	  /* records that found no room */
	uint64_t freed;		  /* set by a recorder: the records before this are gone */
};

/* Its rows, text and code follow, then padding. */
struct op_journal_record {
	uint64_t checksum; /* XXH3 of all that follows it */
	uint32_t record_size, size;
	uint64_t time, address, id, other;
	uint32_t row_count, text_size;
	uint16_t kind, flags;
	uint32_t code_size; /* `size`, or 0 */
};

struct op_placed_section {
	uint64_t address, size, file_offset;
	char name[40];
};

static inline uint64_t op_journal_record_size(const struct op_journal_record *record)
{
	uint64_t size = sizeof(*record) + (uint64_t)record->row_count * sizeof(struct op_code_row) +
			record->text_size + record->code_size;

	return (size + OP_JOURNAL_ALIGNMENT - 1) / OP_JOURNAL_ALIGNMENT * OP_JOURNAL_ALIGNMENT;
}

#endif
