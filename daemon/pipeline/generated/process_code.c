#include "daemon/pipeline/generated/process_code.h"

#include <sys/param.h>

#include "daemon/pipeline/generated/naming.h"
#include "daemon/pipeline/parking.h"
#include "libop/base/clock.h"

struct op_process_code *op_process_code_open(struct op_generated *generated,
					     const struct op_process *row,
					     const struct op_space *space)
{
	struct op_process_code *code = malloc(sizeof(*code));

	if (!code)
		return NULL;
	*code = (struct op_process_code){
		generated,
		row,
		space,
		.sources = { &generated->sources, row->pid, row->start },
		.spots = { generated->sources.host, row->pid },
		.batches = { generated->modules, generated->namer, generated->writer },
	};
	return code;
}

void op_process_code_close(struct op_process_code *code)
{
	if (!code)
		return;
	op_sources_free(&code->sources);
	op_spots_free(&code->spots);
	op_code_map_release(code->map);
	op_batches_end(&code->batches);
	op_overlays_clear(&code->overlays);
	free(code);
}

void op_process_code_renew(struct op_process_code *code)
{
	op_spots_free(&code->spots);
	op_batches_end(&code->batches);
	code->batches.writer = code->generated->writer;
	code->host_rule = NULL;
	code->knows_host_rule = false;
}

static struct op_error *apply(struct op_process_code *code, struct op_announcement announcement)
{
	OP_AUTO(op_method_release) struct op_method *method = announcement.method;
	struct op_moment when = { announcement.times.start, announcement.times.end };
	const struct op_mapping *mapping = op_space_find(
		code->space, (struct op_runtime_addr){ method->event.address }, UINT64_MAX);
	bool is_module =
		method->event.kind == OP_CODE_MODULE || method->event.kind == OP_CODE_MODULE_END;
	const char *fault;

	code->covers_files |= is_module || (method->event.kind == OP_CODE_LOAD && mapping &&
					    mapping->module->image);
	if (is_module)
		OP_TRY(op_overlays_announce(&code->overlays, code->generated->modules,
					    code->row->pid, &method->event, &fault));
	else
		OP_TRY(op_code_map_apply(&code->map, method, when, &code->spots, &fault));
	if (fault)
		op_sources_refuse(&code->sources, 1, "its announcements", fault);
	return NULL;
}

static struct op_error *apply_until(struct op_process_code *code, uint64_t time)
{
	__auto_type pending = &code->sources.pending;
	size_t applied = 0;

	for (; applied < pending->count && pending->at[applied].times.start <= time; applied++) {
		struct op_announcement announcement = pending->at[applied];

		pending->at[applied].method = NULL;
		OP_TRY(apply(code, announcement));
	}
	op_vec_drop_front(pending, applied);
	return op_naming_store_bindings(code);
}

/* What was announced before `time` is in its file by then, so a reading after that has it all. */
struct op_error *op_process_code_advance(struct op_process_code *code, uint64_t time)
{
	struct op_sources *sources = &code->sources;

	if (op_sources_are_read(sources) && sources->read_at <= time)
		OP_TRY(op_sources_read(sources, false));
	return apply_until(code, time);
}

struct op_error *op_process_code_seek_map(struct op_process_code *code, uint64_t time)
{
	const struct op_host *host = code->generated->sources.host;

	if (code->sources.wants_map || !(host->is_live || host->open_perf_map))
		return op_process_code_advance(code, time);
	code->sources.wants_map = true;
	OP_TRY(op_sources_read(&code->sources, false));
	return apply_until(code, time);
}

static struct op_error *unload(struct op_process_code *code, struct op_range addresses,
			       uint64_t time)
{
	struct op_code_event event = { .kind = OP_CODE_UNLOAD,
				       .size = (uint32_t)MIN(addresses.end - addresses.start,
							     UINT32_MAX),
				       .time = time,
				       .address = addresses.start };
	struct op_announcement announcement = { { time, time } };

	if (addresses.start >= addresses.end || !op_code_map_find(code->map, addresses))
		return NULL;
	OP_TRY(op_method_create(&event, &code->generated->sources.code_held, &announcement.method));
	return apply(code, announcement);
}

/*
 * A change of protection looks like a new mapping, and may follow the announcement. So methods end
 * only where a file takes the place of other code.
 */
struct op_error *op_process_code_remap(struct op_process_code *code,
				       const struct op_mapping *mapping)
{
	struct op_range new = mapping->addresses;
	bool is_anonymous = op_module_is_generated(mapping->module);

	if (!is_anonymous || code->sources.all.count)
		OP_TRY(op_process_code_advance(code, mapping->since));
	OP_TRY(op_overlays_remap(&code->overlays, code->generated->modules, mapping));
	if (is_anonymous || !op_code_map_find(code->map, new))
		return NULL;
	op_vec_each(old, &code->space->mappings) {
		struct op_range shared = { MAX(new.start, old->addresses.start),
					   MIN(new.end, old->addresses.end) };

		if (old->module != mapping->module)
			OP_TRY(unload(code, shared, mapping->since));
	}
	code->covers_files |= !!mapping->module->image;
	return NULL;
}

struct op_error *op_process_code_end(struct op_process_code *code, bool has_exited)
{
	if (op_sources_are_read(&code->sources))
		OP_TRY(op_sources_read(&code->sources, has_exited));
	OP_TRY(apply_until(code, UINT64_MAX));
	return op_batches_store(&code->batches);
}

/*
 * A jitdump's records may come long after their times. So its spots last only for an era, and each
 * can be bound by its own times. Eras grow, to keep their number small while the dump is silent.
 */
static bool is_of_past_era(const struct op_process_code *code, const struct op_spot *spot,
			   uint64_t time)
{
	enum {
		ERAS_TO_GROW_BY_E = 128
	};
	uint64_t silence = time - MIN(time, code->sources.newest);

	if (!spot->waits)
		return code->sources.lags;
	return code->sources.has_dump &&
	       time - spot->first_hit > MAX(4 * OP_MILLISECOND, silence / ERAS_TO_GROW_BY_E);
}

static struct op_error *site_in(struct op_process_code *code, const struct op_mapping *overlay,
				const struct op_probe *probe, struct op_site **site)
{
	if (overlay->since > probe->time)
		return op_naming_nowhere(code, site);
	OP_TRY(op_modules_hit(probe->modules, overlay, probe->tid, probe->time));
	return op_site_get(
		probe->modules, overlay->module, op_mapping_offset(overlay, probe->address),
		code->generated->call_graphs ? op_arch_of_machine(overlay->module->header.machine)
					     : NULL,
		site);
}

/*
 * A known runtime is trusted not to free unannounced code and fill its place between two readings
 * of its map. Doubting that would cost a fifth of the samples of a Node that keeps compiling.
 */
static uint64_t sure_from(const struct op_process_code *code, const struct op_code_entry *entry)
{
	return code->runtime ? entry->since : MAX(entry->since, entry->method->sure_from);
}

static struct op_error *new_spot(struct op_process_code *code, const struct op_probe *probe,
				 struct op_site **site)
{
	const struct op_module *mapped = probe->mapping->module;
	struct op_spot spot = { .address = probe->address.value,
				.first_hit = probe->time,
				.last_hit = probe->time };
	const struct op_mapping *overlay = NULL;

	code->spots.pid = probe->tid;
	if (!code->sources.wants_map && !mapped->image)
		OP_TRY(op_process_code_seek_map(code, probe->time));

	const struct op_code_entry *entry =
		op_code_map_find(code->map, (struct op_range){ spot.address, spot.address + 1 });
	struct op_method *method = entry ? entry->method : NULL;
	if (!entry)
		OP_TRY(op_overlays_seek(&code->overlays, probe, &overlay));
	if (overlay)
		return site_in(code, overlay, probe, site);
	if (!method && mapped->header.kind != OP_IMAGE_ANONYMOUS &&
	    (mapped->image || !code->sources.all.count))
		return NULL;
	if (method && sure_from(code, entry) > probe->time) {
		code->generated->last_unsure_at = probe->time;
		return op_naming_nowhere(code, site);
	}

	spot.waits = !method || code->sources.lags;
	spot.follows_method = entry;
	spot.method = spot.waits ? method : NULL;
	OP_TRY(op_naming_give_site(code, probe->mapping, method, &spot));
	*site = spot.site;
	return op_spots_add(&code->spots, spot);
}

struct op_error *op_process_code_site(struct op_process_code *code,
				      const struct op_mapping *mapping,
				      struct op_runtime_addr address, uint64_t time, uint32_t tid,
				      struct op_site **site)
{
	struct op_probe probe = { code->generated->modules, mapping, address, time, tid };
	const struct op_mapping *overlay;

	*site = NULL;
	OP_TRY(op_overlays_find(&code->overlays, &probe, &overlay));
	if (overlay)
		return site_in(code, overlay, &probe, site);

	struct op_spot *known = op_spots_find(&code->spots, address);
	if (!known || is_of_past_era(code, known, time))
		return new_spot(code, &probe, site);
	known->last_hit = time;
	*site = known->site;
	return NULL;
}
