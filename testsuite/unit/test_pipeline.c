/* Tasks, mappings and names. The image is this program, mapped wherever a test likes. */
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/image/image.h"
#include "libop/session/reader.h"
#include "testsuite/unit/replay.h"
#include "testsuite/unit/support.h"

#define FOLDED "export --format=folded"
#define BASE UINT64_C(0x7f0000000000)
#define KERNEL UINT64_C(0xffffffff81000000)
#define MODULE UINT64_C(0xffffffffc0000000)

static volatile int effect;

static __attribute__((noinline)) void alpha(void)
{
	effect = 1;
}

static __attribute__((noinline)) void beta(void)
{
	effect = 2;
}

static struct op_file_offset offset_of(void (*function)(void), struct op_build_id *id)
{
	OP_AUTO(op_image_close) struct op_image *self = NULL;
	struct op_image_addr address = { (uintptr_t)function - _r_debug.r_map->l_addr };
	struct op_file_offset offset;

	assert_ok(op_image_open_path("/proc/self/exe", OP_IMAGE_COPY, &self));
	assert_true(op_segments_offset(&op_image_info(self)->segments, address, &offset));
	*id = op_image_info(self)->identity.build_id;
	return offset;
}

/* A record that puts `function` at BASE. */
static struct op_record mapping_of(uint32_t pid, void (*function)(void))
{
	struct op_record record = { OP_RECORD_MAP, pid, .text = "/proc/self/exe" };

	record.map.addresses = (struct op_range){ BASE, BASE + 4096 };
	record.map.file_offset = offset_of(function, &record.map.build_id).value;
	return record;
}

static void run_program(struct replay *replay, uint32_t pid, const char *name,
			void (*function)(void))
{
	replay_record(replay, (struct op_record){ OP_RECORD_EXEC, pid, .text = name });
	replay_record(replay, mapping_of(pid, function));
}

static void sample(struct replay *replay, uint32_t pid, unsigned times)
{
	while (times--)
		replay_record(replay, (struct op_record){ OP_RECORD_SAMPLE, pid,
							  .sample = { .ip = { BASE } } });
}

static void fork_from(struct replay *replay, uint32_t parent, uint32_t pid, uint32_t tid)
{
	replay_record(replay,
		      (struct op_record){ OP_RECORD_FORK, pid, tid, .parent = { parent, parent } });
}

static void assert_holds(const char *text, const char *part)
{
	if (!strstr(text, part))
		assert_string_equal(text, part);
}

static void names_an_address_by_what_was_there_at_the_time(void **state)
{
	struct replay replay = { 0 };

	replay_start(&replay, false);
	run_program(&replay, 10, "app", alpha);
	sample(&replay, 10, 3);
	replay_record(&replay, mapping_of(10, beta));
	sample(&replay, 10, 1);
	replay_finish(&replay);
	assert_string_equal(output_of(FOLDED), "app;alpha 3\napp;beta 1");
}

static void copies_mappings_at_fork_and_drops_them_at_exec(void **state)
{
	struct replay replay = { 0 };

	replay_start(&replay, false);
	run_program(&replay, 10, "parent", alpha);
	fork_from(&replay, 10, 20, 20);
	replay_record(&replay, mapping_of(10, beta));
	sample(&replay, 10, 8);
	replay_record(&replay, (struct op_record){ OP_RECORD_RENAME, 20, .text = "renamed" });
	sample(&replay, 20, 4);
	replay_record(&replay, (struct op_record){ OP_RECORD_EXEC, 20, .text = "other" });
	sample(&replay, 20, 2);
	replay_finish(&replay);
	assert_string_equal(output_of(FOLDED), "parent;beta 8\nrenamed;alpha 4\nother;[unknown] 2");
}

static void tells_apart_processes_that_reuse_a_pid(void **state)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	struct replay replay = { 0 };

	replay_start(&replay, false);
	run_program(&replay, 10, "shell", beta);
	fork_from(&replay, 10, 20, 20);
	run_program(&replay, 20, "first", alpha);
	sample(&replay, 20, 2);
	replay_record(&replay, (struct op_record){ OP_RECORD_EXIT, 20 });
	fork_from(&replay, 10, 20, 20);
	sample(&replay, 20, 1);
	replay_finish(&replay);
	assert_string_equal(output_of(FOLDED " tgid:20"), "first;alpha 2\nshell;beta 1");

	assert_ok(op_session_open("opsis_data/current", OP_READ_COUNTS, &session));
	const struct op_process *first = &session->processes.at[1];
	assert_int_equal(session->processes.count, 3);
	assert_string_equal(session->processes.at[first->parent].name, "shell");
	assert_string_equal(first->program, "/proc/self/exe");
	assert_int_equal(first->end - first->start, 4 * REPLAY_PERIOD);
	assert_true(session->qualities.at[0].tasks == 3 &&
		    session->qualities.at[0].unsampled_tasks == 1);
}

static void outlives_the_first_thread(void **state)
{
	struct replay replay = { 0 };

	replay_start(&replay, false);
	run_program(&replay, 10, "app", alpha);
	fork_from(&replay, 10, 10, 11);
	replay_record(&replay, (struct op_record){ OP_RECORD_EXIT, 10 });
	for (int i = 0; i < 5000; i++)
		replay_record(&replay, (struct op_record){ OP_RECORD_SAMPLE, 10, 11,
							   .sample = { .ip = { BASE } } });
	replay_finish(&replay);
	assert_string_equal(output_of(FOLDED " tid:11"), "app;alpha 5000");
	assert_string_equal(output_of(FOLDED " time:1-2.5"), "app;alpha 1500");
}

static struct op_error *count_request(void *count, uint32_t pid)
{
	assert_int_equal(pid, 10);
	++*(int *)count;
	return NULL;
}

static void trusts_no_mapping_after_a_gap_until_it_is_read_again(void **state)
{
	int requests = 0;
	struct replay replay = { .host = { &requests, .describe_process = count_request } };

	replay_start(&replay, false);
	run_program(&replay, 10, "app", alpha);
	sample(&replay, 10, 8);
	replay_record(&replay, (struct op_record){ OP_RECORD_GAP });
	replay_record(&replay, (struct op_record){ OP_RECORD_LOST, .lost = 17 });
	sample(&replay, 10, 4);
	replay_record(&replay, (struct op_record){ OP_RECORD_FOUND_PROCESS, 10, .text = "app" });
	replay_record(&replay, mapping_of(10, beta));
	sample(&replay, 10, 2);
	replay_finish(&replay);
	assert_int_equal(requests, 1);
	assert_string_equal(output_of(FOLDED), "app;alpha 8\napp;[unknown] 4\napp;beta 2");
	assert_holds(output_of("report"), "14 samples, 17 lost, 71.4% named");
}

static void withholds_names_from_a_file_that_is_not_the_one_mapped(void **state)
{
	struct op_record other_id = mapping_of(10, alpha), by_inode = other_id, other_inode;
	struct replay replay = { 0 };
	struct stat status;

	assert_int_equal(stat("/proc/self/exe", &status), 0);
	other_id.map.build_id = (struct op_build_id){ "0123" };
	by_inode.map.build_id = (struct op_build_id){ "" };
	by_inode.map.inode = status.st_ino;
	other_inode = by_inode;
	other_inode.map.inode++;

	replay_start(&replay, false);
	replay_record(&replay, other_id);
	sample(&replay, 10, 1);
	replay_record(&replay, other_inode);
	sample(&replay, 10, 2);
	/* As if it had been mapped before the file was last written. */
	replay.playback.host.time_to_1970 = 0;
	replay_record(&replay, by_inode);
	sample(&replay, 10, 4);
	replay.playback.host.time_to_1970 = INT64_MAX;
	replay_record(&replay, by_inode);
	sample(&replay, 10, 5);
	replay_finish(&replay);
	assert_string_equal(output_of(FOLDED), "[unknown];[unknown] 7\n[unknown];alpha 5");
	assert_holds(output_of("report"), "was replaced or changed");
}

static void sample_kernel(struct replay *replay, const uint64_t *chain, size_t count)
{
	struct op_sample_record taken = { .ip = { *chain },
					  .in_kernel = true,
					  .kernel_chain = { chain, count * sizeof(*chain) } };

	replay_record(replay, (struct op_record){ OP_RECORD_SAMPLE, 2, .sample = taken });
}

static void names_the_kernel_and_its_modules_but_nothing_between(void **state)
{
	struct replay replay = { .host = { .kallsyms_path = "kallsyms", .kernel_chain_limit = 4 } };

	write_text("kallsyms", "ffffffff81000000 T _stext\nffffffff81000100 T kthread\n"
			       "ffffffff81000200 t worker\nffffffff81000300 T _etext\n"
			       "ffffffff82000000 t freed_after_boot\n"
			       "ffffffffc0000000 t disk_write\t[disk]\n"
			       "ffffffffc0010000 t bpf_prog_1\t[bpf]\n");
	replay_start(&replay, true);
	replay_record(&replay,
		      (struct op_record){ OP_RECORD_MAP, OP_KERNEL_PID, .text = OP_KERNEL_PATH,
					  .map = { { KERNEL, UINT64_MAX } } });
	replay_record(&replay, (struct op_record){ OP_RECORD_MAP, OP_KERNEL_PID, .text = "disk",
						   .map = { { MODULE, MODULE + 0x20000 } } });
	replay_record(&replay, (struct op_record){ OP_RECORD_FOUND_PROCESS, 2, .text = "kworker" });
	/* The outermost return address is the first byte after kthread. */
	sample_kernel(&replay, (uint64_t[]){ MODULE + 8, KERNEL + 0x210, KERNEL + 0x200 }, 3);
	sample_kernel(&replay, (uint64_t[]){ KERNEL + 0x1000008 }, 1);
	sample_kernel(&replay, (uint64_t[]){ MODULE + 0x2000 }, 1);
	sample_kernel(&replay, (uint64_t[]){ MODULE + 0x10008 }, 1);
	sample_kernel(&replay, (uint64_t[]){ MODULE, MODULE + 8, MODULE + 8, MODULE + 8 }, 4);
	replay_finish(&replay);
	const char *folded = output_of(FOLDED);
	assert_holds(folded, "kworker;[unknown] 3");
	assert_holds(folded, "kworker;kthread;worker;disk_write 1");
	assert_holds(folded, "kworker;[truncated];disk_write;disk_write;disk_write;disk_write 1");
	assert_holds(output_of("report --images"), "[disk]");
}

static void tells_of_throttling(void **state)
{
	struct replay replay = { 0 };

	replay_start(&replay, false);
	run_program(&replay, 10, "app", alpha);
	sample(&replay, 10, 3);
	replay_record(&replay, (struct op_record){ OP_RECORD_THROTTLE, 10 });
	replay_finish(&replay);
	assert_holds(output_of("report"), "the kernel throttled sampling 1 time");
}

static void weighs_samples_by_period_and_scales_shared_counters(void **state)
{
	struct replay replay = { 0 };

	replay_start(&replay, false);
	replay.playback.samplings.at->enabled_ns = 400;
	replay.playback.samplings.at->running_ns = 100;
	run_program(&replay, 10, "app", alpha);
	sample(&replay, 10, 3);
	replay_record(&replay, mapping_of(10, beta));
	replay_record(&replay,
		      (struct op_record){ OP_RECORD_SAMPLE, 10,
					  .sample = { .ip = { BASE },
						      .period = UINT64_C(9) * REPLAY_PERIOD } });
	replay_finish(&replay);
	assert_string_equal(output_of("report --format=csv"),
			    "samples,weight,percent,image,symbol,event\n"
			    "1,36000000,75.0000,/proc/self/exe,beta,cpu-clock\n"
			    "3,12000000,25.0000,/proc/self/exe,alpha,cpu-clock");
	assert_holds(output_of("report"), "25% of the time, so its weights are estimates");
}

static void opens_an_image_inside_another_file(void **state)
{
	enum {
		PREFIX = 384
	};
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	OP_AUTO_CLOSE int self = open("/proc/self/exe", O_RDONLY);
	struct op_image_source source = { .embedded_offset = PREFIX, .path = "container" };
	struct op_build_id id;
	uint8_t code[4];

	op_buffer_bytes(&bytes, (char[PREFIX]){ 0 }, PREFIX);
	assert_ok(op_file_read_rest(self, "self", &bytes));
	assert_ok(op_file_from_bytes(bytes.bytes, bytes.size, &source.fd));
	assert_ok(op_image_open(source, OP_IMAGE_COPY, &image));
	assert_true(op_image_read(image, offset_of(alpha, &id), code, sizeof(code)));
	assert_memory_equal(code, (const void *)alpha, sizeof(code));
	assert_string_equal(op_image_info(image)->identity.build_id.hex, id.hex);
}

static void ends_a_process_whose_exit_was_lost(void **state)
{
	const uint32_t no_such_pid = 1 << 23, living = (uint32_t)getpid();
	struct replay replay = { .host.is_live = true };
	struct op_session *session;

	replay_start(&replay, false);
	run_program(&replay, no_such_pid, "gone", alpha);
	run_program(&replay, living, "living", beta);
	sample(&replay, no_such_pid, 1);
	sample(&replay, living, 3500);
	replay_finish(&replay);

	assert_ok(op_session_open("opsis_data/current", 0, &session));
	assert_int_equal(session->processes.count, 2);
	op_vec_each(process, &session->processes)
		assert_int_equal(!process->end, process->pid == living);
	op_session_close(session);
}

RUN_TESTS(test_in_scratch(ends_a_process_whose_exit_was_lost),
	  test_in_scratch(names_an_address_by_what_was_there_at_the_time),
	  test_in_scratch(copies_mappings_at_fork_and_drops_them_at_exec),
	  test_in_scratch(tells_apart_processes_that_reuse_a_pid),
	  test_in_scratch(outlives_the_first_thread),
	  test_in_scratch(trusts_no_mapping_after_a_gap_until_it_is_read_again),
	  test_in_scratch(withholds_names_from_a_file_that_is_not_the_one_mapped),
	  test_in_scratch(names_the_kernel_and_its_modules_but_nothing_between),
	  test_in_scratch(weighs_samples_by_period_and_scales_shared_counters),
	  test_in_scratch(tells_of_throttling), test_in_scratch(opens_an_image_inside_another_file))
