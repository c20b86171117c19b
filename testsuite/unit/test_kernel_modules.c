#include <elf.h>
#include <inttypes.h>

#include "daemon/pipeline/kernel_modules.h"
#include "testsuite/unit/replay.h"
#include "testsuite/unit/support.h"

static char heard[256];

static struct op_error *hear(void *context, const struct op_record *record)
{
	size_t length = strlen(heard);

	snprintf(heard + length, sizeof(heard) - length, "%s%s %" PRIx64 "-%" PRIx64 "|",
		 record->text, record->map.problem ? "?" : "", record->map.addresses.start,
		 record->map.addresses.end);
	return NULL;
}

static void list_modules(const char *list)
{
	static unsigned events;
	char count[16];

	snprintf(count, sizeof(count), "%u\n", ++events);
	write_text("sys/kernel/uevent_seqnum", count);
	write_text("proc/modules", list);
}

static void assert_news(struct op_kernel_modules *known, const char *list, const char *expected)
{
	*heard = '\0';
	list_modules(list);
	assert_ok(op_kernel_modules_update(known, ".", 1, (struct op_record_sink){ hear }));
	assert_string_equal(heard, expected);
}

static void tells_of_modules_as_they_come_and_go(void **state)
{
	struct op_kernel_modules known = { 0 };

	assert_news(&known,
		    "b 4096 0 - Live 0x2000\na 8192 0 - Live 0x1000 (O)\nc 9 0 - Live 0x0\n",
		    "a 1000-2000|b 2000-3000|");
	assert_news(&known, "b 4096 7 - Live 0x2000\na 8192 1 b, Live 0x1000 (O)\n", "");
	assert_news(&known, "d 256 0 - Live 0x2000\na 8192 0 - Live 0x1000 (O)\n",
		    "unloaded? 2000-3000|d 2000-2100|");
	assert_news(&known,
		    "d 256 0 - Unloading 0x2000\na 8192 0 - Live 0x1000\ne 9 1 - Loading 0x8000\n",
		    "unloaded? 2000-2100|");
	op_kernel_modules_free(&known);
}

static void load_disk(uint32_t build, const char *function)
{
	struct {
		Elf64_Nhdr head;
		char owner[4];
		uint32_t id;
	} note = { { 4, 4, NT_GNU_BUILD_ID }, "GNU", build };
	char symbols[64];

	write_file("sys/module/disk/notes/.note.gnu.build-id", &note, sizeof(note));
	snprintf(symbols, sizeof(symbols), "ffffffffc0000000 t %s\t[disk]\n", function);
	write_text("kallsyms", symbols);
	list_modules("disk 4096 0 - Live 0xffffffffc0000000\n");
}

/* As the recorder does. The first `early` of the samples are from before the list is read. */
static void take_samples(struct replay *replay, struct op_kernel_modules *known, unsigned early,
			 unsigned count)
{
	struct op_sample_record taken = { .ip = { 0xffffffffc0000008 }, .in_kernel = true };

	assert_ok(op_kernel_modules_update(known, ".",
					   replay->time + (uint64_t)early * REPLAY_PERIOD + 1,
					   op_pipeline_sink(replay->playback.pipeline)));
	while (count--)
		replay_record(replay, (struct op_record){ OP_RECORD_SAMPLE, 2, .sample = taken });
	/* This waits for the names. */
	assert_ok(op_pipeline_end_session(replay->playback.pipeline, replay->time));
}

static void gives_no_name_of_the_module_that_was_there_before(void **state)
{
	struct replay replay = { .host.kallsyms_path = "kallsyms" };
	struct op_kernel_modules known = { 0 };

	replay_start(&replay, false);
	replay_record(&replay, (struct op_record){ OP_RECORD_FOUND_PROCESS, 2, .text = "kworker" });
	load_disk(1, "first_build");
	take_samples(&replay, &known, 0, 1);
	take_samples(&replay, &known, 1, 1);
	load_disk(2, "second_build");
	take_samples(&replay, &known, 3, 7);
	replay_finish(&replay);
	op_kernel_modules_free(&known);

	const char *folded = output_of("export --format=folded");
	assert_non_null(strstr(folded, "first_build 2"));
	assert_non_null(strstr(folded, "[unknown] 3"));
	assert_non_null(strstr(folded, "second_build 4"));
}

RUN_TESTS(test_in_scratch(tells_of_modules_as_they_come_and_go),
	  test_in_scratch(gives_no_name_of_the_module_that_was_there_before))
