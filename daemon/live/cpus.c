#include "daemon/live/cpus.h"

#include <glob.h>
#include <limits.h>
#include <linux/perf_event.h>

#include "libop/base/file.h"
#include "libop/base/parse.h"

/* `path` is the file `cpus`, which only the PMUs of cores have. */
static struct op_error *add_pmu(struct op_cpus *cpus, char *path)
{
	OP_AUTO_VEC op_range_vec numbers = { 0 };
	OP_AUTO_FREE char *list = NULL;
	OP_AUTO_FREE char *type = NULL;
	size_t length = strlen(cpus->pmus);

	OP_TRY(op_file_read_text(&list, "%s", path));
	if (!*list)
		return NULL;
	*strrchr(path, '/') = '\0';
	OP_TRY(op_file_read_text(&type, "%s/type", path));
	OP_TRY(op_parse_ranges(list, &numbers));
	op_vec_each(cpu, &cpus->all) {
		if (op_ranges_hold(&numbers, cpu->number))
			cpu->pmu_type = (uint32_t)strtoul(type, NULL, 10);
	}
	snprintf(cpus->pmus + length, sizeof(cpus->pmus) - length, "%s%s:%s", length ? " " : "",
		 op_path_base(path), list);
	return NULL;
}

/* A bare container may have /proc alone. There, each CPU that is online has a line of times. */
static struct op_error *read_without_sysfs(struct op_cpus *cpus)
{
	OP_AUTO_FREE char *times = NULL;

	OP_TRY(op_file_read_text(&times, "/proc/stat"));
	for (char *at = times; (at = strstr(at, "\ncpu"));) {
		uint32_t number = (uint32_t)strtoul(at + strlen("\ncpu"), &at, 10);

		OP_TRY(op_vec_push(&cpus->all, (struct op_cpu){ number, 0 }));
	}
	return NULL;
}

struct op_error *op_cpus_read(const char *sysfs, struct op_cpus *cpus)
{
	OP_AUTO_CLEAR(globfree) glob_t pmus = { 0 };
	OP_AUTO_VEC op_range_vec online = { 0 };
	OP_AUTO_FREE char *list = NULL;
	char pattern[PATH_MAX];

	if (!op_succeeded(op_file_read_text(&list, "%s/devices/system/cpu/online", sysfs)))
		return read_without_sysfs(cpus);
	OP_TRY(op_parse_ranges(list, &online));
	op_vec_each(range, &online) {
		for (uint64_t number = range->start; number < range->end; number++)
			OP_TRY(op_vec_push(&cpus->all, (struct op_cpu){ (uint32_t)number, 0 }));
	}

	snprintf(pattern, sizeof(pattern), "%s/bus/event_source/devices/*/cpus", sysfs);
	if (!glob(pattern, 0, NULL, &pmus) && pmus.gl_pathc > 1)
		for (size_t i = 0; i < pmus.gl_pathc; i++)
			OP_TRY(add_pmu(cpus, pmus.gl_pathv[i]));
	return NULL;
}

uint64_t op_cpu_hardware_config(const struct op_cpu *cpu, uint64_t config)
{
	return (uint64_t)cpu->pmu_type << PERF_PMU_TYPE_SHIFT | config;
}
