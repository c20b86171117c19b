#include "config.h"

#include "libjit/convert/runtimes.h"

#include <fnmatch.h>
#include <string.h>

#include "libop/base/file.h"

#define IJIT_AGENT "libopsis-ijit.so"
#define COLLECTOR "libopsis-collector.so"

/* Frame pointers slow a JVM by several percent, so they are asked for only where they are needed.
 */
#if defined(HAVE_ZYDIS) && (defined(__x86_64__) || defined(__i386__))
#define JAVA_OPTIONS NULL
#else
#define JAVA_OPTIONS "-XX:+PreserveFramePointer"
#endif

/* doc/generated-code.md gives the measured cost that keeps a row from being a default. */
const struct op_runtime op_runtimes[OP_RUNTIME_COUNT] = {
	[OP_RUNTIME_IJIT] = {
		.name = "ijit",
		.by_default = true,
		.settings = { { "INTEL_JIT_PROFILER64", IJIT_AGENT, true },
			      { "INTEL_JIT_PROFILER32", "32/" IJIT_AGENT, true } },
		.files = { "libdnnl.so*", "libmkldnn.so*" },
		.advice = "oneDNN had no agent; start it with opsis record, or with " IJIT_AGENT
			  " in LD_PRELOAD",
		.advice_when_set = "oneDNN did not announce it; DNNL_JIT_PROFILE must be unset or odd",
	},
	[OP_RUNTIME_ITT] = {
		.name = "itt",
		.by_default = true,
		.settings = { { "INTEL_LIBITTNOTIFY64", COLLECTOR, true },
			      { "INTEL_LIBITTNOTIFY32", "32/" COLLECTOR, true } },
	},
	[OP_RUNTIME_NODE] = {
		.name = "node",
		.by_default = true,
		.settings = { { "NODE_OPTIONS",
				"--perf-basic-prof-only-functions --interpreted-frames-native-stack",
				.separator = ' ' } },
		.files = { "node", "nodejs", "node[0-9]*", "libnode.so*" },
		.advice = "Node wrote no map; 'opsis record --verbose' says if it was left alone, and why. For -p, start it with NODE_OPTIONS=--perf-basic-prof-only-functions",
.advice_when_set = "Node leaves regular expressions out of its map, and writes none if NODE_OPTIONS is cleared; run 'opsis record node --perf-basic-prof'",
.spoiled_options = "--snapshot-blob|--build-snapshot",
.writes_map = true,
		.empties_map = true,
		.map_options = "--perf-basic-prof|--perf_basic_prof",
.log_prefix = "isolate-0x*-", .log_suffix = "-v8.log",
.log_options = "--prof|--perf-prof|--perf_prof|--log",
	},
	/* The agent is named only for the command itself, and else attached: see settings.c. */
	[OP_RUNTIME_JAVA] = {
		.name = "java",
		.by_default = true,
		.settings = { { "JAVA_TOOL_OPTIONS", JAVA_OPTIONS, .separator = ' ' } },
		.files = { "libjvm.so" },
		.advice = "the JVM had no agent; record it with a command or -p, without --no-jit, "
			  "and with an opsis that has its agents, built with a JDK (default-jdk-headless)",
		.advice_when_set = "the JVM did not take the agent; 'opsis record --verbose' says why",
		.empties_map = true,
	},
	[OP_RUNTIME_PHP] = {
		.name = "php",
		.by_default = true,
		.settings = { { "PHP_INI_SCAN_DIR", "php", true, ':', true } },
		.files = { "opcache.so", "php", "php[0-9]*", "php-fpm*" },
		.advice = "PHP's JIT announced nothing; start it with opsis record, or with "
			  "-d opcache.jit_debug=0x10",
		.advice_when_set = "PHP does not announce regular expressions, what another worker "
				   "compiled, or anything with -n or an opcache.jit_debug that lacks 0x80",
		.empties_map = true,
		.host_function = "execute_ex",
		.hosted_methods = "@(TRACE-|JIT$)*",
	},
	[OP_RUNTIME_DOTNET] = {
		.name = "dotnet",
		.settings = { { "DOTNET_PerfMapEnabled", "3" } },
		.files = { "libcoreclr.so" },
		.advice = ".NET wrote no map; start it with 'opsis record --jit dotnet', or with "
			  "DOTNET_PerfMapEnabled=3",
		.writes_map = true,
		.empties_map = true,
	},
	[OP_RUNTIME_ERLANG] = {
		.name = "erlang",
		.settings = { { "ERL_AFLAGS", "+JPperf map", .separator = ' ' } },
		.files = { "beam.smp" },
		.advice = "Erlang wrote no map; start it with 'opsis record --jit erlang', or with "
			  "'+JPperf map'",
		.writes_map = true,
		.empties_map = true,
		.map_options = "+JPperf",
	},
	/* Its dump goes to a folder of ours: see settings.c. */
	[OP_RUNTIME_JULIA] = {
		.name = "julia",
		.settings = { { "ENABLE_JITPROFILING", "1" } },
		.files = { "libjulia.so*" },
		.advice = "Julia wrote no dump; start it with 'opsis record --jit julia'",
	},
	[OP_RUNTIME_NUMBA] = {
		.name = "numba",
.by_default = true,
/* The first would also make it compile with debug information, which is slower. */
.settings = { { "NUMBA_ENABLE_PROFILING", "1" }, { "NUMBA_DEBUGINFO", "0" } },
		.files = { "libllvmlite.so" },
		.advice = "Numba announced nothing; start it with opsis record",
	},
	[OP_RUNTIME_PYTHON] = {
		.name = "python",
		.settings = { { "PYTHONPERFSUPPORT", "1" } },
		.files = { "python", "python3*", "libpython3*" },
		.writes_map = true,
		.map_options = "-Xperf|-X perf",
	},
	[OP_RUNTIME_OPROFILE] = {
		.name = "oprofile",
		.settings = { { "LD_LIBRARY_PATH", "", true, ':' } },
	},
};

op_runtime_set op_runtimes_by_default(void)
{
	op_runtime_set set = 0;

	for (size_t i = 0; i < OP_RUNTIME_COUNT; i++)
		set |= op_runtimes[i].by_default ? op_runtime_bit(&op_runtimes[i]) : 0;
	return set;
}

const struct op_runtime *op_runtime_named(const char *name)
{
	for (size_t i = 0; i < OP_RUNTIME_COUNT; i++)
		if (!strcasecmp(name, op_runtimes[i].name))
			return &op_runtimes[i];
	return NULL;
}

const struct op_runtime *op_runtime_of_file(const char *path)
{
	const char *name = op_path_base(path);

	for (const struct op_runtime *each = op_runtimes; each < op_runtimes + OP_RUNTIME_COUNT;
	     each++)
		for (size_t i = 0; i < OP_COUNT_OF(each->files) && each->files[i]; i++)
			if (!fnmatch(each->files[i], name, 0))
				return each;
	return NULL;
}

bool op_has_option(const char *text, const char *options)
{
	for (size_t length; options && *options; options += length + !!options[length]) {
		length = strcspn(options, "|");
		if (memmem(text, strlen(text), options, length))
			return true;
	}
	return false;
}
