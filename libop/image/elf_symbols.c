#include "libop/image/elf_symbols.h"

#include "libop/base/pool.h"
#include "libop/image/debug_file.h"
#include "libop/image/go_functions.h"
#include "libop/image/plt.h"
#include "libop/image/unwind_entries.h"

/* Symbol tables are read with libelf, since libbfd's public interface has no symbol sizes. */

struct collection {
	const op_segment_vec *segments; /* of the image itself: a debug file's are not true */
	Elf *overlaid; /* the image, if an address alone does not tell where in it the code is */
	uint64_t address_mask;
	bool is_relocatable; /* a symbol's value counts from its section */
	bool has_full_table, has_local_names;
	struct op_symtab_builder builder;
	struct op_pool made_names;
};

static void collection_free(struct collection *collection)
{
	op_symtab_builder_free(&collection->builder);
	op_pool_free(&collection->made_names);
}

/* False if the range does not start in the image's code. */
static bool to_offsets(const struct collection *collection, struct op_range *range)
{
	struct op_file_offset start;

	if (range->end <= range->start ||
	    !op_segments_offset(collection->segments, (struct op_image_addr){ range->start },
				&start))
		return false;
	*range = (struct op_range){ start.value, start.value + (range->end - range->start) };
	return range->end > range->start;
}

static bool to_offsets_by_section(Elf *elf, const GElf_Sym *symbol, struct op_range *range)
{
	GElf_Shdr section;

	if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    range->start - section.sh_addr >= section.sh_size)
		return false;
	range->start += section.sh_offset - section.sh_addr;
	range->end += section.sh_offset - section.sh_addr;
	return range->end > range->start;
}

static enum op_symbol_rank rank_of(const GElf_Sym *symbol)
{
	if (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		return OP_RANK_RESOLVER;
	if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
		return OP_RANK_LABEL;
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return OP_RANK_LOCAL;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? OP_RANK_WEAK : OP_RANK_GLOBAL;
}

static struct op_error *add_symbol(struct collection *collection, Elf *elf, size_t names,
				   const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	uint64_t start = symbol->st_value & collection->address_mask;
	struct op_symbol_candidate candidate = {
		.offsets = { start, start + symbol->st_size },
		.rank = rank_of(symbol),
		.sized = symbol->st_size > 0,
	};
	GElf_Shdr section;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    symbol->st_shndx == SHN_UNDEF)
		return NULL;
	if (collection->is_relocatable &&
	    gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section)) {
		candidate.offsets.start += section.sh_addr;
		candidate.offsets.end += section.sh_addr;
	}
	if (!candidate.sized) {
		if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) ||
		    !(section.sh_flags & SHF_EXECINSTR))
			return NULL;
		candidate.offsets.end = section.sh_addr + section.sh_size;
	}
	candidate.name = elf_strptr(elf, names, symbol->st_name);
	/* "$x" and ".L1" are an assembler's notes to itself. */
	if (!candidate.name || !*candidate.name ||
	    (type == STT_NOTYPE && strchr("$.", *candidate.name)) ||
	    !(elf == collection->overlaid ? to_offsets_by_section(elf, symbol, &candidate.offsets)
					  : to_offsets(collection, &candidate.offsets)))
		return NULL;
	if (type == STT_GNU_IFUNC)
		OP_TRY_ALLOC(candidate.name = op_pool_printf(
				     &collection->made_names, "%.*s" OP_RESOLVER_SUFFIX,
				     (int)strcspn(candidate.name, "@"), candidate.name));
	return op_vec_push(&collection->builder.candidates, candidate);
}

static bool is_local_name(const GElf_Sym *symbol)
{
	return GELF_ST_BIND(symbol->st_info) == STB_LOCAL && symbol->st_name &&
	       GELF_ST_TYPE(symbol->st_info) <= STT_FUNC;
}

static struct op_error *add_tables(struct collection *collection, const struct op_image *image)
{
	Elf *elf = image ? op_image_elf(image) : NULL;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		collection->has_full_table |= header.sh_type == SHT_SYMTAB;
		Elf_Data *data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
			collection->has_local_names |=
				header.sh_type == SHT_SYMTAB && is_local_name(&symbol);
			OP_TRY(add_symbol(collection, elf, header.sh_link, &symbol));
		}
	}
	return NULL;
}

static struct op_error *add_function(struct collection *collection, struct op_range addresses,
				     const char *name)
{
	struct op_symbol_candidate candidate = { addresses, name, OP_RANK_LOCAL, true };

	if (!to_offsets(collection, &candidate.offsets))
		return NULL;
	return op_vec_push(&collection->builder.candidates, candidate);
}

static struct op_error *add_stubs(struct collection *collection, const struct op_image *image)
{
	OP_AUTO_VEC op_plt_stub_vec stubs = { 0 };

	OP_TRY(op_plt_read(image, &collection->made_names, &stubs));
	op_vec_each(stub, &stubs)
		OP_TRY(add_function(collection, stub->addresses, stub->name));
	return NULL;
}

static struct op_error *add_go_functions(struct collection *collection,
					 const struct op_image *image)
{
	OP_AUTO_VEC op_go_function_vec functions = { 0 };

	OP_TRY(op_go_functions_read(image, &functions));
	op_vec_each(function, &functions)
		OP_TRY(add_function(collection, function->addresses, function->name));
	return NULL;
}

static struct op_error *add_unwind_entries(struct collection *collection,
					   const struct op_image *image)
{
	op_range_vec *entries = &collection->builder.unwind_entries;
	size_t kept = 0;

	OP_TRY(op_unwind_entries_read(image, entries));
	op_vec_each(entry, entries) {
		if (to_offsets(collection, entry))
			entries->at[kept++] = *entry;
	}
	entries->count = kept;
	return NULL;
}

/* The low bit marks Thumb code. */
static uint64_t address_mask_of(const struct op_image *image)
{
	return op_image_info(image)->machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
}

struct op_error *op_elf_symbols_read_with(const struct op_image *image,
					  const struct op_image *debug, struct op_buffer *out)
{
	OP_AUTO_CLEAR(collection_free)
	struct collection collection = {
		.segments = &op_image_info(image)->segments,
		.overlaid = op_segments_overlap(&op_image_info(image)->segments)
				    ? op_image_elf(image)
				    : NULL,
		.address_mask = address_mask_of(image),
		.is_relocatable = op_image_info(image)->is_relocatable,
	};
	OP_AUTO(op_image_close) struct op_image *mini = op_debug_file_unpack_mini(image);

	OP_TRY(add_tables(&collection, image));
	OP_TRY(add_tables(&collection, debug));
	OP_TRY(add_tables(&collection, mini));
	if (!collection.has_full_table)
		OP_TRY(add_go_functions(&collection, image));
	OP_TRY(add_stubs(&collection, image));
	if (!collection.is_relocatable)
		OP_TRY(add_unwind_entries(&collection, image));
	/* `strip -x` leaves the table. A program in assembly alone may never have had local names.
	 */
	collection.builder.lacks_local_names =
		!collection.has_full_table ||
		(!collection.has_local_names && collection.builder.unwind_entries.count);
	return op_symtab_build(&collection.builder, out);
}

struct op_error *op_elf_symbols_read(const struct op_image *image, struct op_buffer *out)
{
	OP_AUTO(op_image_close) struct op_image *debug = op_debug_file_find(image, OP_IMAGE_MAP);

	return op_elf_symbols_read_with(image, debug, out);
}

struct op_error *op_elf_symbols_merge(const struct op_image *debug, const op_segment_vec *segments,
				      struct op_symtab_builder *known, struct op_buffer *out)
{
	OP_AUTO_CLEAR(collection_free)
	struct collection collection = {
		.segments = segments,
		.address_mask = address_mask_of(debug),
		.builder = *known,
	};

	*known = (struct op_symtab_builder){ 0 };
	OP_TRY(add_tables(&collection, debug));
	return op_symtab_build(&collection.builder, out);
}
