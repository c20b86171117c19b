#include "libop/image/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libop/image/debug_file.h"
#include "libop/image/frame_check.h"

/* For one rule. A signal frame, with an expression for each register, needs about 50. */
enum {
	OPERATIONS_MAX = 128
};

struct table {
	Dwarf_CFI *entries; /* may be NULL */
	struct op_frame_check check;
};

struct op_cfi {
	const struct op_image *image;
	struct table eh_frame, debug_frame;
	bool sought_debug_frame;
	struct op_image *debug_file;
	Dwarf *dwarf;
};

struct draft {
	struct op_rule rule;
	struct op_rule_value saved[OP_REGISTERS_MAX];
	struct op_operation operations[OPERATIONS_MAX];
	size_t operation_count;
	unsigned register_count;
};

static struct table eh_frame_of(Elf *elf)
{
	struct table table = { dwarf_getcfi_elf(elf) };

	if (table.entries)
		table.check = op_frame_check_eh_frame(elf);
	return table;
}

struct op_error *op_cfi_open(const struct op_image *image, struct op_cfi **cfi)
{
	OP_TRY_ALLOC(*cfi = calloc(1, sizeof(**cfi)));
	(*cfi)->image = image;
	(*cfi)->eh_frame = eh_frame_of(op_image_elf(image));
	return NULL;
}

void op_cfi_close(struct op_cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame.entries);
	dwarf_end(cfi->dwarf);
	op_image_close(cfi->debug_file);
	free(cfi);
}

static Elf_Scn *debug_frame_section(const struct op_image *image)
{
	GElf_Shdr header;

	if (!image)
		return NULL;
	return op_image_section(image, ".debug_frame", &header)
		       ?: op_image_section(image, ".zdebug_frame", &header);
}

static void seek_debug_frame(struct op_cfi *cfi)
{
	const struct op_image *holder = cfi->image;

	if (!debug_frame_section(holder)) {
		OP_AUTO(op_image_close)
		struct op_image *separate = op_debug_file_find(holder, OP_IMAGE_COPY);

		if (!debug_frame_section(separate))
			return;
		holder = cfi->debug_file = OP_TAKE(separate);
	}
	cfi->dwarf = dwarf_begin_elf(op_image_elf(holder), DWARF_C_READ, NULL);
	if (!op_succeeded(op_image_check_unchanged(holder, &op_image_info(holder)->identity)))
		return;
	cfi->debug_frame.entries = dwarf_getcfi(cfi->dwarf);
	cfi->debug_frame.check.section =
		(struct op_frame_section){ op_image_elf(holder),
					   elf_getdata(debug_frame_section(holder), NULL) };
}

/* Put off until needed, since libdw unpacks every debug section to get at this one. */
static struct table *debug_frame(struct op_cfi *cfi)
{
	if (!OP_EXCHANGE(cfi->sought_debug_frame, true))
		seek_debug_frame(cfi);
	return &cfi->debug_frame;
}

static Dwarf_Frame *frame_in(struct table *table, struct op_image_addr address)
{
	Dwarf_Frame *frame;

	if (!table->entries || !op_frame_check_allows(&table->check, address) ||
	    dwarf_cfi_addrframe(table->entries, address.value, &frame))
		return NULL;
	return frame;
}

static Dwarf_Frame *find_frame(struct op_cfi *cfi, struct op_image_addr address)
{
	return frame_in(&cfi->eh_frame, address) ?: frame_in(debug_frame(cfi), address);
}

static bool set_base(struct op_rule_value *value, uint64_t base, uint64_t offset)
{
	value->base = (uint8_t)base;
	value->offset = (int32_t)offset;
	return (uint64_t)(int64_t)value->offset == offset;
}

static bool set_expression(struct draft *draft, const Dwarf_Op *ops, size_t count,
			   struct op_rule_value *value)
{
	if (count > OPERATIONS_MAX - draft->operation_count)
		return false;
	set_base(value, OP_BASE_EXPRESSION, draft->operation_count);
	value->operation_count = (uint8_t)count;
	for (size_t i = 0; i < count; i++)
		draft->operations[draft->operation_count++] =
			(struct op_operation){ ops[i].atom, ops[i].number, ops[i].number2 };
	return true;
}

static bool reduce_cfa(struct draft *draft, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	if (count == 1 && ops->atom == DW_OP_bregx)
		return ops->number < draft->register_count &&
		       set_base(&draft->rule.cfa, ops->number, ops->number2);
	return set_expression(draft, ops, count, &draft->rule.cfa);
}

/* libdw gives every rule as a location description; turn the plain ones back into numbers. */
static bool reduce_register(struct draft *draft, const Dwarf_Op *ops, size_t count,
			    struct op_rule_value *value)
{
	value->in_memory = ops[count - 1].atom != DW_OP_stack_value;
	count -= !value->in_memory;

	if (count == 1 && ops->atom == DW_OP_regx) {
		value->in_memory = false;
		return ops->number < draft->register_count && set_base(value, ops->number, 0);
	}
	if (count == 1 && ops->atom == DW_OP_call_frame_cfa)
		return set_base(value, OP_BASE_CFA, 0);
	if (count == 2 && ops->atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return set_base(value, OP_BASE_CFA, ops[1].number);
	return set_expression(draft, ops, count, value);
}

static bool reduce(struct draft *draft, Dwarf_Frame *frame)
{
	struct op_rule *rule = &draft->rule;
	bool is_signal;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (return_register < 0 || (unsigned)return_register >= draft->register_count)
		return false;
	rule->return_register = (uint16_t)return_register;
	rule->kind = is_signal ? OP_RULE_SIGNAL : OP_RULE_CALL;

	for (unsigned reg = 0; reg < draft->register_count; reg++) {
		Dwarf_Op storage[3], *ops;
		size_t count;

		if (dwarf_frame_register(frame, (int)reg, storage, &ops, &count))
			return false;
		/*
		 * "Undefined" is believed of the return address alone. For the rest, libdw's
		 * default calls some callee-saved registers undefined; the unwinder knows better.
		 */
		if (!count && ops && reg == rule->return_register) {
			*rule = (struct op_rule){ .kind = OP_RULE_ROOT };
			return true;
		}
		if (!count)
			continue;
		struct op_rule_value *value = &draft->saved[rule->saved_count++];
		*value = (struct op_rule_value){ .target = (uint8_t)reg };
		if (!reduce_register(draft, ops, count, value))
			return false;
	}
	return reduce_cfa(draft, frame);
}

struct op_error *op_cfi_rule(struct op_cfi *cfi, struct op_image_addr address,
			     unsigned register_count, struct op_pool *pool,
			     const struct op_rule **rule)
{
	OP_AUTO_FREE Dwarf_Frame *frame = find_frame(cfi, address);
	struct draft draft;

	draft.rule = (struct op_rule){ 0 };
	draft.operation_count = 0;
	draft.register_count = register_count;
	*rule = NULL;
	if (!frame || !reduce(&draft, frame))
		return NULL;

	draft.rule.saved = draft.saved;
	draft.rule.operations = draft.operations;
	return op_rule_intern(pool, draft.rule, draft.operation_count, rule);
}

/* libdw reads such a section only from an ELF file, so it gets the least that is one. */
struct op_error *op_cfi_rule_in(struct op_bytes eh_frame, uint16_t machine,
				struct op_image_addr address, unsigned register_count,
				struct op_pool *pool, const struct op_rule **rule)
{
	static const char names[] = "\0.eh_frame";
	struct wrapper {
		Elf64_Ehdr header;
		Elf64_Shdr sections[3];
		char names[sizeof(names)];
	};
	OP_AUTO_FREE struct wrapper *file = malloc(sizeof(*file) + eh_frame.size);

	OP_TRY_ALLOC(file);
	*file = (struct wrapper){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_EXEC,
			    .e_machine = machine,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct wrapper, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = OP_COUNT_OF(file->sections),
			    .e_shstrndx = 1 },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct wrapper, names),
				 .sh_size = sizeof(names) },
		.sections[2] = { .sh_name = 1,
				 .sh_type = SHT_PROGBITS,
				 .sh_offset = sizeof(*file),
				 .sh_size = eh_frame.size },
	};
	memcpy(file->names, names, sizeof(names));
	memcpy(file + 1, eh_frame.at, eh_frame.size);

	elf_version(EV_CURRENT);
	Elf *elf = elf_memory((char *)file, sizeof(*file) + eh_frame.size);
	struct op_cfi cfi = { .eh_frame = eh_frame_of(elf), .sought_debug_frame = true };
	struct op_error *error = op_cfi_rule(&cfi, address, register_count, pool, rule);
	dwarf_cfi_end(cfi.eh_frame.entries);
	elf_end(elf);
	return error;
}

bool op_cfi_covers(struct op_cfi *cfi, struct op_image_addr address)
{
	OP_AUTO_FREE Dwarf_Frame *frame = find_frame(cfi, address);

	return frame;
}

bool op_cfi_is_empty(struct op_cfi *cfi)
{
	return !cfi->eh_frame.entries && !debug_frame(cfi)->entries;
}
