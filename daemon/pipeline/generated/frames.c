#include "daemon/pipeline/generated/frames.h"

#include "libjit/convert/eh_frame.h"

/* HotSpot's interpreter extends its caller's frame, and keeps the old stack pointer in its own. */
static struct op_error *interpreter_rule(const struct op_arch *arch, struct op_pool *pool,
					 const struct op_rule **out)
{
	struct op_rule rule = arch->frame_pointer_rule;
	struct op_rule_value saved[OP_REGISTERS_MAX];

	memcpy(saved, rule.saved, rule.saved_count * sizeof(*saved));
	saved[rule.saved_count++] =
		(struct op_rule_value)OP_SAVED_AT(arch->sp, OP_BASE_CFA, -3 * arch->word_size);
	rule.saved = saved;
	return op_rule_intern(pool, rule, 0, out);
}

/* A method that was jumped to has no return address: under what it pushed lies the host's frame. */
static struct op_error *put_on_host(const struct op_rule *host, const struct op_arch *arch,
				    struct op_pool *pool, const struct op_rule **reading)
{
	const struct op_rule *own = OP_TAKE(*reading);
	struct op_rule rule = *host;

	if (!own || own->cfa.base != arch->sp)
		return NULL;
	if (rule.cfa.base == arch->sp)
		rule.cfa.offset += own->cfa.offset - arch->word_size;
	OP_TRY_ALLOC(*reading = op_pool_intern(pool, &rule, sizeof(rule)));
	return NULL;
}

static struct op_error *read_prologue(struct op_site_code *code, const struct op_method *method,
				      uint32_t offset, const struct op_rule *host_rule,
				      const struct op_arch *arch, struct op_pool *pool)
{
	struct op_placement *placement = method->placement;
	struct op_bytes bytes = { placement->padded_code + OP_CODE_BYTES, method->event.size };

	placement->prologue.pushes_return = method->event.flags & OP_CODE_PUSHES_RETURN;
	if (!OP_EXCHANGE(placement->knows_prologue, true))
		OP_TRY(op_prologue_read(arch, bytes, pool, &placement->prologue));
	op_site_take_readings(code, &placement->prologue, offset, arch);
	code->owns_frame_pointer |= !!host_rule;
	for (size_t i = 0; host_rule && i < OP_COUNT_OF(code->readings); i++)
		OP_TRY(put_on_host(host_rule, arch, pool, &code->readings[i]));
	return NULL;
}

struct op_error *op_frames_describe(struct op_site *site, const struct op_method *method,
				    uint32_t offset, const struct op_rule *host_rule,
				    const struct op_arch *arch, struct op_pool *pool)
{
	const uint8_t *padded = method->placement->padded_code;
	struct op_site_code *code = site->code;
	int64_t unused;

	/* Return addresses in it follow no call. */
	if (method->event.flags & OP_CODE_HOTSPOT_INTERPRETER) {
		code->owns_frame_pointer = arch->frame_pointer_gives_sp;
		return code->owns_frame_pointer ? interpreter_rule(arch, pool, &code->readings[0])
						: NULL;
	}
	OP_TRY(op_eh_frame_rule(&method->event, offset, arch->machine, arch->register_count, pool,
				&site->rule));
	if (!padded)
		return NULL;
	code->readable = true;
	code->at_function_edge = arch->is_function_edge(padded + OP_CODE_BYTES + offset);
	/* An image holds methods out of place, so a direct call's target would mean nothing. */
	if (arch->call_before(padded + offset + 1, &unused) == OP_CALL_NONE)
		site->call = OP_CALL_NONE;
	return site->rule ? NULL : read_prologue(code, method, offset, host_rule, arch, pool);
}

/* If it can be read as a whole function from here, then it has no frame here. */
struct op_error *op_frames_describe_unannounced(struct op_site *site, struct op_bytes ahead,
						const struct op_arch *arch, struct op_pool *pool)
{
	OP_AUTO_CLEAR(op_prologue_free) struct op_prologue rest = { 0 };

	OP_TRY(op_prologue_read(arch, ahead, pool, &rest));
	site->code->at_function_edge =
		arch->is_function_edge(ahead.at) || (rest.balanced_returns && !rest.other_returns);
	return NULL;
}

static bool find_exported(const struct op_image *image, const char *name, GElf_Sym *symbol)
{
	GElf_Shdr header;
	Elf_Scn *section = op_image_section(image, ".dynsym", &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	for (int i = 0; gelf_getsym(data, i, symbol); i++) {
		const char *found =
			elf_strptr(op_image_elf(image), header.sh_link, symbol->st_name);

		if (symbol->st_shndx != SHN_UNDEF && found && !strcmp(found, name))
			return true;
	}
	return false;
}

/* Any one place could be inside a call's pushes, so take the rule that most places have. */
static struct op_error *body_rule(struct op_modules *modules, struct op_module *module,
				  const GElf_Sym *symbol, const struct op_arch *arch,
				  const struct op_rule **winner)
{
	enum {
		PLACES = 16
	};
	const struct op_rule *rule;
	int lead = 0;

	OP_TRY(op_modules_load(modules, module));
	for (uint64_t i = 1; module->cfi && i < PLACES; i++) {
		struct op_image_addr address = { symbol->st_value + symbol->st_size * i / PLACES };

		OP_TRY(op_cfi_rule(module->cfi, address, arch->register_count, &modules->pool,
				   &rule));
		if (!lead)
			*winner = rule;
		lead += rule == *winner ? 1 : -1;
	}
	return NULL;
}

struct op_error *op_frames_host_rule(struct op_modules *modules, const struct op_space *space,
				     const char *name, const struct op_arch *arch,
				     const struct op_rule **rule)
{
	GElf_Sym symbol;

	*rule = NULL;
	op_vec_each(mapping, &space->mappings) {
		struct op_module *module = mapping->module;

		if (module->image && module->runtime && find_exported(module->image, name, &symbol))
			return body_rule(modules, module, &symbol, arch, rule);
	}
	return NULL;
}
