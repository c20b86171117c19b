/* DWARF 4 for generated methods: a unit for each, so that more can be appended. Little-endian. */
#ifndef OP_CONVERT_DWARF_WRITER_H
#define OP_CONVERT_DWARF_WRITER_H

#include "libop/base/address.h"
#include "libop/base/buffer.h"
#include "libop/base/pool.h"
#include "libop/journal/event.h"

/* Set `word_size`, and zero the rest. */
struct op_dwarf_writer {
	uint8_t word_size;
	struct op_buffer abbrev, aranges, info, line, str;
	struct op_pool strings;
	struct op_index_map string_offsets;
};

/* Add the lines and inlined calls of `method`, whose code is at `start`. */
OP_MUST_CHECK struct op_error *op_dwarf_add_method(struct op_dwarf_writer *dwarf,
						   const struct op_code_event *method,
						   struct op_image_addr start);
void op_dwarf_writer_free(struct op_dwarf_writer *dwarf);

#endif
