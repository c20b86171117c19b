/* The state of one walk up a user stack. Private to the unwinder. */
#ifndef OP_UNWINDER_WALK_H
#define OP_UNWINDER_WALK_H

#include "daemon/pipeline/generated/process_code.h"
#include "daemon/pipeline/parking.h"
#include "daemon/pipeline/site.h"
#include "daemon/pipeline/unwinder/step.h"

struct op_walk {
	const struct op_arch *arch;
	struct op_modules *modules;
	const struct op_space *space;
	struct op_process_code *code; /* may be NULL */
	uint64_t time;
	uint32_t tid;
	struct op_stack_memory *memory;
	struct op_frame_state state;
	const struct op_mapping *last_mapping;
	struct op_module *wants_symbols; /* see struct op_unwound */
	struct op_site *likely;		 /* what the next site may well be, or NULL */
};

/* The one place where a return address is stepped back, into the call that it follows. */
static inline struct op_runtime_addr op_code_address(uint64_t pc, bool interrupted)
{
	return (struct op_runtime_addr){ pc - !interrupted };
}

/* `*site` is NULL if no code is mapped at `address`. */
static inline OP_MUST_CHECK struct op_error *
op_walk_site(struct op_walk *walk, struct op_runtime_addr address, struct op_site **site)
{
	const struct op_mapping *mapping = walk->last_mapping;

	if (!mapping || address.value < mapping->addresses.start ||
	    address.value >= mapping->addresses.end)
		mapping = walk->last_mapping = op_space_find(walk->space, address, walk->time);
	*site = NULL;
	if (!mapping)
		return NULL;
	OP_TRY(op_modules_hit(walk->modules, mapping, walk->tid, walk->time));
	if (op_process_code_may_be_in(walk->code, mapping))
		OP_TRY(op_process_code_site(walk->code, mapping, address, walk->time, walk->tid,
					    site));
	if (*site)
		return NULL;

	struct op_file_offset offset = op_mapping_offset(mapping, address);
	*site = walk->likely;
	if (*site && (*site)->offset.value == offset.value && (*site)->module == mapping->module)
		return NULL;
	return op_site_get(walk->modules, mapping->module, offset, walk->arch, site);
}

#endif
