#include "daemon/pipeline/embedded/overlays.h"

#include <sys/param.h>

#include "libop/base/clock.h"

#define NEVER UINT64_MAX
#define LEAST_PAUSE (50 * OP_MILLISECOND)

enum {
	PAGE = 4096,
	PAUSE_PER_SEARCH_TIME = 100,
};

void op_overlays_clear(struct op_overlays *overlays)
{
	op_space_clear(&overlays->code);
	op_space_clear(&overlays->enclaves);
}

struct op_error *op_overlays_copy(struct op_overlays *to, const struct op_overlays *from)
{
	OP_TRY(op_space_copy(&to->code, &from->code));
	return op_space_copy(&to->enclaves, &from->enclaves);
}

/* Where there is no overlay, a space holds one of these modules: */
static bool is_blank(const struct op_modules *modules, const struct op_mapping *overlay)
{
	return overlay->module == modules->anonymous || /* nothing was found, up to `check_at` */
	       overlay->module == modules->unmapped;	/* one has gone, at `since` */
}

static struct op_error *blank(struct op_space *space, struct op_modules *modules,
			      struct op_range addresses, uint64_t time)
{
	return op_space_map(space, (struct op_mapping){ addresses, .since = time,
							.module = modules->unmapped });
}

/* The index of the first that ends after `address`. */
static size_t first_from(const struct op_space *space, uint64_t address)
{
	size_t rank = op_ranges_rank(space->mappings.at, space->mappings.count,
				     sizeof(*space->mappings.at), address);

	return rank - (rank && space->mappings.at[rank - 1].addresses.end > address);
}

#define EACH_WITHIN(index, space, range)                                                           \
	for (size_t index = first_from(space, (range).start);                                      \
	     (index) < (space)->mappings.count &&                                                  \
	     (space)->mappings.at[index].addresses.start < (range).end;                            \
	     (index)++)

/* What is left of a module that another has overwritten is dead too. */
static struct op_error *end_modules(struct op_overlays *overlays, struct op_modules *modules,
				    struct op_range addresses, uint64_t time)
{
	EACH_WITHIN(i, &overlays->enclaves, addresses) {
		struct op_mapping old = overlays->enclaves.mappings.at[i];

		if (is_blank(modules, &old))
			continue;
		OP_TRY(blank(&overlays->code, modules, old.addresses, time));
		OP_TRY(blank(&overlays->enclaves, modules, old.addresses, time));
	}
	return NULL;
}

/* What is added to a linked address to give the process's. */
static uint64_t load_bias(const struct op_image_info *info, const struct op_code_event *event)
{
	const op_segment_vec *segments = event->size ? &info->segments : &info->loads;
	size_t index = event->size - !!event->size;

	return event->address -
	       (index < segments->count ? segments->at[index].address / PAGE * PAGE : 0);
}

static struct op_error *lay_code(struct op_overlays *overlays, struct op_module *module,
				 const struct op_code_event *event)
{
	struct op_mapping overlay = { { event->address, event->other },
				      -event->address,
				      .module = module,
				      .check_at = NEVER,
				      .is_announced = true };
	const struct op_image_info *info = module->image ? op_image_info(module->image) : NULL;

	if (!info)
		return op_space_map(&overlays->code, overlay);
	op_vec_each(segment, &info->segments) {
		uint64_t start = load_bias(info, event) + segment->address;

		overlay.addresses = (struct op_range){
			MAX(start, event->address),
			MIN(start + (segment->offsets.end - segment->offsets.start), event->other)
		};
		overlay.offset_less_address = segment->offsets.start - start;
		if (overlay.addresses.start < overlay.addresses.end)
			OP_TRY(op_space_map(&overlays->code, overlay));
	}
	return NULL;
}

static struct op_error *module_of(struct op_modules *modules, uint32_t pid,
				  const struct op_code_event *event, struct op_module **module)
{
	struct op_record record = { OP_RECORD_MAP,	   pid, pid, 0, event->time, event->text,
				    .map.inode = event->id };
	struct op_module *spare = NULL;
	struct op_mapping mapping;

	if (!event->id || *event->text != '/')
		return op_modules_stand_in(
			modules, event->text,
			"it was announced, but its loader's process could not open it", module);
	if (event->flags & OP_CODE_OTHER_FILE)
		return op_modules_stand_in(
			modules, event->text,
			"it was announced, but is not the code that was in memory", module);
	OP_TRY(op_modules_mapping(modules, &record, &mapping));
	if (!op_module_file(mapping.module))
		OP_TRY(op_probe_spare(&(struct op_probe){ modules, &mapping, .tid = pid },
				      event->id, &spare));
	*module = spare ?: mapping.module;
	return NULL;
}

struct op_error *op_overlays_announce(struct op_overlays *overlays, struct op_modules *modules,
				      uint32_t pid, const struct op_code_event *event,
				      const char **fault)
{
	struct op_range addresses = { event->address, event->other };
	struct op_module *module, *on_hardware;

	*fault = NULL;
	if (event->kind == OP_CODE_MODULE_END)
		return end_modules(overlays, modules,
				   (struct op_range){ event->address, event->address + 1 },
				   event->time);
	if (addresses.start >= addresses.end) {
		*fault = "the range of a module is empty or wraps around";
		return NULL;
	}
	OP_TRY(end_modules(overlays, modules, addresses, event->time));
	OP_TRY(blank(&overlays->code, modules, addresses, event->time));
	OP_TRY(op_modules_stand_in(modules, event->text, OP_ENCLAVE_PROBLEM, &on_hardware));
	OP_TRY(op_space_map(&overlays->enclaves,
			    (struct op_mapping){ addresses, .module = on_hardware }));
	OP_TRY(module_of(modules, pid, event, &module));
	return lay_code(overlays, module, event);
}

struct op_error *op_overlays_remap(struct op_overlays *overlays, struct op_modules *modules,
				   const struct op_mapping *mapping)
{
	/* An ordinary library names itself. */
	if (mapping->module->image && !mapping->may_hold)
		OP_TRY(end_modules(overlays, modules, mapping->addresses, mapping->since));
	EACH_WITHIN(i, &overlays->code, mapping->addresses) {
		overlays->code.mappings.at[i].check_at = 0;
		overlays->code.mappings.at[i].is_remapped = true;
	}
	return NULL;
}

static uint64_t now(const struct op_probe *probe)
{
	const struct op_host *host = probe->modules->host;

	return host->now ? host->now(host->context) : probe->time;
}

/* Code that is in no file can be overwritten with no record, so each batch of samples checks it. */
static uint64_t next_check(const struct op_probe *probe, const struct op_mapping *overlay)
{
	return overlay->is_announced || overlay->module->header.embedded_offset ? NEVER
										: now(probe);
}

struct op_error *op_overlays_find(struct op_overlays *overlays, const struct op_probe *probe,
				  const struct op_mapping **out)
{
	struct op_mapping *overlay = op_ranges_find(&overlays->code.mappings, probe->address.value);

	*out = NULL;
	if (!overlay || is_blank(probe->modules, overlay))
		return NULL;
	if (probe->time >= overlay->check_at) {
		/* One that we found is found again, if it is still there. */
		if (overlay->is_remapped && !overlay->is_announced)
			return blank(&overlays->code, probe->modules, overlay->addresses, 0);
		if (op_probe_compare(probe, overlay) == OP_CODE_DIFFERENT)
			return blank(&overlays->code, probe->modules, overlay->addresses,
				     now(probe));
		overlay->check_at = next_check(probe, overlay);
	}
	*out = overlay;
	return NULL;
}

static bool is_own_code(const struct op_probe *probe)
{
	struct op_image_addr unused;

	return !probe->mapping->module->shortfall &&
	       op_module_address(probe->mapping->module,
				 op_mapping_offset(probe->mapping, probe->address), &unused);
}

static struct op_error *search(const struct op_probe *probe, struct op_mapping *overlay)
{
	OP_TRY(op_probe_container(probe, overlay));
	if (!overlay->module && !is_own_code(probe))
		OP_TRY(op_probe_neighbours(probe, overlay));
	if (!overlay->module && !is_own_code(probe) &&
	    probe->mapping->may_hold == OP_HOLDS_ANY_IMAGE)
		OP_TRY(op_probe_memory(probe, overlay));
	return NULL;
}

/* Whether the kernel's record of the mapping shows that `found` was there from the start. */
static bool is_vouched_for(const struct op_mapping *mapping, const struct op_module *found)
{
	const char *build_id = mapping->module->header.identity.build_id.hex;

	return found->carrier || (!mapping->is_writable && *build_id &&
				  !strcmp(build_id, found->header.identity.build_id.hex));
}

/* The part of the mapping around the address that no overlay has. */
static struct op_range gap_around(const struct op_space *space, const struct op_probe *probe)
{
	struct op_range gap = probe->mapping->addresses;

	EACH_WITHIN(i, space, probe->mapping->addresses) {
		const struct op_mapping *other = &space->mappings.at[i];

		if (is_blank(probe->modules, other))
			continue;
		if (other->addresses.end <= probe->address.value)
			gap.start = other->addresses.end;
		else
			gap.end = MIN(gap.end, other->addresses.start);
	}
	return gap;
}

struct op_error *op_overlays_seek(struct op_overlays *overlays, const struct op_probe *probe,
				  const struct op_mapping **out)
{
	const struct op_mapping *known =
		op_ranges_find(&overlays->code.mappings, probe->address.value);
	struct op_mapping overlay = { 0 };

	*out = NULL;
	if (!probe->mapping->may_hold ||
	    (known && known->module == probe->modules->anonymous && probe->time < known->check_at))
		return NULL;
	uint64_t since = known ? known->since : 0, start = now(probe);
	OP_TRY(search(probe, &overlay));
	bool is_found = overlay.module;
	if (is_found) {
		overlay.check_at = next_check(probe, &overlay);
		/* Until we looked, another image may have been there. */
		if (!is_vouched_for(probe->mapping, overlay.module))
			since = start;
	} else {
		uint64_t end = now(probe);

		overlay = (struct op_mapping){
			gap_around(&overlays->code, probe), .module = probe->modules->anonymous,
			.check_at = is_own_code(probe)
					    ? NEVER
					    : end + MAX(LEAST_PAUSE,
							(end - start) * PAUSE_PER_SEARCH_TIME)
		};
	}
	overlay.since = since;
	OP_TRY(op_space_map(&overlays->code, overlay));
	if (is_found)
		*out = op_ranges_find(&overlays->code.mappings, probe->address.value);
	return NULL;
}
