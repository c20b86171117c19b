#include "libop/image/labels.h"

#include "libop/image/elf_symbols.h"

static struct op_error *read_variables(struct op_labels *labels)
{
	Elf *elf = op_image_elf(labels->image);
	GElf_Shdr header = { 0 };
	GElf_Sym symbol;
	Elf_Scn *table = op_image_section(labels->image, ".symtab", &header)
				 ?: op_image_section(labels->image, ".dynsym", &header);
	Elf_Data *data = elf_getdata(table, NULL);

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size)
			continue;
		struct op_variable variable = {
			{ symbol.st_value, symbol.st_value + symbol.st_size },
			elf_strptr(elf, header.sh_link, symbol.st_name),
		};
		OP_TRY(op_vec_push(&labels->variables, variable));
	}
	return op_ranges_sort(&labels->variables);
}

static struct op_error *find_variable(struct op_labels *labels, struct op_image_addr address,
				      struct op_label *label)
{
	if (!OP_EXCHANGE(labels->has_variables, true))
		OP_TRY(read_variables(labels));

	const struct op_variable *variable = op_ranges_find(&labels->variables, address.value);
	if (variable)
		*label = (struct op_label){ variable->symbol,
					    (int64_t)(address.value - variable->addresses.start) };
	return NULL;
}

static struct op_error *find_function(struct op_labels *labels, struct op_file_offset offset,
				      struct op_label *label)
{
	struct op_buffer *bytes = &labels->function_bytes;

	if (!OP_EXCHANGE(labels->has_functions, true)) {
		OP_TRY(op_elf_symbols_read(labels->image, bytes));
		OP_TRY(op_symtab_view(bytes->bytes, bytes->size, &labels->functions));
	}

	const struct op_symtab_piece *piece = op_symtab_find(&labels->functions, offset);
	if (piece && *op_symtab_name(&labels->functions, piece))
		*label = (struct op_label){
			op_symtab_name(&labels->functions, piece),
			(int64_t)(offset.value - piece->offsets.start + piece->into_function),
		};
	return NULL;
}

struct op_error *op_labels_find(struct op_labels *labels, struct op_image_addr address,
				struct op_label *label)
{
	const struct op_image_info *info = op_image_info(labels->image);
	struct op_file_offset offset;

	*label = (struct op_label){ 0 };
	/* An object file's targets are not filled in yet, and overlays share their addresses. */
	if (info->is_relocatable || op_segments_count_at(&info->segments, address) > 1)
		return NULL;
	if (op_segments_offset(&info->segments, address, &offset))
		OP_TRY(find_function(labels, offset, label));
	return label->symbol ? NULL : find_variable(labels, address, label);
}

void op_labels_free(struct op_labels *labels)
{
	op_buffer_free(&labels->function_bytes);
	op_vec_free(&labels->variables);
}
