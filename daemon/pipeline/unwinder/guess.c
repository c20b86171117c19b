#include "daemon/pipeline/unwinder/guess.h"

#include "daemon/pipeline/functions.h"
#include "daemon/pipeline/namer.h"

enum {
	FRAMELESS_FUNCTION_LIMIT = 4096,
	FRAME_SIZE_LIMIT = 16 << 20,
	PUSHED_WORDS_LIMIT = 8,
};

#define FAR UINT64_MAX

struct candidate {
	bool plausible; /* it returns to code, and follows a call where that can be checked */
	struct op_frame_state state;
	/* From the target of a direct call up to the site: the nearest start is the right one. */
	uint64_t distance;
	bool calls_other_function;
	bool returns_to_rule;
};

static struct op_error *try_rule(struct op_walk *walk, const struct op_site *site,
				 const struct op_rule *rule, struct candidate *candidate)
{
	struct op_site *caller;

	*candidate = (struct candidate){ .state = walk->state, .distance = FAR };
	if (!op_step(walk->arch, rule, walk->memory, &candidate->state))
		return NULL;
	uint64_t pc = candidate->state.registers.value[walk->arch->pc];
	OP_TRY(op_walk_site(walk, op_code_address(pc, false), &caller));
	if (!caller)
		return NULL;
	OP_TRY(op_site_read_code(walk->modules, caller, walk->arch));

	const struct op_site_code *code = caller->code;
	enum op_call call = op_site_call(caller, walk->arch);
	candidate->plausible = call != OP_CALL_NONE || code->ends_goroutines;
	if (!candidate->plausible) {
		struct op_site *exact;

		OP_TRY(op_walk_site(walk, op_code_address(pc, true), &exact));
		candidate->plausible = exact && exact->rule && exact->rule->kind == OP_RULE_SIGNAL;
	}
	candidate->returns_to_rule = caller->rule;
	candidate->calls_other_function = code->target_has_rule;
	if (call == OP_CALL_DIRECT && caller->module == site->module &&
	    op_site_call_target(caller).value <= site->offset.value)
		candidate->distance = site->offset.value - op_site_call_target(caller).value;
	return NULL;
}

static bool has_only_pushed_frame_pointer(const struct op_walk *walk)
{
	const struct op_registers *registers = &walk->state.registers;
	uint64_t top;

	return op_stack_memory_read(walk->memory, registers->value[walk->arch->sp], &top) &&
	       top == registers->value[walk->arch->fp];
}

/* A stub, a leaf function, or one that has not yet set up its frame or has taken it down. */
static struct op_error *try_frameless(struct op_walk *walk, const struct op_site *site,
				      struct candidate *found)
{
	for (size_t pushed = 0; pushed < walk->arch->frameless_count; pushed++) {
		bool expected = site->code->in_plt ||
				(pushed ? pushed == 1 && has_only_pushed_frame_pointer(walk)
					: site->code->at_function_edge);

		if (pushed && !expected)
			continue;
		OP_TRY(try_rule(walk, site, &walk->arch->frameless_rules[pushed], found));
		if (found->plausible && expected)
			found->distance = 0;
		if (found->plausible && found->distance < FRAMELESS_FUNCTION_LIMIT)
			return NULL;
	}
	found->plausible = false;
	return NULL;
}

static struct op_error *try_frame_pointer(struct op_walk *walk, const struct op_site *site,
					  struct candidate *found)
{
	const struct op_arch *arch = walk->arch;
	uint64_t fp = walk->state.registers.value[arch->fp];
	bool is_of_another = false;

	if (fp % arch->word_size || fp - walk->state.registers.value[arch->sp] > FRAME_SIZE_LIMIT)
		return NULL;
	/*
	 * Go changes stacks in functions that leave the pointer alone. In an image with unwind
	 * rules, code without is often part of another function, as V8's handlers are.
	 */
	if (site->module->cfi && op_cfi_is_empty(site->module->cfi)) {
		if (!op_namer_has_read(site->module))
			walk->wants_symbols = site->module;
		OP_TRY(op_site_lacks_frame_pointer(site, arch, &walk->modules->pool,
						   &is_of_another));
	}
	if (is_of_another)
		return NULL;
	OP_TRY(try_rule(walk, site, &arch->frame_pointer_rule, found));
	/* Then the pointer is that function's, and following it would skip frames. */
	if (found->calls_other_function && !site->rule)
		found->plausible = false;
	found->state.registers.known &=
		op_register_bit(arch->pc) | op_register_bit(arch->fp) |
		(arch->frame_pointer_gives_sp ? op_register_bit(arch->sp) : 0);
	return NULL;
}

/*
 * A function with no frame of its own still has its caller's frame pointer, and following that
 * would skip the caller. A return address just above its pushed registers gives it away.
 */
static struct op_error *doubt_frame_pointer(struct op_walk *walk, struct candidate *framed)
{
	const struct op_arch *arch = walk->arch;
	uint64_t at = walk->state.registers.value[arch->sp], word;
	/* If its call leads here, only a return address that has no other explanation counts. */
	bool confirmed = framed->distance < FRAMELESS_FUNCTION_LIMIT;

	for (size_t i = 0; i < (confirmed ? 1 : PUSHED_WORDS_LIMIT) &&
			   at < walk->state.registers.value[arch->fp] &&
			   op_stack_memory_read(walk->memory, at, &word);
	     i++, at += arch->word_size) {
		struct op_site *caller;

		OP_TRY(op_walk_site(walk, op_code_address(word, false), &caller));
		if (!caller)
			continue;
		OP_TRY(op_site_read_code(walk->modules, caller, arch));
		enum op_call call =
			caller->code->readable ? op_site_call(caller, arch) : OP_CALL_NONE;
		if (call == OP_CALL_INDIRECT ||
		    (call == OP_CALL_DIRECT && !confirmed && !caller->code->target_has_rule))
			framed->plausible = false;
	}
	return NULL;
}

/* Told without reading the stack, since a wrong rule could lead out of the window. */
static bool reaches_past(const struct op_walk *walk, const struct op_rule *rule,
			 const struct candidate *other)
{
	uint8_t sp = walk->arch->sp;

	return other->plausible && rule->cfa.base == sp &&
	       walk->state.registers.value[sp] + (uint64_t)rule->cfa.offset >=
		       other->state.registers.value[sp];
}

/*
 * A method that leaves the frame pointer alone may still have a frame, if a helper built it or if
 * it is part of another method. Then both ways are tried, and the nearer return address is its own.
 */
static struct op_error *try_readings(struct op_walk *walk, const struct op_site *site,
				     struct candidate *found)
{
	if (!site->code->owns_frame_pointer)
		OP_TRY(try_frame_pointer(walk, site, found));
	for (size_t i = 0; i < OP_COUNT_OF(site->code->readings); i++) {
		const struct op_rule *rule = site->code->readings[i];
		struct candidate read;

		if (!rule || reaches_past(walk, rule, found))
			continue;
		OP_TRY(try_rule(walk, site, rule, &read));
		if (read.plausible) {
			*found = read;
			return NULL;
		}
	}
	found->plausible &= !site->module->image;
	return NULL;
}

static struct op_error *try_without_readings(struct op_walk *walk, const struct op_site *site,
					     struct candidate *best)
{
	struct candidate framed = { 0 };

	if (walk->state.interrupted)
		OP_TRY(try_frameless(walk, site, best));
	if (!best->plausible || best->distance)
		OP_TRY(try_frame_pointer(walk, site, &framed));
	if (framed.plausible && walk->state.interrupted && site->code->readable)
		OP_TRY(doubt_frame_pointer(walk, &framed));
	if (framed.plausible && (!best->plausible || framed.distance < best->distance))
		*best = framed;
	return NULL;
}

/* A reading that passes calls is less sure, and has to lead straight to code with unwind rules. */
static struct op_error *try_epilogue(struct op_walk *walk, struct op_site *site,
				     struct candidate *found)
{
	struct op_epilogue epilogue;

	OP_TRY(op_site_read_epilogue(site, walk->state.interrupted, walk->arch,
				     &walk->modules->pool, &epilogue));
	if (!epilogue.rule)
		return NULL;
	OP_TRY(try_rule(walk, site, epilogue.rule, found));
	found->plausible &= found->returns_to_rule || !epilogue.passes_calls;
	return NULL;
}

struct op_error *op_guess_caller(struct op_walk *walk, struct op_site *site, bool *found)
{
	struct candidate best = { 0 };

	OP_TRY(op_site_read_code(walk->modules, site, walk->arch));
	if (walk->state.interrupted)
		OP_TRY(op_site_read_function(site, walk->arch, &walk->modules->pool));

	bool is_read = site->code->readings[0] || site->code->readings[1] ||
		       site->code->owns_frame_pointer;
	if (is_read)
		OP_TRY(try_readings(walk, site, &best));
	/* A symbol in a file need not be where the code is entered. */
	if (!is_read || (!best.plausible && site->module->image))
		OP_TRY(try_without_readings(walk, site, &best));
	if (!best.plausible && !site->rule)
		OP_TRY(try_epilogue(walk, site, &best));
	*found = best.plausible;
	if (*found)
		walk->state = best.state;
	return NULL;
}
