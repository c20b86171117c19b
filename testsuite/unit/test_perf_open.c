#include "daemon/live/perf_open.h"
#include "libop/base/cleanup.h"
#include "testsuite/unit/support.h"

static void names_the_true_cause_and_the_smallest_fix(void **state)
{
	static const struct {
		struct op_refusal refusal;
		enum op_error_code code;
		const char *words;
	} cases[] = {
		{ { EACCES, .paranoid = 4 }, OP_EREFUSED, "perf_event_paranoid=2" },
		{ { EACCES, "cs", .in_kernel = true, .paranoid = 2 },
		  OP_EREFUSED,
		  "perf_event_paranoid=1" },
		{ { EACCES, "cycles", .whole_cpus = true, .paranoid = 1 },
		  OP_EREFUSED,
		  "perf_event_paranoid=0" },
		{ { EACCES, "cycles", .pid = 7, .paranoid = 2 }, OP_EREFUSED, "another user" },
		{ { EACCES, .paranoid = 3, .privileged = true }, OP_EREFUSED, "security module" },
		{ { EPERM, .paranoid = 3, .filtered = true }, OP_EREFUSED, "seccomp" },
		{ { ENOSYS }, OP_EUNSUPPORTED, "CONFIG_PERF_EVENTS" },
		{ { ENOENT, "cycles", .is_hardware = true, .paranoid = 2 },
		  OP_EUNSUPPORTED,
		  "no hardware counter" },
		{ { EMFILE, "cycles", .descriptor_limit = 1024 },
		  OP_EUNSUPPORTED,
		  "limit is 1024" },
		{ { EPERM, "cycles", .is_hardware = true, .pid = 7, .paranoid = 2 },
		  OP_EUNSUPPORTED,
		  "modes" },
		{ { EOPNOTSUPP, "cycles", .is_hardware = true }, OP_EUNSUPPORTED, "can interrupt" },
		{ { EBUSY, "cycles" }, OP_EUNSUPPORTED, "to itself" },
		{ { ENOMEM, "cycles" }, OP_ESYSTEM, "memory" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++)
		assert_fails(op_refusal_explain(&cases[i].refusal), cases[i].code, cases[i].words);
}

RUN_TESTS(cmocka_unit_test(names_the_true_cause_and_the_smallest_fix))
