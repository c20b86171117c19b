/* Applying one rule: from a frame's registers to its caller's. */
#ifndef OP_UNWINDER_STEP_H
#define OP_UNWINDER_STEP_H

#include "daemon/pipeline/unwinder/stack_memory.h"

struct op_frame_state {
	struct op_registers registers;
	bool interrupted; /* the pc is the next instruction to run, not a return address */
};

/* False, with `state` unchanged, if a register or memory that the rule needs is not known. */
bool op_step(const struct op_arch *arch, const struct op_rule *rule, struct op_stack_memory *memory,
	     struct op_frame_state *state);

#endif
