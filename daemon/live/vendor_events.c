#include "config.h"

#include "daemon/live/vendor_events.h"

#include "libop/base/optional.h"

#define JOB "look up the CPU's own events"

#ifdef HAVE_LIBPFM

#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

#define EACH_CALL(CALL)                                                                            \
	CALL(initialize)                                                                           \
	CALL(strerror)                                                                             \
	CALL(find_event)                                                                           \
	CALL(get_pmu_info)                                                                         \
	CALL(get_event_info)                                                                       \
	CALL(get_event_next)                                                                       \
	CALL(get_event_attr_info)                                                                  \
	CALL(get_os_event_encoding)

static struct {
#define DECLARE(name) __typeof__(pfm_##name) *(name);
	EACH_CALL(DECLARE)
	bool is_loaded;
} pfm;

/* Its tables take 40,000 relocations, which only a program at a fixed address does not wait for. */
static bool bind_calls(void)
{
#ifdef OP_STATIC
#define BIND(name) pfm.name = pfm_##name;
#else
#define BIND(name)                                                                                 \
	if (!library || !(pfm.name = dlsym(library, "pfm_" #name)))                                \
		return false;
	void *library = dlopen("libpfm.so.4", RTLD_NOW);
#endif
	EACH_CALL(BIND)
	return true;
}

struct op_error *op_vendor_load(void)
{
	if (pfm.is_loaded)
		return NULL;
	if (!bind_calls())
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED, "cannot " JOB ": %s", dlerror()),
			"install libpfm4");
	/* It fails on a CPU that it does not know, and then finds no event. */
	pfm.initialize();
	pfm.is_loaded = true;
	return NULL;
}

static bool find_core_pmu(int number, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return pfm.get_pmu_info((pfm_pmu_t)number, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

static bool get_event(int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return index >= 0 && pfm.get_event_info(index, PFM_OS_NONE, event) == PFM_SUCCESS;
}

static bool get_mask(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return pfm.get_event_attr_info(event->idx, index, PFM_OS_NONE, mask) == PFM_SUCCESS &&
	       mask->type == PFM_ATTR_UMASK;
}

/* libpfm4 also has the kernel's generic events, and those of caches and buses that cores share. */
static bool find_core_event(const char *name, pfm_event_info_t *event)
{
	pfm_pmu_info_t pmu;

	return get_event(pfm.find_event(name), event) && find_core_pmu((int)event->pmu, &pmu);
}

const char *op_vendor_cpu(void)
{
	pfm_pmu_info_t pmu;
	const char *name = NULL;

	if (!op_succeeded(op_vendor_load()))
		return NULL;
	for (int number = 0; number < PFM_PMU_MAX; number++)
		if (find_core_pmu(number, &pmu) && (!name || pmu.is_dfl))
			name = pmu.desc;
	return name;
}

struct op_error *op_vendor_assume(const char *cpu_type)
{
	static const char *const oprofile_types[][2] = {
		{ "i386/atom", "atom" },
		{ "i386/core_2", "core" },
		{ "i386/core_i7", "nhm" },
		{ "i386/nehalem", "nhm" },
		{ "i386/westmere", "wsm" },
		{ "i386/sandybridge", "snb" },
		{ "i386/ivybridge", "ivb" },
		{ "i386/haswell", "hsw" },
		{ "i386/broadwell", "bdw" },
		{ "i386/skylake", "skl" },
		{ "i386/silvermont", "slm" },
		{ "i386/goldmont", "glm" },
		{ "i386/knightslanding", "knl" },
		{ "x86-64/hammer", "amd64_k8_revf" },
		{ "x86-64/family10", "amd64_fam10h_barcelona" },
		{ "x86-64/family15h", "amd64_fam15h_interlagos" },
	};
	const char *name = cpu_type;
	pfm_pmu_info_t pmu;

	for (size_t i = 0; i < OP_COUNT_OF(oprofile_types); i++)
		if (!strcasecmp(cpu_type, oprofile_types[i][0]))
			name = oprofile_types[i][1];
	OP_TRY_ALLOC(!setenv("LIBPFM_FORCE_PMU", name, true));
	OP_TRY(op_vendor_load());
	/* It would also take the start of a name. */
	for (int number = 0; number < PFM_PMU_MAX; number++)
		if (find_core_pmu(number, &pmu) && !strcasecmp(pmu.name, name))
			return NULL;
	return op_error_remedy(
		op_error_new(OP_EUSAGE, "the CPU type '%s' is not known", cpu_type),
		"name a CPU of this architecture as libpfm4 does, such as skl, icx or "
		"amd64_fam19h_zen3");
}

static uint64_t unit_mask_of(uint64_t config)
{
#if defined(__x86_64__) || defined(__i386__)
	return config >> 8 & 0xff;
#else
	(void)config;
	return 0;
#endif
}

static struct op_error *bad_masks(const char *name, const char *masks, const char *why)
{
	return op_error_remedy(
		op_error_new(OP_EUSAGE, "the event '%s%s' is not valid: %s", name, masks, why),
		"'opsis events --all %s' lists its unit masks", name);
}

struct op_error *op_vendor_encode(const char *name, const char *masks, struct op_event_spec *event)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	char text[2 * OP_EVENT_NAME_SIZE];
	pfm_event_info_t known;

	OP_TRY(op_vendor_load());
	if (!find_core_event(name, &known))
		return op_error_new(OP_ENOTFOUND, "unknown event '%s'", name);
	snprintf(text, sizeof(text), "%s%s", name, masks);
	int result =
		pfm.get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
	if (result != PFM_SUCCESS)
		return bad_masks(known.name, masks, pfm.strerror(result));
	if (attr.exclude_host || (attr.exclude_user && attr.exclude_kernel))
		return bad_masks(known.name, masks, "guests and hypervisors cannot be measured");

	snprintf(event->name, sizeof(event->name), "%s%s", known.name, masks);
	for (char *letter = event->name; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	event->config2 = attr.config2;
	event->unit_mask = unit_mask_of(attr.config);
	event->user = !attr.exclude_user;
	event->kernel = attr.exclude_kernel ? OP_KERNEL_EXCLUDED : OP_KERNEL_IF_ALLOWED;
	return NULL;
}

const char *op_vendor_description(const char *name)
{
	pfm_event_info_t event;

	return op_succeeded(op_vendor_load()) && find_core_event(name, &event) ? event.desc : NULL;
}

static struct op_error *list_event(const char *pmu, const pfm_event_info_t *event,
				   op_vendor_entry_vec *entries)
{
	struct op_vendor_entry entry = { pmu, event->name, NULL, event->desc, event->code };
	pfm_event_attr_info_t mask;

	OP_TRY(op_vec_push(entries, entry));
	for (int i = 0; i < event->nattrs; i++) {
		if (!get_mask(event, i, &mask))
			continue;
		entry.mask = mask.name;
		entry.description = mask.desc;
		entry.is_default = mask.is_dfl;
		OP_TRY(op_vec_push(entries, entry));
	}
	return NULL;
}

struct op_error *op_vendor_list(op_vendor_entry_vec *entries)
{
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	OP_TRY(op_vendor_load());
	for (int number = 0; number < PFM_PMU_MAX; number++) {
		if (!find_core_pmu(number, &pmu))
			continue;
		for (int i = pmu.first_event; get_event(i, &event); i = pfm.get_event_next(i))
			OP_TRY(list_event(pmu.name, &event, entries));
	}
	return NULL;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct op_error *op_vendor_load(void)
{
	return op_error_built_without(JOB, "libpfm4", "libpfm4-dev");
}

struct op_error *op_vendor_assume(const char *cpu_type)
{
	return op_vendor_load();
}

const char *op_vendor_cpu(void)
{
	return NULL;
}

struct op_error *op_vendor_encode(const char *name, const char *masks, struct op_event_spec *event)
{
	return op_vendor_load();
}

const char *op_vendor_description(const char *name)
{
	return NULL;
}

struct op_error *op_vendor_list(op_vendor_entry_vec *entries)
{
	return op_vendor_load();
}

#endif
