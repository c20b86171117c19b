/*
 * A look at unwind entries before libdw runs them. It keeps a table as long as the highest register
 * number, and copies it at each DW_CFA_remember_state, so five damaged bytes can take gigabytes.
 */
#ifndef OP_IMAGE_FRAME_CHECK_H
#define OP_IMAGE_FRAME_CHECK_H

#include "libop/base/address.h"
#include "libop/image/frame_section.h"

struct op_checked_cie {
	Dwarf_Off offset;
	size_t data_size; /* of each entry's augmentation, unless the entry states it */
	uint8_t encoding;
	bool has_sized_data, is_safe;
};

/* Set `section`, and zero the rest. */
struct op_frame_check {
	struct op_frame_section section;
	uint64_t address; /* of the section */

	/* With the table of .eh_frame_hdr, only the entry that libdw will find is looked at. */
	struct op_cursor table;
	uint64_t table_base;
	bool has_table;
	bool has_seen_all, is_all_safe;
	struct op_checked_cie cie; /* the last one */
};

/* For the .eh_frame that libdw takes: the section, or else what the program headers point to. */
struct op_frame_check op_frame_check_eh_frame(Elf *elf);

/* Whether libdw may be asked about `address`. */
bool op_frame_check_allows(struct op_frame_check *check, struct op_image_addr address);

#endif
