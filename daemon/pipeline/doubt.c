#include "daemon/pipeline/doubt.h"

#include "libop/base/file.h"

#define LOST_PROBLEM                                                                               \
	"perf lost records, which may have told of another library at its address; "               \
	"give 'perf record' a larger buffer with -m, or use 'opsis record'"

typedef OP_VEC(const struct op_module *) module_vec;

static bool is_file(const struct op_module *module)
{
	return module->image && module->header.kind == OP_IMAGE_FILE;
}

static bool calls_dlclose(const struct op_image *image)
{
	GElf_Shdr header = { 0 };
	Elf_Data *symbols = elf_getdata(op_image_section(image, ".dynsym", &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF &&
		    !strcmp(elf_strptr(op_image_elf(image), header.sh_link, symbol.st_name) ?: "",
			    "dlclose"))
			return true;
	}
	return false;
}

static bool may_unload(const struct op_space *space)
{
	op_vec_each(mapping, &space->mappings) {
		if (is_file(mapping->module) && calls_dlclose(mapping->module->image))
			return true;
	}
	return false;
}

static bool is_among(const module_vec *modules, const struct op_module *module)
{
	op_vec_each(each, modules) {
		if (*each == module)
			return true;
	}
	return false;
}

/* `name` is a path, a file's name or a soname. */
static struct op_error *add_named(module_vec *found, const struct op_space *space, const char *name)
{
	op_vec_each(mapping, &space->mappings) {
		const struct op_module *module = mapping->module;

		if (is_file(module) &&
		    (!strcmp(op_path_base(name), op_path_base(module->header.path)) ||
		     !strcmp(name, op_image_soname(module->image))) &&
		    !is_among(found, module))
			OP_TRY(op_vec_push(found, module));
	}
	return NULL;
}

static struct op_error *add_needed(module_vec *found, const struct op_space *space,
				   const struct op_image *image)
{
	GElf_Shdr header = { 0 };
	Elf_Data *dynamic = elf_getdata(op_image_section(image, ".dynamic", &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++) {
		const char *name =
			entry.d_tag == DT_NEEDED
				? elf_strptr(op_image_elf(image), header.sh_link, entry.d_un.d_val)
				: NULL;

		if (name && *name)
			OP_TRY(add_named(found, space, name));
	}
	return NULL;
}

struct op_error *op_doubt_libraries(struct op_space *space, struct op_modules *modules,
				    const char *program)
{
	OP_AUTO_VEC module_vec lasting = { 0 };

	if (!may_unload(space))
		return NULL;
	if (program)
		OP_TRY(add_named(&lasting, space, program));
	for (size_t i = 0; i < lasting.count; i++)
		OP_TRY(add_needed(&lasting, space, lasting.at[i]->image));

	for (size_t i = 0; i < space->mappings.count; i++) {
		struct op_mapping mapping = space->mappings.at[i];

		if (!is_file(mapping.module) || is_among(&lasting, mapping.module))
			continue;
		OP_TRY(op_modules_stand_in(modules, mapping.module->header.path, LOST_PROBLEM,
					   &mapping.module));
		mapping.may_hold = OP_HOLDS_NOTHING_ELSE;
		OP_TRY(op_space_map(space, mapping));
	}
	return NULL;
}

static bool is_of_type(const struct op_module *module, uint16_t type)
{
	GElf_Ehdr header;

	return is_file(module) && gelf_getehdr(op_image_elf(module->image), &header) &&
	       header.e_type == type;
}

bool op_doubt_has_fixed_program(const struct op_space *space)
{
	op_vec_each(mapping, &space->mappings) {
		if (is_of_type(mapping->module, ET_EXEC))
			return true;
	}
	return false;
}

bool op_doubt_rules_out_exec(const struct op_unwound *stack)
{
	op_vec_each(site, &stack->sites) {
		if (is_of_type((*site)->module, ET_DYN))
			return true;
	}
	return false;
}
