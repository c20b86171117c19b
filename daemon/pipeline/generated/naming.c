#include "daemon/pipeline/generated/naming.h"

#include <fnmatch.h>
#include <sys/param.h>

#include "daemon/pipeline/generated/frames.h"
#include "daemon/pipeline/generated/inlines.h"

enum {
	/* A run's unnamed places are numbered apart from those of the runs that it is appended to.
	 */
	RUN_SHIFT = 48,
	LONGEST_SEARCH = 20000, /* of the announcements that wait */
};

/* NULL if the process has no ELF file that says, or if it is of another kind of machine. */
static const struct op_arch *arch_of(struct op_process_code *code)
{
	for (size_t i = 0; !code->arch && i < code->space->mappings.count; i++)
		code->arch = op_arch_of_machine(code->space->mappings.at[i].module->header.machine);
	return code->arch;
}

/* The image says which runtime it is of, and what to do. */
static struct op_error *unnamed_module(struct op_process_code *code, struct op_module **module)
{
	struct op_generated *generated = code->generated;
	const struct op_runtime *runtime = code->runtime;

	*module = generated->modules->anonymous;
	if (!runtime || !runtime->advice)
		return NULL;
	struct op_module **known = &generated->unnamed[runtime - op_runtimes];
	if (!*known) {
		bool is_set = generated->settings & op_runtime_bit(runtime);
		const char *label =
			op_pool_printf(&generated->modules->pool, "[anon:%s]", runtime->name);

		OP_TRY_ALLOC(label);
		OP_TRY(op_modules_add(generated->modules, OP_IMAGE_ANONYMOUS, label,
				      is_set ? runtime->advice_when_set ?: (*module)->header.problem
					     : runtime->advice,
				      known));
	}
	*module = *known;
	return NULL;
}

/* Until more is known, any call could return to it. */
static struct op_error *new_site(struct op_process_code *code, struct op_module *module,
				 uint64_t offset, struct op_site **site)
{
	struct op_pool *pool = &code->generated->modules->pool;
	struct op_site_code *known = op_pool_alloc(pool, sizeof(*known));

	OP_TRY_ALLOC(known && (*site = op_pool_alloc(pool, sizeof(**site))));
	*known = (struct op_site_code){ 0 };
	**site = (struct op_site){ module,
				   { offset },
				   .frame = OP_NONE,
				   .knows_call = true,
				   .call = OP_CALL_INDIRECT,
				   .code = known };
	return NULL;
}

static struct op_error *new_unnamed_site(struct op_process_code *code, struct op_site **site)
{
	struct op_generated *generated = code->generated;
	struct op_module *module;

	OP_TRY(unnamed_module(code, &module));
	return new_site(
		code, module,
		((uint64_t)generated->run->id + 1) << RUN_SHIFT | generated->unnamed_sites++, site);
}

struct op_error *op_naming_nowhere(struct op_process_code *code, struct op_site **site)
{
	struct op_generated *generated = code->generated;
	struct op_module *module;

	if (!generated->nowhere) {
		OP_TRY(op_modules_add(
			generated->modules, OP_IMAGE_ANONYMOUS, "[anon:reused]",
			"the address changed hands about then, or got its first code, "
			"and the records are not exact or prompt enough to tell when",
			&module));
		OP_TRY(new_site(code, module, 0, &generated->nowhere));
	}
	*site = generated->nowhere;
	return NULL;
}

/* We are a little behind the process, which may have put other code there since. */
static bool is_still_there(const struct op_process_code *code, const struct op_method *method)
{
	struct op_range addresses = op_code_range(&method->event);
	const struct op_code_entry *entry = op_code_map_find(code->map, addresses);

	if (!entry || entry->method != method || code->sources.pending.count > LONGEST_SEARCH ||
	    !op_space_find(code->space, (struct op_runtime_addr){ addresses.end - 1 }, UINT64_MAX))
		return false;
	op_vec_each(later, &code->sources.pending) {
		const struct op_code_event *event = &later->method->event;
		bool ends_code = event->kind == OP_CODE_LOAD || event->kind == OP_CODE_UNLOAD;

		if (ends_code &&
		    ((event->id && event->id == method->event.id) ||
		     (event->address < addresses.end &&
		      event->address + event->size >= addresses.start + !!event->size)))
			return false;
	}
	return true;
}

/* Runtimes patch code after announcing it, so what the process has now is the better copy. */
static struct op_error *copy_code(struct op_process_code *code, const struct op_method *method,
				  uint8_t **padded)
{
	const struct op_code_event *event = &method->event;

	OP_TRY_ALLOC(*padded = calloc(event->size + 2 * (size_t)OP_CODE_BYTES, 1));
	bool is_read = op_host_read_all(code->spots.host, code->spots.pid,
					(struct op_runtime_addr){ event->address },
					*padded + OP_CODE_BYTES, event->size);
	if (is_read && code->sources.all.count && !code->row->end)
		OP_TRY(op_sources_read(&code->sources, false));
	if (is_read && is_still_there(code, method))
		return NULL;
	if (event->code)
		memcpy(*padded + OP_CODE_BYTES, event->code, event->size);
	else
		free(OP_TAKE(*padded));
	return NULL;
}

static const char *engine_of(const struct op_code_event *event)
{
	if (!(event->flags & OP_CODE_IN_ENGINE))
		return NULL;
	const char *end_of_others = memrchr(event->text, '\0', event->text_size - 1);

	return end_of_others ? end_of_others + 1 : event->text;
}

static struct op_error *place(struct op_process_code *code, struct op_method *method,
			      const struct op_arch *arch)
{
	OP_AUTO_CLEAR(op_listing_free) struct op_listing listing = { 0 };
	const struct op_run *run = code->generated->run;
	struct op_code_event event = method->event;

	if (method->placement && method->placement->session == code->generated->session)
		return NULL;
	op_method_forget_placement(method);
	OP_TRY_ALLOC(method->placement = calloc(1, sizeof(*method->placement)));
	method->placement->session = code->generated->session;
	OP_TRY_ALLOC(method->placement->name =
			     op_pool_string(&code->generated->modules->pool, event.text));
	OP_TRY(copy_code(code, method, &method->placement->padded_code));
	event.code = method->placement->padded_code ? method->placement->padded_code + OP_CODE_BYTES
						    : NULL;
	OP_TRY(op_inlines_list(code->map, &event, &listing));
	op_listing_attach(&listing, &event);
	struct op_batch_origin origin = { code->row->program ?: "unknown",
					  engine_of(&method->event), arch->machine,
					  run->start_since_1970 };
	return op_batches_add(&code->batches, origin, &event, method->placement);
}

static struct op_error *find_host_rule(struct op_process_code *code, const struct op_method *method,
				       const struct op_arch *arch, const struct op_rule **rule)
{
	const struct op_runtime *runtime = code->runtime;

	*rule = NULL;
	if (!runtime || !runtime->host_function ||
	    fnmatch(runtime->hosted_methods, method->event.text, FNM_EXTMATCH))
		return NULL;
	if (!OP_EXCHANGE(code->knows_host_rule, true))
		OP_TRY(op_frames_host_rule(code->generated->modules, code->space,
					   runtime->host_function, arch, &code->host_rule));
	*rule = code->host_rule;
	return NULL;
}

static struct op_error *named_site(struct op_process_code *code, const struct op_mapping *mapping,
				   struct op_method *method, struct op_runtime_addr address,
				   const struct op_arch *arch, struct op_site **out)
{
	struct op_modules *modules = code->generated->modules;
	uint32_t offset = (uint32_t)(address.value - method->event.address);
	const struct op_rule *host_rule;
	struct op_site **site, *native;

	OP_TRY(place(code, method, arch));
	const struct op_placement *placement = method->placement;
	OP_TRY(op_site_map_slot(&placement->module->sites, placement->start.value + offset, NULL,
				&site));
	if ((*out = *site))
		return NULL;
	OP_TRY(new_site(code, placement->module, placement->start.value + offset, site));
	*out = *site;
	(*out)->code->method = placement->name;
	if (!code->generated->call_graphs)
		return NULL;

	OP_TRY(find_host_rule(code, method, arch, &host_rule));
	OP_TRY(op_frames_describe(*out, method, offset, host_rule, arch, &modules->pool));
	if (!mapping->module->image || (*out)->rule)
		return NULL;
	OP_TRY(op_site_get(modules, mapping->module, op_mapping_offset(mapping, address), arch,
			   &native));
	(*out)->rule = native->rule;
	return NULL;
}

static struct op_error *look_at_unannounced(struct op_process_code *code, struct op_spot *spot,
					    const struct op_arch *arch)
{
	enum {
		BEFORE = 32,
		AFTER = 256,
		PAGE = 4096
	};
	const struct op_host *host = code->spots.host;
	size_t before = (size_t)MIN(BEFORE, spot->address % PAGE);
	struct op_runtime_addr start = { spot->address - before };
	uint8_t bytes[BEFORE + AFTER] = { 0 };
	size_t size = host->read_memory ? host->read_memory(host->context, code->spots.pid, start,
							    bytes, before + AFTER)
					: 0;

	if (size <= before)
		return NULL;
	if (code->generated->call_graphs)
		OP_TRY(op_frames_describe_unannounced(
			spot->site, (struct op_bytes){ bytes + before, size - before }, arch,
			&code->generated->modules->pool));
	OP_TRY_ALLOC(spot->fingerprint = malloc(sizeof(*spot->fingerprint)));
	size = MIN(size, sizeof(spot->fingerprint->bytes));
	spot->fingerprint->addresses = (struct op_range){ start.value, start.value + size };
	spot->fingerprint->read_at = host->now(host->context);
	memcpy(spot->fingerprint->bytes, bytes, size);
	return NULL;
}

struct op_error *op_naming_give_site(struct op_process_code *code, const struct op_mapping *mapping,
				     struct op_method *method, struct op_spot *spot)
{
	const struct op_arch *arch = arch_of(code);
	struct op_site *named = NULL;

	if (method && arch)
		OP_TRY(named_site(code, mapping, method, (struct op_runtime_addr){ spot->address },
				  arch, &named));
	if (named && !spot->waits) {
		spot->site = named;
		return NULL;
	}
	OP_TRY(new_unnamed_site(code, &spot->site));
	if (named) {
		spot->site->rule = named->rule;
		*spot->site->code = *named->code;
		return NULL;
	}
	return arch ? look_at_unannounced(code, spot, arch) : NULL;
}

static struct op_error *frame_of(struct op_process_code *code, struct op_module *module,
				 struct op_file_offset offset, struct op_frame *frame)
{
	frame->offset = offset;
	return op_namer_image(code->generated->namer, module, &frame->image);
}

static struct op_error *store_binding(struct op_process_code *code, const struct op_spot *spot)
{
	const struct op_arch *arch = arch_of(code);
	struct op_method *method = spot->method;
	struct op_frame from, to;
	struct op_site *nowhere;

	/* The unwinder only looked there. */
	if (spot->is_closed && spot->site->frame == OP_NONE)
		return NULL;
	OP_TRY(frame_of(code, spot->site->module, spot->site->offset, &from));
	if (method && arch) {
		OP_TRY(place(code, method, arch));
		struct op_file_offset offset = { method->placement->start.value + spot->address -
						 method->event.address };
		OP_TRY(frame_of(code, method->placement->module, offset, &to));
	} else {
		OP_TRY(op_naming_nowhere(code, &nowhere));
		OP_TRY(frame_of(code, nowhere->module, nowhere->offset, &to));
	}
	return op_writer_bind(code->generated->writer, from, to);
}

struct op_error *op_naming_store_bindings(struct op_process_code *code)
{
	op_vec_each(spot, &code->spots.changed)
		OP_TRY(store_binding(code, *spot));
	op_spots_forget_changes(&code->spots);
	return NULL;
}
