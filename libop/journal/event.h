// SPDX-License-Identifier: MIT
/* What a runtime says of its generated code, whichever way it says it. */
#ifndef OP_JOURNAL_EVENT_H
#define OP_JOURNAL_EVENT_H

#include <stdbool.h>
#include <stdint.h>

/* Journals store the values of these enums. */

enum op_code_kind {
	OP_CODE_LOAD = 1, /* with a live `id`, one more range of that method */
	OP_CODE_INLINE,	  /* a range of the method or inlined call whose id is `other` */
	OP_CODE_LINES,	  /* rows for the method that holds `address` */
	OP_CODE_UPDATE,	  /* the code in the range has changed */
	OP_CODE_UNLOAD,	  /* by `id`, or else by the range */
	OP_CODE_MOVE,	  /* from the address `other` */
	OP_CODE_REFUSED,  /* the agent turned a call down, and `text` says why */
	/* The file `text`, whose inode is `id`, lies from `address` to `other`. `size` is 0 for all
	 * of it, else the executable segment's number. */
	OP_CODE_MODULE,
	OP_CODE_MODULE_END,
	OP_CODE_OBJECT, /* `code` holds `other` placed sections, and then an ELF object */
	OP_CODE_KINDS_END,
};

enum op_code_flag {
	OP_CODE_LATE = 1, /* the code may have run before the event */
	OP_CODE_HOTSPOT_INTERPRETER = 2,
	OP_CODE_UNTIMED = 4,	   /* it happened at `time` or later, and before it was read */
	OP_CODE_PUSHES_RETURN = 8, /* it is jumped to, and first pushes its own return address */
	OP_CODE_OWN_NAME = 16,	   /* its id is that of a group, which is unloaded as one */
	OP_CODE_OTHER_FILE = 32,   /* the module is not what is in memory */
	OP_CODE_IN_ENGINE =
		64, /* the last string of `text` names the part of the runtime that made it */
};

/*
 * From `offset` on, the code at `depth` comes from this line, and nothing is inlined deeper until
 * another row says so. Depth 0 is the method itself. Rows are in order of offset.
 */
struct op_code_row {
	uint32_t offset, depth;
	uint32_t line;		 /* 0 if unknown */
	uint32_t file, function; /* offsets in the event's text */
};

struct op_code_event {
	uint16_t kind, flags;
	uint32_t size;
	uint64_t time, address;
	uint64_t id; /* 0 for none */
	uint64_t other;
	const char *text; /* strings that end with NUL; the first is the name */
	const struct op_code_row *rows;
	const uint8_t *code;	 /* `size` bytes, or NULL */
	const uint8_t *eh_frame; /* its first FDE starts at `address` */
	uint32_t text_size, row_count, eh_frame_size;
};

/* Loaders relocate code, so with the same build id a few of its bytes may differ from the file's.
 */
static inline bool op_code_is_alike(uint64_t compared, uint64_t different, bool has_same_build_id)
{
	return different <= (has_same_build_id ? compared / 10 : 0);
}

#endif
