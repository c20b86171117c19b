#include "daemon/pipeline/site.h"

#include "libop/image/plt.h"
#include "libop/image/unwind_entries.h"

enum {
	ENTRY_CODE_LIMIT = 128
};

static const struct op_rule root_rule = { .kind = OP_RULE_ROOT };

static bool address_of(const struct op_module *module, struct op_file_offset offset,
		       struct op_image_addr *address)
{
	return module->image &&
	       op_segments_address(&op_image_info(module->image)->segments, offset, address);
}

/* The dynamic linker's entry code has no unwind information; the first function after it has. */
static bool is_entry_code(const struct op_module *module, struct op_image_addr address)
{
	struct op_image_addr at = op_image_info(module->image)->entry;

	if (!at.value || address.value - at.value >= ENTRY_CODE_LIMIT)
		return false;
	for (; at.value <= address.value; at.value++)
		if (op_cfi_covers(module->cfi, at))
			return false;
	for (size_t i = 0; i < ENTRY_CODE_LIMIT; i++, at.value++)
		if (op_cfi_covers(module->cfi, at))
			return true;
	return false;
}

static const struct op_rule *sigreturn_rule(const struct op_site *site, const struct op_arch *arch)
{
	uint8_t code[OP_CODE_BYTES];

	if (!op_image_read(site->module->image, site->offset, code, sizeof(code)))
		return NULL;
	for (size_t i = 0; i < arch->sigreturn_count; i++)
		if (!memcmp(code, arch->sigreturns[i].code, arch->sigreturns[i].code_size))
			return &arch->sigreturns[i].rule;
	return NULL;
}

static struct op_error *find_rule(struct op_modules *modules, struct op_site *site,
				  const struct op_arch *arch)
{
	const struct op_module *module = site->module;
	struct op_image_addr address;

	if (!arch || module->header.machine != arch->machine ||
	    !address_of(module, site->offset, &address))
		return NULL;
	OP_TRY(op_cfi_rule(module->cfi, address, arch->register_count, &modules->pool,
			   &site->rule));
	if (!site->rule)
		site->rule =
			is_entry_code(module, address) ? &root_rule : sigreturn_rule(site, arch);
	return NULL;
}

struct op_error *op_site_create(struct op_modules *modules, struct op_module *module,
				struct op_file_offset offset, const struct op_arch *arch,
				struct op_site **out)
{
	struct op_site *site = op_pool_alloc(&modules->pool, sizeof(*site)), **slot;

	OP_TRY_ALLOC(site);
	*site = (struct op_site){ .module = module, .offset = offset, .frame = OP_NONE };
	OP_TRY(op_modules_load(modules, module));
	OP_TRY(find_rule(modules, site, arch));
	*out = site;
	return op_site_map_slot(&module->sites, offset.value, site, &slot);
}

struct op_error *op_site_read_code(struct op_modules *modules, struct op_site *site,
				   const struct op_arch *arch)
{
	const struct op_module *module = site->module;
	struct op_file_offset after = { site->offset.value + 1 };
	struct op_file_offset before = { after.value - OP_CODE_BYTES };
	uint8_t bytes[OP_CODE_BYTES];
	struct op_image_addr address;
	int64_t distance;

	if (site->code)
		return NULL;
	struct op_site_code *code = site->code = op_pool_alloc(&modules->pool, sizeof(*code));
	OP_TRY_ALLOC(code);
	*code = (struct op_site_code){ 0 };
	if (!address_of(module, site->offset, &address) ||
	    !op_image_read(module->image, before, bytes, sizeof(bytes)))
		return NULL;

	code->readable = true;
	code->in_plt = op_plt_holds(module->image, address);
	code->call = arch->call_before(bytes, &distance);
	if (code->call == OP_CALL_DIRECT) {
		code->target.value = after.value + (uint64_t)distance;
		/* If not, the bytes only happened to look like a direct call. */
		if (address_of(module, code->target, &address))
			code->target_has_rule = !op_plt_holds(module->image, address) &&
						op_cfi_covers(module->cfi, address);
		else
			code->call = OP_CALL_INDIRECT;
	}
	code->at_function_edge = op_image_read(module->image, site->offset, bytes, sizeof(bytes)) &&
				 arch->is_function_edge(bytes);
	return NULL;
}

struct op_error *op_sites_share_function(const struct op_site *a, const struct op_site *b,
					 bool *same)
{
	struct op_module *module = a->module;
	struct op_image_addr first, second;

	*same = a == b;
	if (*same || module != b->module || !address_of(module, a->offset, &first) ||
	    !address_of(module, b->offset, &second))
		return NULL;
	if (!OP_EXCHANGE(module->knows_functions, true)) {
		OP_TRY(op_unwind_entries_read(module->image, &module->functions));
		OP_TRY(op_ranges_sort(&module->functions));
	}
	const struct op_range *function = op_ranges_find(&module->functions, first.value);
	*same = function && function == op_ranges_find(&module->functions, second.value);
	return NULL;
}
