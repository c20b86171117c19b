#include "daemon/pipeline/functions.h"

#include <gnu/lib-names.h>
#include <sys/param.h>

#include "daemon/pipeline/namer.h"
#include "libop/image/plt.h"
#include "libop/image/unwind_entries.h"

enum {
	LARGEST_SCANNED = 64 << 10,
	EPILOGUE_REACH = 16 << 10,
};

/* `*function` is its addresses, or NULL. */
static struct op_error *function_at(struct op_module *module, struct op_file_offset offset,
				    const struct op_range **function)
{
	struct op_image_addr address;

	*function = NULL;
	if (!op_module_address(module, offset, &address))
		return NULL;
	if (!OP_EXCHANGE(module->knows_functions, true)) {
		OP_TRY(op_unwind_entries_read(module->image, &module->functions));
		OP_TRY(op_ranges_sort(&module->functions));
	}
	*function = op_ranges_find(&module->functions, address.value);
	return NULL;
}

struct op_error *op_site_function_key(const struct op_site *site, uintptr_t *key)
{
	const struct op_range *function;

	OP_TRY(function_at(site->module, site->offset, &function));
	*key = function ? (uintptr_t)function : (uintptr_t)site;
	if (site->code && site->code->method)
		*key = (uintptr_t)site->code->method;
	return NULL;
}

struct op_error *op_sites_share_function(const struct op_site *a, const struct op_site *b,
					 bool *same)
{
	uintptr_t first, second;

	*same = a == b;
	if (*same || (a->module != b->module && !op_module_is_generated(a->module)))
		return NULL;
	OP_TRY(op_site_function_key(a, &first));
	OP_TRY(op_site_function_key(b, &second));
	*same = first == second;
	return NULL;
}

static struct op_error *read_prologue(const struct op_module *module, struct op_range offsets,
				      const struct op_arch *arch, struct op_pool *pool,
				      struct op_prologue *prologue)
{
	size_t size = offsets.end - offsets.start;
	OP_AUTO_FREE uint8_t *code = malloc(size);

	OP_TRY_ALLOC(code);
	if (!op_image_read(module->image, (struct op_file_offset){ offsets.start }, code, size))
		return NULL;
	return op_prologue_read(arch, (struct op_bytes){ code, size }, pool, prologue);
}

/* `*prologue` is NULL unless a symbol tells where the function starts. */
static struct op_error *prologue_around(const struct op_site *site, const struct op_arch *arch,
					struct op_pool *pool, struct op_range *offsets,
					struct op_prologue **prologue)
{
	struct op_module *module = site->module;

	*prologue = NULL;
	if (!module->image || site->rule || site->code->in_plt ||
	    !op_namer_function(site, offsets) || offsets->end - offsets->start > LARGEST_SCANNED)
		return NULL;
	OP_TRY(op_prologue_map_slot(&module->prologues, offsets->end, (struct op_prologue){ 0 },
				    prologue));
	return (*prologue)->indexes ? NULL : read_prologue(module, *offsets, arch, pool, *prologue);
}

struct op_error *op_site_read_function(struct op_site *site, const struct op_arch *arch,
				       struct op_pool *pool)
{
	struct op_prologue *prologue;
	struct op_range offsets;

	if (site->code->readings[0])
		return NULL;
	OP_TRY(prologue_around(site, arch, pool, &offsets, &prologue));
	if (prologue)
		op_site_take_readings(site->code, prologue, site->offset.value - offsets.start,
				      arch);
	return NULL;
}

struct op_error *op_site_lacks_frame_pointer(const struct op_site *site, const struct op_arch *arch,
					     struct op_pool *pool, bool *lacks)
{
	struct op_prologue *prologue;
	struct op_range offsets;

	*lacks = false;
	if (site->code->function_sets_frame_pointer)
		return NULL;
	OP_TRY(prologue_around(site, arch, pool, &offsets, &prologue));
	if (!prologue || !prologue->indexes)
		return NULL;
	*lacks = true;
	for (size_t i = 0; *lacks && i < prologue->rules.count; i++)
		*lacks = !prologue->rules.at[i] || prologue->rules.at[i]->cfa.base != arch->fp;
	site->code->function_sets_frame_pointer = !*lacks;
	return NULL;
}

static struct op_error *read_epilogue(const struct op_site *site, bool interrupted,
				      const struct op_arch *arch, struct op_pool *pool,
				      struct op_epilogue *epilogue)
{
	const struct op_image *image = site->module->image;
	uint64_t from = site->offset.value + !interrupted;
	uint64_t start = from - MIN(from, EPILOGUE_REACH);
	uint64_t end = MIN(from + EPILOGUE_REACH, op_image_info(image)->source.size);

	if (end <= from)
		return NULL;
	OP_AUTO_FREE uint8_t *code = malloc(end - start);
	OP_TRY_ALLOC(code);
	if (!op_image_read(image, (struct op_file_offset){ start }, code, end - start))
		return NULL;
	return op_epilogue_read(arch, (struct op_bytes){ code, end - start }, from - start,
				!interrupted, pool, epilogue);
}

struct op_error *op_site_read_epilogue(struct op_site *site, bool interrupted,
				       const struct op_arch *arch, struct op_pool *pool,
				       struct op_epilogue *epilogue)
{
	struct op_epilogue **known = &site->code->epilogues[!interrupted];

	*epilogue = *known ? **known : (struct op_epilogue){ 0 };
	if (*known || !site->module->image || !site->code->readable)
		return NULL;
	OP_TRY(read_epilogue(site, interrupted, arch, pool, epilogue));
	OP_TRY_ALLOC(*known = op_pool_alloc(pool, sizeof(**known)));
	**known = *epilogue;
	return NULL;
}

static bool saves_under_stack_pointer(const struct op_rule *rule, const struct op_arch *arch)
{
	for (unsigned i = 0; rule->cfa.base == arch->sp && i < rule->saved_count; i++)
		if (rule->saved[i].in_memory && rule->saved[i].base == OP_BASE_CFA &&
		    rule->saved[i].offset < -rule->cfa.offset)
			return true;
	return false;
}

/* Nearly all such sites are in an epilogue, whose function need not be read. */
static bool is_beside_pop(const struct op_site *site)
{
	enum {
		POP = 0x58, /* with a register's number in the low three bits */
		HIGH_REGISTER = 0x41,
		RETURN = 0xc3
	};
	uint8_t code[3];

	return !op_image_read(site->module->image,
			      (struct op_file_offset){ site->offset.value - 1 }, code,
			      sizeof(code)) ||
	       code[1] == RETURN || (code[0] & ~7) == POP ||
	       (code[1 + (code[1] == HIGH_REGISTER)] & ~7) == POP;
}

struct op_error *op_site_mind_red_zone(struct op_site *site, const struct op_arch *arch,
				       struct op_pool *pool)
{
	OP_AUTO_CLEAR(op_prologue_free) struct op_prologue prologue = { 0 };
	const struct op_range *function;
	struct op_image_addr address;

	if (arch->machine != EM_X86_64 || !saves_under_stack_pointer(site->rule, arch) ||
	    is_beside_pop(site) || !op_module_address(site->module, site->offset, &address))
		return NULL;
	OP_TRY(function_at(site->module, site->offset, &function));
	if (!function || function->end - function->start > LARGEST_SCANNED)
		return NULL;

	uint64_t into = address.value - function->start, start = site->offset.value - into;
	struct op_range offsets = { start, start + (function->end - function->start) };
	OP_TRY(read_prologue(site->module, offsets, arch, pool, &prologue));
	const struct op_rule *read = op_prologue_rule(&prologue, into);
	if (read && op_prologue_loses_register(read) && read->cfa.base == site->rule->cfa.base &&
	    read->cfa.offset == site->rule->cfa.offset)
		site->rule = read;
	return NULL;
}

/* Every byte is tried as an instruction, which can only err towards "may". */
static bool may_jump(const struct op_image *image, const struct op_arch *arch, struct op_range from,
		     struct op_range to)
{
	uint64_t size = from.end - from.start;
	OP_AUTO_FREE uint8_t *code =
		size <= LARGEST_SCANNED ? calloc(size + OP_CODE_BYTES, 1) : NULL;
	struct op_file_offset start;
	int64_t distance;

	if (!code ||
	    !op_segments_offset(&op_image_info(image)->segments,
				(struct op_image_addr){ from.start }, &start) ||
	    !op_image_read(image, start, code, size))
		return true;
	for (uint64_t at = 0; at < size; at++)
		if (arch->jump_at(code + at, &distance) &&
		    from.start + at + (uint64_t)distance - to.start < to.end - to.start)
			return true;
	return false;
}

struct op_error *op_site_calls_elsewhere(struct op_site *caller, const struct op_site *callee,
					 const struct op_arch *arch, bool *elsewhere)
{
	struct op_module *module = caller->module;
	const struct op_range *called, *running;
	struct op_image_addr address;
	GElf_Shdr unused;

	*elsewhere = false;
	if (op_site_call(caller, arch) != OP_CALL_DIRECT ||
	    !op_module_address(module, op_site_call_target(caller), &address))
		return NULL;
	/* Others' wrappers may end with a jump to generated code. The C library's do not. */
	if (module != callee->module) {
		*elsewhere = op_module_is_generated(callee->module) &&
			     !strcmp(op_image_soname(module->image), LIBC_SO);
		return NULL;
	}
	/* A library may call itself through its PLT; a program does not. */
	if (op_plt_holds(module->image, address)) {
		*elsewhere = op_image_section(module->image, ".interp", &unused);
		return NULL;
	}
	OP_TRY(function_at(module, op_site_call_target(caller), &called));
	OP_TRY(function_at(module, callee->offset, &running));
	*elsewhere = called && running && called != running &&
		     !may_jump(module->image, arch, *called, *running);
	return NULL;
}
