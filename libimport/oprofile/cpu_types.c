#include "libimport/oprofile/cpu_types.h"

#include "libop/base/cleanup.h"

enum {
	RENUMBERED_IN_VERSION = 0x13
};

/* In the order of their numbers. Release 1.0 dropped some, and closed the gaps. */
static const struct {
	const char *type, *name;
	bool was_dropped;
} cpus[] = {
	{ "i386/ppro", "Pentium Pro" },
	{ "i386/pii", "PII" },
	{ "i386/piii", "PIII" },
	{ "i386/athlon", "Athlon" },
	{ "timer", "CPU with timer interrupt" },
	{ "rtc", "CPU with RTC device", true },
	{ "i386/p4", "P4 / Xeon" },
	{ "ia64/ia64", "IA64", true },
	{ "ia64/itanium", "Itanium", true },
	{ "ia64/itanium2", "Itanium 2", true },
	{ "x86-64/hammer", "AMD64 processors" },
	{ "i386/p4-ht", "P4 / Xeon with 2 hyper-threads" },
	{ "alpha/ev4", "Alpha EV4", true },
	{ "alpha/ev5", "Alpha EV5", true },
	{ "alpha/pca56", "Alpha PCA56", true },
	{ "alpha/ev6", "Alpha EV6", true },
	{ "alpha/ev67", "Alpha EV67" },
	{ "i386/p6_mobile", "Pentium M (P6 core)" },
	{ "arm/xscale1", "ARM/XScale PMU1" },
	{ "arm/xscale2", "ARM/XScale PMU2" },
	{ "ppc64/power4", "ppc64 POWER4" },
	{ "ppc64/power5", "ppc64 POWER5" },
	{ "ppc64/power5+", "ppc64 POWER5+" },
	{ "ppc64/970", "ppc64 970" },
	{ "mips/20K", "MIPS 20K" },
	{ "mips/24K", "MIPS 24K" },
	{ "mips/25K", "MIPS 25K" },
	{ "mips/34K", "MIPS 34K" },
	{ "mips/5K", "MIPS 5K" },
	{ "mips/r10000", "MIPS R10000" },
	{ "mips/r12000", "MIPS R12000" },
	{ "mips/rm7000", "QED RM7000" },
	{ "mips/rm9000", "PMC-Sierra RM9000" },
	{ "mips/sb1", "Sibyte SB1" },
	{ "mips/vr5432", "NEC VR5432" },
	{ "mips/vr5500", "NEC VR5500" },
	{ "ppc/e500", "e500" },
	{ "ppc/e500v2", "e500v2" },
	{ "i386/core", "Core Solo / Duo" },
	{ "ppc/7450", "PowerPC G4" },
	{ "i386/core_2", "Core 2" },
	{ "ppc64/power6", "ppc64 POWER6" },
	{ "ppc64/970MP", "ppc64 970MP" },
	{ "ppc64/cell-be", "ppc64 Cell Broadband Engine", true },
	{ "x86-64/family10", "AMD64 family10" },
	{ "ppc64/pa6t", "ppc64 PA6T", true },
	{ "arm/mpcore", "ARM 11MPCore" },
	{ "arm/armv6", "ARM V6 PMU" },
	{ "ppc64/power5++", "ppc64 POWER5++" },
	{ "ppc/e300", "e300" },
	{ "avr32", "AVR32", true },
	{ "arm/armv7", "ARM Cortex-A8" },
	{ "i386/arch_perfmon", "Intel Architectural Perfmon" },
	{ "x86-64/family11h", "AMD64 family11h" },
	{ "ppc64/power7", "ppc64 POWER7" },
	{ "ppc64/ibm-compat-v1", "ppc64 compat version 1", true },
	{ "i386/core_i7", "Intel Core/i7" },
	{ "i386/atom", "Intel Atom" },
	{ "mips/loongson2", "Loongson2" },
	{ "i386/nehalem", "Intel Nehalem microarchitecture" },
	{ "arm/armv7-ca9", "ARM Cortex-A9" },
	{ "mips/74K", "MIPS 74K" },
	{ "mips/1004K", "MIPS 1004K" },
	{ "x86-64/family12h", "AMD64 family12h" },
	{ "x86-64/family14h", "AMD64 family14h" },
	{ "x86-64/family15h", "AMD64 family15h" },
	{ "i386/westmere", "Intel Westmere microarchitecture" },
	{ "arm/armv7-scorpion", "ARMv7 Scorpion" },
	{ "arm/armv7-scorpionmp", "ARMv7 ScorpionMP" },
	{ "i386/sandybridge", "Intel Sandy Bridge microarchitecture" },
	{ "tile/tile64", "TILE64" },
	{ "tile/tilepro", "TILEPro" },
	{ "tile/tilegx", "TILE-GX" },
	{ "s390/z10", "IBM System z10" },
	{ "s390/z196", "IBM zEnterprise z196" },
	{ "i386/ivybridge", "Intel Ivy Bridge microarchitecture" },
	{ "arm/armv7-ca5", "ARM Cortex-A5" },
	{ "arm/armv7-ca7", "ARM Cortex-A7" },
	{ "arm/armv7-ca15", "ARM Cortex-A15" },
	{ "i386/haswell", "Intel Haswell microarchitecture" },
	{ "s390/zEC12", "IBM zEnterprise EC12" },
	{ "x86-64/generic", "AMD64 generic" },
	{ "ppc64/architected_events_v1", "IBM Power Architected Events V1" },
	{ "ppc64/power8", "ppc64 POWER8" },
	{ "ppc/e500mc", "e500mc" },
	{ "ppc/e6500", "e6500" },
	{ "i386/silvermont", "Intel Silvermont microarchitecture" },
	{ "arm/armv7-krait", "ARMv7 Krait" },
	{ "arm/armv8-xgene", "APM X-Gene" },
	{ "i386/broadwell", "Intel Broadwell microarchitecture" },
	{ "arm/armv8-ca57", "ARM Cortex-A57" },
	{ "arm/armv8-ca53", "ARM Cortex-A53" },
	{ "i386/skylake", "Intel Skylake microarchitecture" },
	{ "i386/goldmont", "Intel Goldmont microarchitecture" },
	{ "i386/goldmontplus", "Intel Goldmont Plus microarchitecture" },
	{ "s390/z13", "IBM z13" },
	{ "arm/armv7-ca17", "ARM Cortex-A17" },
	{ "ppc64/power9", "ppc64 POWER9" },
	{ "i386/knightslanding", "Intel Knights Landing" },
	{ "arm/armv8-thunderx2", "Cavium ThunderX2" },
};

struct op_odb_cpu op_odb_cpu_of(const struct op_odb_header *header)
{
	uint32_t number = 0;

	for (size_t i = 0; i < OP_COUNT_OF(cpus); i++)
		if (!(cpus[i].was_dropped && header->version >= RENUMBERED_IN_VERSION) &&
		    number++ == header->cpu_type)
			return (struct op_odb_cpu){ cpus[i].type, cpus[i].name };
	return (struct op_odb_cpu){ "", "" };
}
