#include "daemon/pipeline/unwinder/unwind.h"

#include <sys/param.h>

#include "daemon/pipeline/embedded/enclave.h"
#include "daemon/pipeline/functions.h"
#include "daemon/pipeline/unwinder/chain.h"
#include "daemon/pipeline/unwinder/guess.h"

void op_unwinder_free(struct op_unwinder *unwinder)
{
	op_stack_memory_free(&unwinder->memory);
	op_vec_free(&unwinder->result.sites);
	op_vec_free(&unwinder->result.stack_pointers);
}

/*
 * A signal handler or a coroutine "returns" to the first instruction of code that never called
 * it. Such a frame is named by that address, not by the one before.
 */
static struct op_error *correct_planted_return(struct op_walk *walk, struct op_site **site,
					       bool *is_root)
{
	uint64_t pc = walk->state.registers.value[walk->arch->pc];
	struct op_site *exact;

	if (op_module_is_generated((*site)->module))
		return NULL;
	*is_root = (*site)->code && (*site)->code->ends_goroutines;
	OP_TRY(op_walk_site(walk, op_code_address(pc, true), &exact));
	if (!exact || !exact->rule)
		return NULL;
	if (exact->rule->kind != OP_RULE_SIGNAL) {
		OP_TRY(op_site_read_code(walk->modules, exact, walk->arch));
		if (!exact->code->starts_coroutines)
			return NULL;
		*is_root = true;
	}
	*site = exact;
	return NULL;
}

/*
 * Rules that are wrong are those of hand-written leaf functions, so check the leaf's caller. To
 * check all would mean reading the code of every site.
 */
static bool is_no_return_address(const struct op_walk *walk, struct op_site *site, size_t depth)
{
	return (!site->rule || (depth == 1 && site->rule->kind == OP_RULE_CALL)) &&
	       op_site_call(site, walk->arch) == OP_CALL_NONE;
}

/*
 * Code that has frame pointers and no unwind tables, such as stripped Go, ends the chain with 0. So
 * may any function that leaves that register alone, but only a root has no way to return.
 */
static struct op_error *check_pointer_chain(struct op_walk *walk, struct op_site *site,
					    bool *is_root)
{
	struct op_epilogue epilogue;

	if (walk->state.registers.value[walk->arch->fp] || !site->module->cfi ||
	    !op_cfi_is_empty(site->module->cfi))
		return NULL;
	OP_TRY(op_site_read_code(walk->modules, site, walk->arch));
	OP_TRY(op_site_read_epilogue(site, false, walk->arch, &walk->modules->pool, &epilogue));
	*is_root = !epilogue.rule;
	return NULL;
}

static struct op_error *step_to_caller(struct op_walk *walk, struct op_site *site, bool *stepped,
				       bool *guessed)
{
	const struct op_arch *arch = walk->arch;
	struct op_registers *registers = &walk->state.registers;
	uint64_t sp = registers->value[arch->sp];
	bool may_stay = walk->state.interrupted;
	bool sp_known = registers->known & op_register_bit(arch->sp);

	*stepped = site->rule && op_step(arch, site->rule, walk->memory, &walk->state);
	*guessed = !*stepped && (!site->rule || !sp_known);
	if (*guessed)
		OP_TRY(op_guess_caller(walk, site, stepped));
	*stepped &= may_stay || registers->value[arch->sp] != sp;
	return NULL;
}

/* Go's rules do not mark it as a root. Only the code of a walk's last frame is read for this. */
static struct op_error *notice_goroutine_root(const struct op_walk *walk, struct op_unwound *result)
{
	if (result->ending != OP_END_NO_RULE || result->sites.count < result->kernel_sites + 2)
		return NULL;
	struct op_site *last = *op_vec_last(&result->sites);
	if (op_module_is_generated(last->module))
		return NULL;
	OP_TRY(op_site_read_code(walk->modules, last, walk->arch));
	if (last->code->ends_goroutines)
		result->ending = OP_END_WHOLE;
	return NULL;
}

static struct op_error *walk_frames(struct op_walk *walk, struct op_unwound *result)
{
	const uint64_t *pc = &walk->state.registers.value[walk->arch->pc];
	bool guessed = false, stepped = true;

	result->ending = OP_END_NO_RULE;
	for (size_t depth = 0; stepped; depth++) {
		struct op_site *site;
		bool is_root = false;

		if (depth == OP_STACK_DEPTH_LIMIT) {
			result->ending = OP_END_TOO_DEEP;
			break;
		}
		OP_TRY(op_walk_site(walk, op_code_address(*pc, walk->state.interrupted), &site));
		if (!site)
			break;
		if (!walk->state.interrupted && (!site->rule || site->rule->kind == OP_RULE_SIGNAL))
			OP_TRY(correct_planted_return(walk, &site, &is_root));
		if (!is_root && !walk->state.interrupted && is_no_return_address(walk, site, depth))
			break;
		if (depth)
			(*op_vec_last(&result->sites))->last_caller = site;
		walk->likely = site->last_caller;
		__builtin_prefetch(walk->likely);
		OP_TRY(op_vec_push(&result->sites, site));
		OP_TRY(op_vec_push(&result->stack_pointers,
				   walk->state.registers.value[walk->arch->sp]));
		op_stack_memory_next_frame(walk->memory);

		if (!is_root && !site->rule && guessed)
			OP_TRY(check_pointer_chain(walk, site, &is_root));
		if (is_root || (site->rule && site->rule->kind == OP_RULE_ROOT)) {
			result->ending = OP_END_WHOLE;
			break;
		}
		OP_TRY(step_to_caller(walk, site, &stepped, &guessed));
	}
	return notice_goroutine_root(walk, result);
}

/*
 * An anchor is known by its slots and return addresses, not by the registers saved there. With a
 * loop counter among those, each would be seen only once, and could never show two chains.
 */
static void identify_anchor(const struct op_stack_memory *memory, struct op_unwound *result)
{
	size_t returns = MIN(memory->frames_in_window - 1, OP_ANCHOR_FRAMES);

	for (size_t i = result->sure_sites - returns; i < result->sure_sites; i++)
		result->anchor = op_hash_mix(result->anchor, (uintptr_t)result->sites.at[i]);
	result->anchor_is_weak = returns < OP_ANCHOR_FRAMES;
}

/* Frames from live memory are of use only if they reach the root. */
static void judge_live_frames(struct op_stack_memory *memory, struct op_unwound *result)
{
	result->sure_sites = result->kernel_sites + memory->frames_in_window;
	const struct op_site *last_sure = result->sites.at[result->sure_sites - 1];
	bool got_further = result->sites.count > result->sure_sites;

	/* A guess that led nowhere says nothing of how deep the stack is. */
	result->outgrew_window = op_site_has_rule(last_sure) || got_further;
	if (result->ending == OP_END_WHOLE) {
		result->ending = OP_END_INFERRED;
		result->anchor_changed = !op_stack_memory_check_anchor(memory, &result->anchor);
		result->found_blocked =
			!result->anchor_changed &&
			!memory->host->is_runnable(memory->host->context, memory->tid);
		identify_anchor(memory, result);
		return;
	}
	if (result->outgrew_window && memory->unreadable && !got_further)
		result->ending = OP_END_UNREADABLE;
	/* A rule that leads nowhere was not let read, or read a frame that had been overwritten. */
	else if (result->ending == OP_END_NO_RULE && op_site_has_rule(*op_vec_last(&result->sites)))
		result->ending = OP_END_MOVED_ON;
	result->sites.count = result->sure_sites;
}

/*
 * A frame larger than the window has no anchor to show that it has returned. But then its return
 * address has given way to that of its caller's next call, which is no second caller.
 */
static struct op_error *drop_later_call(const struct op_arch *arch, struct op_unwound *result)
{
	struct op_site *const *last_sure = &result->sites.at[result->sure_sites - 1];
	bool elsewhere;

	if (result->ending != OP_END_INFERRED || !result->anchor_is_weak)
		return NULL;
	OP_TRY(op_site_calls_elsewhere(last_sure[1], last_sure[0], arch, &elsewhere));
	if (elsewhere) {
		result->ending = OP_END_MOVED_ON;
		result->sites.count = result->sure_sites;
	}
	return NULL;
}

/* Like the kernel's frames, it has no place on the stack that is walked. */
static struct op_error *add_enclave(struct op_unwound *result, const struct op_walk *walk,
				    const struct op_sample_record *sample)
{
	struct op_site *enclave;

	OP_TRY(op_enclave_site(walk, sample, &enclave));
	result->kernel_sites += !!enclave;
	return enclave ? op_vec_push(&result->sites, enclave) : NULL;
}

static struct op_error *add_user_frames(struct op_unwinder *unwinder,
					const struct op_record *record, struct op_walk *walk)
{
	walk->arch = record->sample.arch;
	walk->memory = &unwinder->memory;
	walk->state = (struct op_frame_state){ record->sample.registers, true };
	op_stack_memory_begin(walk->memory, walk->modules->host, record);
	OP_TRY(add_enclave(&unwinder->result, walk, &record->sample));

	OP_TRY(walk_frames(walk, &unwinder->result));
	if (!walk->memory->left_window)
		return NULL;
	judge_live_frames(walk->memory, &unwinder->result);
	return drop_later_call(walk->arch, &unwinder->result);
}

static struct op_error *add_site(struct op_unwinder *unwinder, struct op_walk *walk,
				 struct op_runtime_addr address)
{
	struct op_modules *modules = unwinder->modules;
	struct op_module *unknown =
		walk->space == unwinder->kernel_space ? modules->unknown_kernel : modules->unmapped;
	struct op_site *site;

	OP_TRY(op_walk_site(walk, address, &site));
	if (!site)
		OP_TRY(op_site_get(modules, unknown, (struct op_file_offset){ 0 }, NULL, &site));
	return op_vec_push(&unwinder->result.sites, site);
}

static struct op_error *add_kernel_frames(struct op_unwinder *unwinder,
					  const struct op_record *record, bool *is_cut)
{
	struct op_bytes chain = record->sample.kernel_chain;
	size_t count = chain.size / sizeof(uint64_t);
	struct op_walk walk = { .modules = unwinder->modules,
				.space = unwinder->kernel_space,
				.time = record->time };

	/* The chain starts with the sampled address. */
	OP_TRY(add_site(unwinder, &walk, record->sample.ip));
	for (size_t i = 1; i < count; i++) {
		uint64_t pc = op_stack_word((const uint64_t *)chain.at + i, sizeof(pc));

		OP_TRY(add_site(unwinder, &walk, op_code_address(pc, false)));
	}
	*is_cut = count && count == unwinder->modules->host->kernel_chain_limit;
	return NULL;
}

static bool is_pc_mapped(const struct op_record *record, const struct op_space *space)
{
	const struct op_arch *arch = record->sample.arch;

	return arch &&
	       op_space_find(space, op_code_address(record->sample.registers.value[arch->pc], true),
			     record->time);
}

struct op_error *op_unwind(struct op_unwinder *unwinder, const struct op_record *record,
			   const struct op_space *space, struct op_process_code *code, bool in_exec)
{
	struct op_walk walk = { .modules = unwinder->modules,
				.space = space,
				.code = code,
				.time = record->time,
				.tid = record->tid };
	const struct op_sample_record *sample = &record->sample;
	struct op_unwound *result = &unwinder->result;
	bool is_cut = false;

	result->sites.count = result->stack_pointers.count = 0;
	result->outgrew_window = false;
	if (sample->in_kernel)
		OP_TRY(add_kernel_frames(unwinder, record, &is_cut));
	result->kernel_sites = result->sites.count;

	if (unwinder->leaf_only || sample->is_leaf_only) {
		result->ending = OP_END_NOT_RECORDED;
		if (!sample->in_kernel)
			OP_TRY(add_enclave(result, &walk, sample));

	} else if (is_cut) {
		result->ending = OP_END_TOO_DEEP;
	} else if (sample->in_kernel &&
		   (!sample->has_user_state || (in_exec && !is_pc_mapped(record, space)))) {
		result->ending = OP_END_WHOLE; /* there is no user stack, or none any more */
	} else if (sample->user_chain.size && !sample->stack.size) {
		OP_TRY(op_chain_follow(&walk, sample->user_chain, result));
	} else if (!sample->arch) {
		result->ending = OP_END_NO_RULE;
	} else {
		OP_TRY(add_user_frames(unwinder, record, &walk));
		if (sample->in_kernel && in_exec && op_ending_is_truncated(result->ending))
			result->sites.count = result->kernel_sites;
	}
	result->wants_symbols = walk.wants_symbols;
	return result->sites.count ? NULL : add_site(unwinder, &walk, sample->ip);
}
