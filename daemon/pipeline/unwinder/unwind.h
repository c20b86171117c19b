/* From a sample's registers and stack bytes to its frames. */
#ifndef OP_UNWINDER_UNWIND_H
#define OP_UNWINDER_UNWIND_H

#include "daemon/pipeline/generated/process_code.h"
#include "daemon/pipeline/site.h"
#include "daemon/pipeline/unwinder/stack_memory.h"

enum {
	OP_STACK_DEPTH_LIMIT = 100000
};

struct op_unwound {
	OP_VEC(struct op_site *) sites;	 /* the leaf first; never empty */
	OP_VEC(uint64_t) stack_pointers; /* of each site after the kernel's */
	enum op_ending ending;
	bool outgrew_window;
	/* Unless NULL, the frames are in doubt: unwind again once its symbols have been read. */
	struct op_module *wants_symbols;

	size_t kernel_sites; /* and an enclave's */

	/* For OP_END_INFERRED: */
	size_t sure_sites;   /* those that came from the sample itself */
	bool anchor_changed; /* then the other sites only show that the anchor can have this chain
			      */
	bool found_blocked;
	uint64_t anchor;
	bool anchor_is_weak; /* it has fewer frames than it should */
};

/* Set `modules` and `kernel_space`, and zero the rest. */
struct op_unwinder {
	struct op_modules *modules;
	const struct op_space *kernel_space;
	bool leaf_only;
	struct op_stack_memory memory;
	struct op_unwound result;
};

void op_unwinder_free(struct op_unwinder *unwinder);

/*
 * Fill `unwinder->result`: kernel frames, then user frames. `code` may be NULL. `in_exec` says that
 * the user registers of a kernel sample may still be those of the program that `space` has
 * replaced.
 */
OP_MUST_CHECK struct op_error *op_unwind(struct op_unwinder *unwinder,
					 const struct op_record *sample,
					 const struct op_space *space, struct op_process_code *code,
					 bool in_exec);

#endif
