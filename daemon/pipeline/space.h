/* The executable mappings of one process, as of the record being handled. A zeroed one is empty. */
#ifndef OP_PIPELINE_SPACE_H
#define OP_PIPELINE_SPACE_H

#include "libop/base/address.h"
#include "libop/base/vec.h"

/* What a mapping may hold, beside its module's own code. */
enum op_holding {
	OP_HOLDS_NOTHING_ELSE,
	OP_HOLDS_CODE_OF_FILES,
	OP_HOLDS_ANY_IMAGE,
};

struct op_mapping {
	struct op_range addresses;
	uint64_t offset_less_address;
	uint64_t since;
	struct op_module *module;
	enum op_holding may_hold;
	bool is_writable;

	/* Of an overlay: */
	bool is_announced, is_remapped;
	uint64_t check_at; /* when it is next compared with the process's memory */
};

struct op_space {
	OP_VEC(struct op_mapping) mappings;
};

/* The kernel reports no unmapping, so a new mapping replaces whatever it overlaps. */
OP_MUST_CHECK struct op_error *op_space_map(struct op_space *space, struct op_mapping mapping);
OP_MUST_CHECK struct op_error *op_space_copy(struct op_space *to, const struct op_space *from);
void op_space_clear(struct op_space *space);

/* NULL if nothing is mapped there, or if what is there now came after `time`. */
const struct op_mapping *op_space_find(const struct op_space *space, struct op_runtime_addr address,
				       uint64_t time);

static inline struct op_file_offset op_mapping_offset(const struct op_mapping *mapping,
						      struct op_runtime_addr address)
{
	return (struct op_file_offset){ address.value + mapping->offset_less_address };
}

#endif
