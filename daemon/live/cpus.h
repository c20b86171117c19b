/* The CPUs that are online, and on a hybrid machine the PMU that counts for each. */
#ifndef OP_LIVE_CPUS_H
#define OP_LIVE_CPUS_H

#include "libop/base/vec.h"

struct op_cpu {
	uint32_t number;
	uint32_t pmu_type; /* 0 unless there are several kinds of core */
};

struct op_cpus {
	OP_VEC(struct op_cpu) all;
	char pmus[256]; /* such as "cpu_atom:8-15 cpu_core:0-7", or "" */
};

/* `sysfs` is "/sys". `cpus` starts zeroed; free `cpus->all` afterwards. */
OP_MUST_CHECK struct op_error *op_cpus_read(const char *sysfs, struct op_cpus *cpus);

/* The config of a generic hardware event on that CPU. */
uint64_t op_cpu_hardware_config(const struct op_cpu *cpu, uint64_t config);

#endif
