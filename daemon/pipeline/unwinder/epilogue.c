#include "config.h"

#include "daemon/pipeline/unwinder/epilogue.h"

#ifdef HAVE_ZYDIS

#include <dwarf.h>

#include "daemon/pipeline/unwinder/x86_code.h"
#include "libop/base/vec.h"

enum {
	INSTRUCTION_LIMIT = 2048,
	OFFSET_LIMIT = 16 << 20,
	/* A realigned frame keeps the old stack pointer in itself, and its saved registers there.
	 */
	MOST_LOADS = 2,
	MOST_STORES = 16,
};

/* A register as it was at the start, plus an offset; each load reads there, and adds the next. */
struct value {
	int32_t base, loads;
	int32_t offsets[MOST_LOADS + 1];
};
static const struct value unknown = { OP_X86_NO_REGISTER };

struct path {
	size_t offset;
	struct value registers[OP_X86_REGISTERS + 1];
	/* What it has put on the stack: those slots do not yet hold that in the sample. */
	struct {
		struct value place, value;
	} stores[MOST_STORES];
	size_t store_count;
	bool passes_calls;
	struct value top_at_call; /* the stack pointer at the first */
};
typedef OP_VEC(struct path) path_vec;

struct reader {
	const struct op_arch *arch;
	struct op_bytes code;
	ZydisDecoder decoder;
	bool *reached; /* for each byte */
	size_t instructions;
	path_vec branches, after_calls;
	struct path way_out;
	bool has_way_out, disagrees;
};

static void reader_free(struct reader *reader)
{
	free(reader->reached);
	op_vec_free(&reader->branches);
	op_vec_free(&reader->after_calls);
}

static bool is_known(struct value value)
{
	return value.base != OP_X86_NO_REGISTER;
}

static bool are_equal(struct value a, struct value b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static struct value plus(struct value value, int64_t distance)
{
	if (!is_known(value) || distance < -OFFSET_LIMIT || distance > OFFSET_LIMIT ||
	    llabs(value.offsets[value.loads] + distance) > OFFSET_LIMIT)
		return unknown;
	value.offsets[value.loads] += (int32_t)distance;
	return value;
}

/* False also if they cannot be compared. */
static bool is_at_or_under(struct value a, struct value b)
{
	int32_t distance = b.offsets[b.loads] - a.offsets[a.loads];

	return distance >= 0 && are_equal(plus(a, distance), b);
}

static size_t store_at(const struct path *path, struct value place)
{
	size_t at = 0;

	while (at < path->store_count && !are_equal(path->stores[at].place, place))
		at++;
	return at;
}

static struct value load(const struct path *path, struct value place)
{
	size_t at = store_at(path, place);

	if (at < path->store_count)
		return path->stores[at].value;
	/* With no room left, a store to it may have been missed. */
	if (!is_known(place) || place.loads == MOST_LOADS || at == MOST_STORES)
		return unknown;
	place.loads++;
	return place;
}

static void store(struct path *path, struct value place, struct value value)
{
	size_t at = store_at(path, place);

	if (!is_known(place) || at == MOST_STORES)
		return;
	path->store_count += at == path->store_count;
	path->stores[at].place = place;
	path->stores[at].value = value;
}

static struct value address_of(const struct op_arch *arch, const struct path *path,
			       const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index)
		return unknown;
	return plus(path->registers[op_x86_register(arch, operand->mem.base)],
		    operand->mem.disp.value);
}

/* Any other place may be far from the stack. */
static struct value slot_of(const struct op_arch *arch, const struct path *path,
			    const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			       op_x86_register(arch, operand->mem.base) == arch->sp
		       ? address_of(arch, path, operand)
		       : unknown;
}

static void set(struct path *path, unsigned number, struct value value)
{
	if (number != OP_X86_NO_REGISTER)
		path->registers[number] = value;
}

static void push(const struct op_arch *arch, struct path *path, struct value value)
{
	set(path, arch->sp, plus(path->registers[arch->sp], -arch->word_size));
	store(path, path->registers[arch->sp], value);
}

static void pop(const struct op_arch *arch, struct path *path, unsigned number)
{
	struct value top = path->registers[arch->sp];

	set(path, arch->sp, plus(top, arch->word_size));
	set(path, number, load(path, top));
}

/* False for an instruction of which only the registers that it writes matter. */
static bool follow_known(const struct op_arch *arch, struct path *path,
			 const struct op_x86_instruction *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;
	unsigned to = op_x86_whole_register(arch, &operands[0]),
		 from = op_x86_whole_register(arch, &operands[1]);
	ZydisMnemonic mnemonic = instruction->is.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		push(arch, path, path->registers[to]);
	} else if (mnemonic == ZYDIS_MNEMONIC_POP) {
		pop(arch, path, to);
	} else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		set(path, arch->sp, path->registers[arch->fp]);
		pop(arch, path, arch->fp);
	} else if (to == OP_X86_NO_REGISTER) {
		if (mnemonic == ZYDIS_MNEMONIC_MOV && from != OP_X86_NO_REGISTER)
			store(path, slot_of(arch, path, &operands[0]), path->registers[from]);
		return false;
	} else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
		set(path, to,
		    from == OP_X86_NO_REGISTER ? load(path, slot_of(arch, path, &operands[1]))
					       : path->registers[from]);
	} else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
		set(path, to, address_of(arch, path, &operands[1]));
	} else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
		   operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		int64_t amount = operands[1].imm.value.s;

		set(path, to,
		    plus(path->registers[to], mnemonic == ZYDIS_MNEMONIC_ADD ? amount : -amount));
	} else {
		return false;
	}
	return true;
}

static void follow(const struct reader *reader, struct path *path,
		   struct op_x86_instruction *instruction)
{
	if (!op_x86_read_operands(&reader->decoder, instruction) ||
	    follow_known(reader->arch, path, instruction))
		return;
	for (size_t i = 0; i < instruction->is.operand_count; i++)
		set(path, op_x86_written_register(reader->arch, &instruction->operands[i]),
		    unknown);
}

/*
 * A return through a slot that the path itself has written goes to no caller. One that leaves no
 * frame since a call is most likely the next function's, after a call that never returns.
 */
static void note_return(struct reader *reader, const struct path *path)
{
	struct value top = path->registers[reader->arch->sp];

	if (!is_known(top) || store_at(path, top) < path->store_count ||
	    (path->passes_calls && is_at_or_under(top, path->top_at_call)))
		return;
	if (OP_EXCHANGE(reader->has_way_out, true))
		reader->disagrees |= !are_equal(top, reader->way_out.registers[reader->arch->sp]);
	else
		reader->way_out = *path;
}

static struct op_error *pass_call(struct reader *reader, struct path *path)
{
	const struct op_arch *arch = reader->arch;

	for (unsigned i = 0; i < OP_X86_REGISTERS; i++)
		if (i != arch->sp && !(arch->callee_saved >> i & 1))
			set(path, i, unknown);
	if (!OP_EXCHANGE(path->passes_calls, true))
		path->top_at_call = path->registers[arch->sp];
	return op_vec_push(&reader->after_calls, *path);
}

static struct op_error *follow_run(struct reader *reader, struct path path)
{
	struct op_x86_instruction instruction;
	const ZydisDecodedInstruction *is = &instruction.is;

	while (op_x86_read(&reader->decoder, reader->code, path.offset, &instruction) &&
	       !OP_EXCHANGE(reader->reached[path.offset], true) &&
	       reader->instructions++ < INSTRUCTION_LIMIT && is->mnemonic != ZYDIS_MNEMONIC_INT3) {
		path.offset += is->length;
		if (is->meta.category == ZYDIS_CATEGORY_CALL) {
			if (!is->raw.imm[0].is_relative || is->raw.imm[0].value.s)
				return pass_call(reader, &path);
			push(reader->arch, &path, unknown); /* it only reads the program counter */
		} else if (is->raw.imm[0].is_relative) {
			OP_TRY(op_vec_push(&reader->branches, path));
			op_vec_last(&reader->branches)->offset += (size_t)is->raw.imm[0].value.s;
		} else if (is->meta.category == ZYDIS_CATEGORY_RET) {
			note_return(reader, &path);
		} else {
			follow(reader, &path, &instruction);
		}
		if (op_x86_ends_run(is))
			break;
	}
	return NULL;
}

struct draft {
	struct op_rule_value saved[OP_X86_REGISTERS + 1];
	struct op_operation operations[(OP_X86_REGISTERS + 1) * (1 + 2 * MOST_LOADS)];
	size_t operation_count;
};

/* An unknown value gets an empty expression, which gives the register up. */
static struct op_rule_value express(struct draft *draft, unsigned target, struct value value)
{
	struct op_operation *first = &draft->operations[draft->operation_count], *next = first;
	struct op_rule_value expressed = { (uint8_t)target, OP_BASE_EXPRESSION,
					   .offset = (int32_t)draft->operation_count };

	if (is_known(value))
		*next++ = (struct op_operation){ DW_OP_bregx, (uint64_t)value.base,
						 (uint64_t)value.offsets[0] };
	for (int32_t i = 1; i <= value.loads; i++) {
		*next++ = (struct op_operation){ DW_OP_deref };
		*next++ = (struct op_operation){ DW_OP_plus_uconst, (uint64_t)value.offsets[i] };
	}
	expressed.operation_count = (uint8_t)(next - first);
	draft->operation_count += expressed.operation_count;
	return expressed;
}

static struct op_error *rule_of(const struct op_arch *arch, const struct path *path,
				struct op_pool *pool, const struct op_rule **out)
{
	struct draft draft = { { OP_SAVED_AT(arch->pc, OP_BASE_CFA, -arch->word_size) } };
	struct op_rule rule = { .saved = draft.saved,
				.operations = draft.operations,
				.saved_count = 1,
				.return_register = arch->pc };

	rule.cfa = express(&draft, 0, plus(path->registers[arch->sp], arch->word_size));
	for (unsigned i = 0; i < OP_X86_REGISTERS; i++)
		if (i != arch->sp && arch->callee_saved >> i & 1 &&
		    !are_equal(path->registers[i], (struct value){ (int32_t)i }))
			draft.saved[rule.saved_count++] = express(&draft, i, path->registers[i]);
	return op_rule_intern(pool, rule, draft.operation_count, out);
}

struct op_error *op_epilogue_read(const struct op_arch *arch, struct op_bytes code, size_t offset,
				  bool follows_call, struct op_pool *pool,
				  struct op_epilogue *epilogue)
{
	OP_AUTO_CLEAR(reader_free) struct reader reader = { arch, code };
	struct path start = { offset };

	*epilogue = (struct op_epilogue){ 0 };
	if (!op_x86_decoder(arch, &reader.decoder))
		return NULL;
	OP_TRY_ALLOC(reader.reached = calloc(code.size, sizeof(*reader.reached)));
	for (int32_t i = 0; i <= OP_X86_REGISTERS; i++)
		start.registers[i].base = i;
	OP_TRY(follows_call ? pass_call(&reader, &start) : op_vec_push(&reader.branches, start));
	/* A way with no call is sure, so those come first, and the first will do. */
	while ((reader.branches.count || reader.after_calls.count) &&
	       (!reader.has_way_out || reader.way_out.passes_calls)) {
		path_vec *paths = reader.branches.count ? &reader.branches : &reader.after_calls;

		OP_TRY(follow_run(&reader, paths->at[--paths->count]));
	}
	if (!reader.has_way_out || reader.disagrees)
		return NULL;
	epilogue->passes_calls = reader.way_out.passes_calls;
	return rule_of(arch, &reader.way_out, pool, &epilogue->rule);
}

#else

struct op_error *op_epilogue_read(const struct op_arch *arch, struct op_bytes code, size_t offset,
				  bool follows_call, struct op_pool *pool,
				  struct op_epilogue *epilogue)
{
	(void)arch, (void)code, (void)offset, (void)follows_call, (void)pool;
	*epilogue = (struct op_epilogue){ 0 };
	return NULL;
}

#endif
