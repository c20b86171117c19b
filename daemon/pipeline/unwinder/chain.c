#include "daemon/pipeline/unwinder/chain.h"

#include "daemon/pipeline/functions.h"

/* A chain comes with no registers to tell a 32-bit process by. */
static const struct op_arch *arch_of(const struct op_space *space)
{
	const struct op_arch *arch = NULL;

	for (size_t i = 0; !arch && i < space->mappings.count; i++)
		arch = op_arch_of_machine(space->mappings.at[i].module->header.machine);
	return arch;
}

/* Go keeps frame pointers without saying so in its rules, so the rule alone cannot tell. */
static struct op_error *skips_caller(struct op_walk *walk, struct op_site *callee,
				     struct op_site *caller, bool *skips)
{
	const struct op_arch *arch = walk->arch;
	const struct op_rule *rule = callee->rule;
	int32_t frame_record = 2 * arch->word_size;

	*skips = false;
	if (!rule || rule->kind != OP_RULE_CALL || rule->cfa.base != arch->sp)
		return NULL;
	*skips = rule->cfa.offset < frame_record;
	if (*skips)
		return NULL;
	OP_TRY(op_site_read_code(walk->modules, caller, arch));
	if (!caller->code->target_has_rule)
		return NULL;
	*skips = caller->module != callee->module;
	return *skips ? NULL : op_site_calls_elsewhere(caller, callee, arch, skips);
}

/* `*believed` is false where the frame pointer held something else, and led anywhere. */
static struct op_error *check_caller(struct op_walk *walk, struct op_site *caller,
				     struct op_unwound *result, bool *believed)
{
	struct op_site *stand_in;
	bool skips;

	*believed = (caller->rule && caller->rule->kind == OP_RULE_SIGNAL) ||
		    op_site_call(caller, walk->arch) != OP_CALL_NONE;
	if (!*believed) {
		OP_TRY(op_site_read_code(walk->modules, caller, walk->arch));
		*believed = caller->code->ends_goroutines;
		return NULL;
	}
	OP_TRY(skips_caller(walk, *op_vec_last(&result->sites), caller, &skips));
	if (!skips)
		return NULL;
	OP_TRY(op_site_get(walk->modules, walk->modules->skipped, (struct op_file_offset){ 0 },
			   NULL, &stand_in));
	return op_vec_push(&result->sites, stand_in);
}

struct op_error *op_chain_follow(struct op_walk *walk, struct op_bytes chain,
				 struct op_unwound *result)
{
	walk->arch = arch_of(walk->space);
	result->ending = OP_END_NO_RULE;
	for (size_t at = 0; at < chain.size; at += sizeof(uint64_t)) {
		uint64_t pc = op_stack_word((const char *)chain.at + at, sizeof(pc));
		bool believed = true;
		struct op_site *site;

		OP_TRY(op_walk_site(walk, op_code_address(pc, !at), &site));
		if (site && at && walk->arch)
			OP_TRY(check_caller(walk, site, result, &believed));
		if (!site || !believed)
			break;
		OP_TRY(op_vec_push(&result->sites, site));
		if ((site->rule && site->rule->kind == OP_RULE_ROOT) ||
		    (at && site->code && site->code->ends_goroutines)) {
			result->ending = OP_END_WHOLE;
			break;
		}
	}
	return NULL;
}
