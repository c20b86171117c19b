#include "libop/session/totals.h"
#include "testsuite/unit/support.h"

enum {
	THREADS = 5,
	CPUS = 3,
	EVENTS = 2,
	OFFSETS = 50,
	ROUNDS = 2,
};

/*
 * How many totals each offset and event has. Threads 0 and 1 share a process, 2 is in another of
 * that program, 3 is of another program, and 4 is of the second run.
 */
static size_t count_totals(enum op_session_detail detail, struct op_run second_run)
{
	static const char app[] = "app", other[] = "other";
	struct op_run runs[] = { { 0 }, second_run };
	struct op_process processes[] = { { 0, 0, .name = app, app },
					  { 1, 0, .name = app, app },
					  { 2, 0, .name = app, other },
					  { 3, 1, .name = app, app } };
	struct op_thread threads[THREADS] = { { 0, 0 }, { 1, 0 }, { 2, 1 }, { 3, 2 }, { 4, 3 } };
	struct op_session session = { .runs = { runs, OP_COUNT_OF(runs) },
				      .processes = { processes, OP_COUNT_OF(processes) },
				      .threads = { threads, THREADS } };
	OP_AUTO_CLEAR(op_sample_file_free) struct op_sample_file file = { 0 };
	OP_AUTO_CLEAR(op_totals_free) struct op_totals totals = { 0 };
	struct op_count counts[OFFSETS * EVENTS * CPUS * THREADS];
	uint64_t samples[OFFSETS][EVENTS] = { 0 };

	for (uint32_t i = 0; i < OP_COUNT_OF(counts); i++)
		counts[i] = (struct op_count){ { i % OFFSETS },
					       i / OFFSETS % THREADS,
					       i / OFFSETS / THREADS % CPUS,
					       i / OFFSETS / THREADS / CPUS,
					       1,
					       7 };
	assert_ok(op_totals_init(&totals, &session, detail));
	for (int round = 0; round < ROUNDS; round++)
		assert_ok(op_totals_add(&totals, &file, counts, OP_COUNT_OF(counts)));
	op_vec_each(total, &file.counts) {
		samples[total->offset.value][total->event] += total->samples;
		assert_int_equal(total->weight, 7 * total->samples);
	}
	for (size_t i = 0; i < (size_t)OFFSETS * EVENTS; i++)
		assert_int_equal(samples[i / EVENTS][i % EVENTS], ROUNDS * THREADS * CPUS);
	return file.counts.count / OFFSETS / EVENTS;
}

static void keeps_apart_what_is_asked_for(void **state)
{
	assert_int_equal(count_totals(OP_READ_PROGRAM_TOTALS, (struct op_run){ 1 }), 3);
	assert_int_equal(count_totals(OP_READ_CPU_TOTALS, (struct op_run){ 1 }), 3 * CPUS);
	assert_int_equal(count_totals(OP_READ_THREAD_TOTALS, (struct op_run){ 1 }), THREADS);
}

/* OProfile's layouts then have those columns for every run. */
static void keeps_apart_in_all_runs_what_one_separates(void **state)
{
	struct op_run by_thread = { 1, .separates_threads = true };
	struct op_run by_cpu = { 1, .separates_cpus = true };

	assert_int_equal(count_totals(OP_READ_PROGRAM_TOTALS, by_thread), THREADS);
	assert_int_equal(count_totals(OP_READ_PROGRAM_TOTALS, by_cpu), 3 * CPUS);
}

RUN_TESTS(cmocka_unit_test(keeps_apart_what_is_asked_for),
	  cmocka_unit_test(keeps_apart_in_all_runs_what_one_separates))
