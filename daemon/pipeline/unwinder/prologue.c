#include "config.h"

#include "daemon/pipeline/unwinder/prologue.h"

#ifdef HAVE_ZYDIS

#include <dwarf.h>

#include "daemon/pipeline/unwinder/x86_code.h"

enum {
	LARGEST_METHOD = 1 << 20,
	FRAME_LIMIT = 16 << 20,
	REGISTERS = OP_X86_REGISTERS,
	NO_REGISTER = OP_X86_NO_REGISTER, /* a slot whose value is never known */
};

/* A register's value, or an address, is one of these plus an offset. */
enum base {
	UNKNOWN,
	CFA,
	ALIGNED, /* the stack pointer, just after it was last given an unknown value */
};

struct value {
	int32_t base, offset;
};

/* Registers have their DWARF numbers. */
struct state {
	size_t offset; /* of the next instruction */
	struct value registers[REGISTERS + 1];
	int32_t saved_at[REGISTERS + 1]; /* from the CFA; 0 if not */
	uint32_t untouched;		 /* the registers that still have the caller's values */
	uint32_t in_red_zone;		 /* those that were saved under the stack pointer */
	struct value spill_place, spill; /* where a realigned frame keeps the old stack pointer */
};
typedef OP_VEC(struct state) state_vec;

/* All of a state that its rule depends on. */
struct shape {
	int32_t cfa_register, cfa_offset;
	int32_t is_spilled, spill_offset;
	int32_t saved_at[REGISTERS];
	uint32_t lost; /* a sample's stack starts at the stack pointer, and so lacks the red zone */
};

struct reader {
	const struct op_arch *arch;
	struct op_bytes code;
	struct op_pool *pool;
	struct op_prologue *prologue;
	ZydisDecoder decoder;
	/* What follows a call may be unrelated code, if it never returns. So that comes last. */
	state_vec branches, after_calls;
	struct shape last_shape;
	uint8_t last_index;
	size_t bytes_of_rule[UINT8_MAX + 1];
};

static void reader_free(struct reader *reader)
{
	op_vec_free(&reader->branches);
	op_vec_free(&reader->after_calls);
}

static struct value plus(struct value value, int64_t distance)
{
	if (!value.base || distance < -FRAME_LIMIT || distance > FRAME_LIMIT ||
	    llabs(value.offset + distance) > FRAME_LIMIT)
		return (struct value){ UNKNOWN };
	return (struct value){ value.base, (int32_t)(value.offset + distance) };
}

static struct value address_of(const struct reader *reader, const struct state *state,
			       const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
		return (struct value){ UNKNOWN };
	return plus(state->registers[op_x86_register(reader->arch, operand->mem.base)],
		    operand->mem.disp.value);
}

static void set(const struct reader *reader, struct state *state, unsigned number,
		struct value value)
{
	if (number == NO_REGISTER)
		return;
	state->untouched &= ~(1U << number);
	state->registers[number] = value;
	if (number != reader->arch->sp || value.base)
		return;
	for (unsigned i = 0; i < REGISTERS; i++)
		if (state->registers[i].base == ALIGNED)
			state->registers[i].base = UNKNOWN;
	state->registers[number] = (struct value){ ALIGNED };
	state->spill_place.base = UNKNOWN;
}

static void store(const struct reader *reader, struct state *state, struct value place,
		  unsigned number)
{
	struct value sp = state->registers[reader->arch->sp];

	if (place.base == CFA && place.offset < 0 && state->untouched >> number & 1 &&
	    !state->saved_at[number]) {
		state->saved_at[number] = place.offset;
		if (sp.base == CFA && place.offset < sp.offset)
			state->in_red_zone |= 1U << number;
	}
	if (place.base == ALIGNED && state->registers[number].base == CFA) {
		state->spill_place = place;
		state->spill = state->registers[number];
	}
}

static void load(const struct reader *reader, struct state *state, unsigned number,
		 struct value place)
{
	bool is_spill = place.base && !memcmp(&place, &state->spill_place, sizeof(place));

	set(reader, state, number, is_spill ? state->spill : (struct value){ UNKNOWN });
	if (place.base == CFA && place.offset == state->saved_at[number])
		state->saved_at[number] = 0;
}

static void move_stack(const struct reader *reader, struct state *state, int words)
{
	unsigned sp = reader->arch->sp;

	set(reader, state, sp,
	    plus(state->registers[sp], (int64_t)words * reader->arch->word_size));
}

static void pop(const struct reader *reader, struct state *state, unsigned number)
{
	struct value place = state->registers[reader->arch->sp];

	move_stack(reader, state, 1);
	load(reader, state, number, place);
}

/* False for an instruction of which only the registers that it writes matter. */
static bool follow_known(const struct reader *reader, struct state *state, ZydisMnemonic mnemonic,
			 const ZydisDecodedOperand *operands)
{
	unsigned to = op_x86_whole_register(reader->arch, &operands[0]),
		 from = op_x86_whole_register(reader->arch, &operands[1]);
	const struct op_arch *arch = reader->arch;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		move_stack(reader, state, -1);
		if (mnemonic == ZYDIS_MNEMONIC_PUSH)
			store(reader, state, state->registers[arch->sp], to);
		return true;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		pop(reader, state, mnemonic == ZYDIS_MNEMONIC_POP ? to : NO_REGISTER);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		set(reader, state, arch->sp, state->registers[arch->fp]);
		pop(reader, state, arch->fp);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		if (to == NO_REGISTER)
			store(reader, state, address_of(reader, state, &operands[0]), from);
		else if (from == NO_REGISTER)
			load(reader, state, to, address_of(reader, state, &operands[1]));
		else
			set(reader, state, to, state->registers[from]);
		return to != NO_REGISTER;
	case ZYDIS_MNEMONIC_LEA:
		set(reader, state, to, address_of(reader, state, &operands[1]));
		return to != NO_REGISTER;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (to == NO_REGISTER || operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		set(reader, state, to,
		    plus(state->registers[to], mnemonic == ZYDIS_MNEMONIC_ADD
						       ? operands[1].imm.value.s
						       : -operands[1].imm.value.s));
		return true;
	default:
		return false;
	}
}

static void follow(const struct reader *reader, struct state *state,
		   struct op_x86_instruction *instruction)
{
	if (!op_x86_read_operands(&reader->decoder, instruction) ||
	    follow_known(reader, state, instruction->is.mnemonic, instruction->operands))
		return;
	for (size_t i = 0; i < instruction->is.operand_count; i++)
		set(reader, state, op_x86_written_register(reader->arch, &instruction->operands[i]),
		    (struct value){ UNKNOWN });
}

/*
 * A callee may pop its arguments, so what is pushed after a call has no sure place. But HotSpot's
 * code for entering a running loop has a call, never made, ahead of its prologue.
 */
static void follow_call(const struct reader *reader, struct state *state)
{
	for (unsigned i = 0; i < REGISTERS; i++)
		if (i != reader->arch->sp && !(reader->arch->callee_saved >> i & 1))
			state->registers[i].base = UNKNOWN;
	state->untouched &= 1U << reader->arch->fp;
}

static struct shape shape_of(const struct op_arch *arch, const struct state *state)
{
	const struct value *registers = state->registers, *sp = &registers[arch->sp];
	struct shape shape = { .cfa_register = NO_REGISTER };

	if (registers[arch->fp].base == CFA &&
	    registers[arch->fp].offset == state->saved_at[arch->fp])
		shape.cfa_register = arch->fp;
	else if (sp->base == CFA)
		shape.cfa_register = arch->sp;
	else if (state->spill_place.base)
		shape = (struct shape){ arch->sp, -state->spill.offset, true,
					state->spill_place.offset - sp->offset };
	for (int i = 0; i < REGISTERS && shape.cfa_register == NO_REGISTER; i++)
		if (registers[i].base == CFA)
			shape.cfa_register = i;
	if (!shape.is_spilled)
		shape.cfa_offset = -registers[shape.cfa_register].offset;
	for (size_t i = 0; i < REGISTERS; i++) {
		if (sp->base != CFA || state->saved_at[i] >= sp->offset)
			shape.saved_at[i] = state->saved_at[i];
		else if (state->saved_at[i])
			shape.lost |= state->in_red_zone & ~state->untouched & 1U << i;
	}
	return shape;
}

static struct op_error *rule_of(const struct reader *reader, const struct shape *shape,
				const struct op_rule **out)
{
	const struct op_arch *arch = reader->arch;
	struct op_rule_value saved[REGISTERS + 1] = { OP_SAVED_AT(arch->pc, OP_BASE_CFA,
								  -arch->word_size) };
	struct op_operation operations[] = {
		{ DW_OP_bregx, arch->sp, (uint64_t)shape->spill_offset },
		{ DW_OP_deref },
		{ DW_OP_plus_uconst, (uint64_t)shape->cfa_offset },
	};
	struct op_rule rule = { { .base = (uint8_t)shape->cfa_register,
				  .offset = shape->cfa_offset },
				saved,
				operations,
				OP_RULE_CALL,
				1,
				arch->pc };

	*out = NULL;
	if (shape->cfa_register == NO_REGISTER ||
	    (shape->cfa_register == arch->sp && shape->cfa_offset < arch->word_size))
		return NULL;
	if (shape->is_spilled)
		rule.cfa = (struct op_rule_value){ .base = OP_BASE_EXPRESSION,
						   .operation_count = OP_COUNT_OF(operations) };
	for (unsigned i = 0; i < REGISTERS; i++) {
		if (shape->lost >> i & 1)
			saved[rule.saved_count++] =
				(struct op_rule_value){ (uint8_t)i, OP_BASE_EXPRESSION };
		else if (shape->saved_at[i])
			saved[rule.saved_count++] = (struct op_rule_value)OP_SAVED_AT(
				(uint8_t)i, OP_BASE_CFA, shape->saved_at[i]);
	}
	return op_rule_intern(reader->pool, rule, rule.cfa.operation_count, out);
}

/* The first rule is NULL. It stands in for those that there is no room for. */
static struct op_error *mark(struct reader *reader, const struct state *state, size_t length)
{
	struct op_prologue *prologue = reader->prologue;
	struct shape shape = shape_of(reader->arch, state);
	const struct op_rule *rule;

	if (!reader->last_index || memcmp(&shape, &reader->last_shape, sizeof(shape)) != 0) {
		size_t index = 0;

		OP_TRY(rule_of(reader, &shape, &rule));
		while (index < prologue->rules.count && prologue->rules.at[index] != rule)
			index++;
		if (index == prologue->rules.count && index < UINT8_MAX)
			OP_TRY(op_vec_push(&prologue->rules, rule));
		reader->last_index = index < UINT8_MAX ? (uint8_t)(index + 1) : 1;
		reader->last_shape = shape;
	}
	memset(prologue->indexes + state->offset, reader->last_index, length);
	reader->bytes_of_rule[reader->last_index] += length;
	return NULL;
}

static struct op_error *come_back_to(struct reader *reader, state_vec *states, struct state state,
				     int64_t distance)
{
	state.offset += (size_t)distance;
	if (state.offset >= reader->code.size || reader->prologue->indexes[state.offset])
		return NULL;
	return op_vec_push(states, state);
}

static void count_return(struct reader *reader, const struct state *state)
{
	struct value sp = state->registers[reader->arch->sp];

	if (sp.base == CFA && sp.offset == -reader->arch->word_size)
		reader->prologue->balanced_returns++;
	else
		reader->prologue->other_returns++;
}

/* Each instruction keeps the state in which it was first reached. */
static struct op_error *follow_run(struct reader *reader, struct state state)
{
	struct op_x86_instruction instruction;

	while (state.offset < reader->code.size && !reader->prologue->indexes[state.offset] &&
	       op_x86_read(&reader->decoder, reader->code, state.offset, &instruction)) {
		ZydisInstructionCategory category = instruction.is.meta.category;
		bool is_relative = instruction.is.raw.imm[0].is_relative;
		int64_t distance = instruction.is.raw.imm[0].value.s;

		OP_TRY(mark(reader, &state, instruction.is.length));
		state.offset += instruction.is.length;
		if (category == ZYDIS_CATEGORY_CALL && is_relative && !distance) {
			move_stack(reader, &state, -1); /* it only reads the program counter */
		} else if (category == ZYDIS_CATEGORY_CALL ||
			   category == ZYDIS_CATEGORY_INTERRUPT) {
			if (category == ZYDIS_CATEGORY_CALL)
				follow_call(reader, &state);
			return come_back_to(reader, &reader->after_calls, state, 0);
		} else if (is_relative) {
			OP_TRY(come_back_to(reader, &reader->branches, state, distance));
		} else if (category == ZYDIS_CATEGORY_RET) {
			count_return(reader, &state);
		} else {
			follow(reader, &state, &instruction);
		}
		if (op_x86_ends_run(&instruction.is))
			break;
	}
	return NULL;
}

struct op_error *op_prologue_read(const struct op_arch *arch, struct op_bytes code,
				  struct op_pool *pool, struct op_prologue *prologue)
{
	OP_AUTO_CLEAR(reader_free) struct reader reader = { arch, code, pool, prologue };
	struct state entry = { .untouched = (uint32_t)arch->callee_saved };
	size_t most = 1;

	if (!op_x86_decoder(arch, &reader.decoder) || code.size > LARGEST_METHOD)
		return NULL;
	OP_TRY(op_vec_push(&prologue->rules, NULL));
	OP_TRY_ALLOC(prologue->indexes = calloc(code.size, 1));
	entry.registers[arch->sp] =
		(struct value){ CFA, prologue->pushes_return ? 0 : -arch->word_size };
	OP_TRY(follow_run(&reader, entry));
	while (reader.branches.count || reader.after_calls.count) {
		state_vec *states = reader.branches.count ? &reader.branches : &reader.after_calls;

		OP_TRY(follow_run(&reader, states->at[--states->count]));
	}

	reader.bytes_of_rule[1] = 0;
	for (size_t index = 2; index <= prologue->rules.count; index++)
		if (reader.bytes_of_rule[index] > reader.bytes_of_rule[most])
			most = index;
	prologue->body = prologue->rules.at[most - 1];
	return NULL;
}

#else

struct op_error *op_prologue_read(const struct op_arch *arch, struct op_bytes code,
				  struct op_pool *pool, struct op_prologue *prologue)
{
	(void)arch, (void)code, (void)pool, (void)prologue;
	return NULL;
}

#endif
