#include "libop/image/frame_check.h"

#include <dwarf.h>

#include "libop/base/cleanup.h"
#include "libop/image/elf_section.h"

enum {
	REGISTER_LIMIT = 256,
	REMEMBERED_LIMIT = 256,

	OPERAND_IN_OPCODE = 0x3f,
	ROW_SIZE = 8,
};

/* r is a register that gets a rule, n any other LEB128, b a block, p a pointer, a digit a size. */
static const char *operands_of(uint8_t opcode)
{
	static const char operands[OPERAND_IN_OPCODE + 1][3] = {
		[DW_CFA_set_loc] = "p",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rn",
		[DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_MIPS_advance_loc8] = "8",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
	};

	if (opcode <= OPERAND_IN_OPCODE)
		return operands[opcode];
	return (opcode & ~OPERAND_IN_OPCODE) == DW_CFA_offset ? "n" : "";
}

static bool are_safe(const struct op_frame_section *section, struct op_cursor in, uint8_t encoding)
{
	for (int remembered = 0; op_cursor_left(&in);) {
		uint8_t opcode = op_cursor_u8(&in);

		remembered += (opcode == DW_CFA_remember_state) - (opcode == DW_CFA_restore_state);
		in.failed |= remembered > REMEMBERED_LIMIT;
		for (const char *operand = operands_of(opcode); *operand; operand++) {
			if (*operand == 'r' && op_cursor_varint(&in) >= REGISTER_LIMIT)
				return false;
			if (*operand == 'n')
				op_cursor_varint(&in);
			else if (*operand == 'b')
				op_cursor_bytes(&in, op_cursor_varint(&in));
			else if (*operand == 'p')
				op_frame_section_pointer(section, &in, encoding);
			else if (*operand != 'r')
				op_cursor_bytes(&in, (uint64_t)(*operand - '0'));
		}
	}
	return !in.failed;
}

/* Most entries share their CIE with the last. */
static void take_cie(struct op_frame_check *check, Dwarf_Off offset)
{
	const struct op_frame_section *section = &check->section;
	Dwarf_CFI_Entry entry;
	const Dwarf_CIE *cie = &entry.cie;

	if (check->cie.is_safe && check->cie.offset == offset)
		return;
	check->cie = (struct op_checked_cie){ offset };
	if (!op_frame_section_next(section, &offset, &entry) || !dwarf_cfi_cie_p(&entry))
		return;
	check->cie.encoding = op_frame_section_encoding(section, cie);
	check->cie.has_sized_data = *cie->augmentation == 'z';
	check->cie.data_size = cie->fde_augmentation_data_size;
	check->cie.is_safe = are_safe(section,
				      op_frame_section_cursor(section, cie->initial_instructions,
							      cie->initial_instructions_end),
				      check->cie.encoding);
}

static bool is_safe(struct op_frame_check *check, const Dwarf_FDE *fde)
{
	const struct op_frame_section *section = &check->section;
	struct op_cursor in = op_frame_section_cursor(section, fde->start, fde->end);
	const struct op_checked_cie *cie = &check->cie;

	take_cie(check, fde->CIE_pointer);
	op_frame_section_pointer(section, &in, cie->encoding);
	op_frame_section_pointer(section, &in, cie->encoding);
	op_cursor_bytes(&in, cie->has_sized_data ? op_cursor_varint(&in) : cie->data_size);
	return cie->is_safe && are_safe(section, in, cie->encoding);
}

/* Like libdw, it goes on after an entry that makes no sense. */
static bool is_all_safe(struct op_frame_check *check)
{
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, last = 1; offset != last;) {
		last = offset;
		if (op_frame_section_next(&check->section, &offset, &entry) &&
		    !dwarf_cfi_cie_p(&entry) && !is_safe(check, &entry.fde))
			return false;
	}
	return check->section.data;
}

static uint64_t take_address(const struct op_frame_check *check, struct op_cursor *in)
{
	return check->table_base + (uint64_t)op_sign_extend(op_cursor_u32(in), 32);
}

/* Each row has an address and its entry. A damaged table is searched just as libdw searches it. */
static bool find_entry(const struct op_frame_check *check, uint64_t address, Dwarf_Off *offset)
{
	for (size_t low = 0, high = check->table.size / ROW_SIZE; low < high;) {
		size_t middle = (low + high) / 2;
		struct op_cursor in = check->table;

		op_cursor_bytes(&in, middle * ROW_SIZE);
		if (address < take_address(check, &in)) {
			high = middle;
			continue;
		}
		low = middle + 1;
		*offset = take_address(check, &in) - check->address;
		if (!op_cursor_left(&in) || address < take_address(check, &in))
			return true;
	}
	return false;
}

bool op_frame_check_allows(struct op_frame_check *check, struct op_image_addr address)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset;

	if (check->has_table)
		return find_entry(check, address.value, &offset) &&
		       op_frame_section_next(&check->section, &offset, &entry) &&
		       !dwarf_cfi_cie_p(&entry) && is_safe(check, &entry.fde);
	if (!OP_EXCHANGE(check->has_seen_all, true))
		check->is_all_safe = is_all_safe(check);
	return check->is_all_safe;
}

/* Only the form that all linkers write. Returns how far .eh_frame is from the header. */
static uint64_t take_header(struct op_frame_check *check, const Elf_Data *data, uint64_t address)
{
	static const uint8_t form[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const uint8_t *bytes = data ? data->d_buf : NULL;
	struct op_cursor in = op_frame_section_cursor(&check->section, bytes,
						      bytes ? bytes + data->d_size : NULL);
	const uint8_t *start = op_cursor_bytes(&in, sizeof(form));
	uint64_t distance = sizeof(form) + (uint64_t)op_sign_extend(op_cursor_u32(&in), 32);

	check->table = op_cursor_slice(&in, (uint64_t)op_cursor_u32(&in) * ROW_SIZE);
	check->table_base = address;
	check->has_table = !in.failed && check->table.size && !memcmp(start, form, sizeof(form));
	return distance;
}

/* Nothing states the section's size, so it is taken to last as long as its segment. */
static void take_from_programs(struct op_frame_check *check)
{
	Elf *elf = check->section.elf;
	GElf_Phdr part;
	int index = 0;

	do {
		if (!gelf_getphdr(elf, index++, &part))
			return;
	} while (part.p_type != PT_GNU_EH_FRAME);
	uint64_t distance = take_header(
		check, elf_getdata_rawchunk(elf, (int64_t)part.p_offset, part.p_filesz, ELF_T_BYTE),
		part.p_vaddr);
	uint64_t offset = part.p_offset + distance;

	check->address = part.p_vaddr + distance;
	for (index = 0; !check->section.data && gelf_getphdr(elf, index, &part); index++)
		if (part.p_type == PT_LOAD && offset - part.p_offset < part.p_filesz)
			check->section.data = elf_getdata_rawchunk(
				elf, (int64_t)offset, part.p_offset + part.p_filesz - offset,
				ELF_T_BYTE);
}

struct op_frame_check op_frame_check_eh_frame(Elf *elf)
{
	struct op_frame_check check = { { elf, .is_eh_frame = true } };
	GElf_Shdr header;
	Elf_Scn *section = op_elf_section(elf, ".eh_frame", &header);

	if (!section) {
		take_from_programs(&check);
		return check;
	}
	check.section.data = elf_rawdata(section, NULL);
	check.address = header.sh_addr;
	/* libdw heeds the header only if it comes first. */
	Elf_Scn *table = op_elf_section(elf, ".eh_frame_hdr", &header);
	if (table && elf_ndxscn(table) < elf_ndxscn(section))
		take_header(&check, elf_rawdata(table, NULL), header.sh_addr);
	return check;
}
