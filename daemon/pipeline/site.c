#include "daemon/pipeline/site.h"

#include "daemon/pipeline/containers.h"
#include "daemon/pipeline/functions.h"
#include "libop/image/plt.h"

enum {
	ENTRY_CODE_LIMIT = 128,
	CARRIED_REACH = 16 << 20,
};

static const struct op_rule root_rule = { .kind = OP_RULE_ROOT };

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
	    !op_module_address(module, site->offset, &address))
		return NULL;
	OP_TRY(op_cfi_rule(module->cfi, address, arch->register_count, &modules->pool,
			   &site->rule));
	if (site->rule)
		return op_site_mind_red_zone(site, arch, &modules->pool);
	site->rule = is_entry_code(module, address) ? &root_rule : sigreturn_rule(site, arch);
	return NULL;
}

/* Code with no unwind entry may be that of an image which the program carries among its own. */
static struct op_error *move_to_carried_image(struct op_modules *modules, struct op_site *site)
{
	struct op_module *module = site->module, *inner;
	struct op_image_addr address;

	if (module->header.kind != OP_IMAGE_FILE || module->carrier ||
	    !op_module_address(module, site->offset, &address) ||
	    op_cfi_covers(module->cfi, address) || op_plt_holds(module->image, address))
		return NULL;
	OP_TRY(op_container_find(modules, module, site->offset.value, CARRIED_REACH, &inner));
	struct op_file_offset within = { inner ? site->offset.value - inner->header.embedded_offset
					       : 0 };
	if (!inner || !op_module_address(inner, within, &address))
		return NULL;
	site->module = inner;
	site->offset = within;
	return op_modules_load(modules, inner);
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
	if (!site->rule)
		OP_TRY(move_to_carried_image(modules, site));
	if (site->module != module)
		OP_TRY(find_rule(modules, site, arch));
	*out = site;
	return op_site_map_slot(&module->sites, offset.value, site, &slot);
}

enum op_call op_site_call(struct op_site *site, const struct op_arch *arch)
{
	struct op_file_offset start = { site->offset.value + 1 - OP_CODE_BYTES };
	struct op_image_addr unused;
	uint8_t bytes[OP_CODE_BYTES];
	int64_t distance = 0;

	if (OP_EXCHANGE(site->knows_call, true))
		return site->call;
	site->call = OP_CALL_INDIRECT;
	if (op_module_address(site->module, site->offset, &unused) &&
	    op_image_read(site->module->image, start, bytes, sizeof(bytes)))
		site->call = (uint8_t)arch->call_before(bytes, &distance);
	site->call_distance = (int32_t)distance;

	/* Then the bytes only happened to look like a direct call. */
	if (site->call == OP_CALL_DIRECT &&
	    !op_module_address(site->module, op_site_call_target(site), &unused))
		site->call = OP_CALL_INDIRECT;
	return site->call;
}

struct op_error *op_site_read_code(struct op_modules *modules, struct op_site *site,
				   const struct op_arch *arch)
{
	const struct op_module *module = site->module;
	uint8_t bytes[OP_CODE_BYTES];
	struct op_image_addr address;

	if (site->code)
		return NULL;
	struct op_site_code *code = site->code = op_pool_alloc(&modules->pool, sizeof(*code));
	OP_TRY_ALLOC(code);
	*code = (struct op_site_code){ 0 };
	/* Its file may have been let go and opened again since the site was made. */
	OP_TRY(op_modules_load(modules, site->module));
	if (!op_module_address(module, site->offset, &address))
		return NULL;

	code->readable = true;
	code->in_plt = op_plt_holds(module->image, address);
	if (op_site_call(site, arch) == OP_CALL_DIRECT) {

		code->target_has_rule =
			op_module_address(module, op_site_call_target(site), &address) &&
			!op_plt_holds(module->image, address) &&
			op_cfi_covers(module->cfi, address);
	}
	if (!op_image_read(module->image, site->offset, bytes, sizeof(bytes)))
		return NULL;
	code->at_function_edge = arch->is_function_edge(bytes);
	code->ends_goroutines =
		arch->is_goexit && arch->is_goexit(bytes) && site->call == OP_CALL_NONE;
	code->starts_coroutines = arch->coroutine_root && !memcmp(bytes, arch->coroutine_root,
								  strlen(arch->coroutine_root));
	return NULL;
}

void op_site_take_readings(struct op_site_code *code, const struct op_prologue *prologue,
			   size_t offset, const struct op_arch *arch)
{
	const struct op_rule *likelier = op_prologue_rule(prologue, offset) ?: prologue->body;

	code->readings[0] = likelier;
	code->readings[1] = likelier == prologue->body ? NULL : prologue->body;
	/* V8's stubs move their return address down before they set up a frame. */
	if (!likelier || (likelier->cfa.base == arch->fp &&
			  likelier->cfa.offset != arch->frame_pointer_rule.cfa.offset))
		return;
	for (unsigned i = 0; i < likelier->saved_count; i++)
		code->owns_frame_pointer |= likelier->saved[i].target == arch->fp;
}
