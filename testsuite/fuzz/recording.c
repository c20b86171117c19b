#include "testsuite/fuzz/recording.h"

#include <fcntl.h>
#include <sys/param.h>

#include "daemon/pipeline/locate.h"

static uint64_t now(void *context)
{
	return ((const struct fuzz_recording *)context)->time + OP_MICROSECOND;
}

static bool is_runnable(void *context, uint32_t tid)
{
	return tid % 2;
}

/* Readers take whole pages, and look behind, so each part has a page of zeros on both sides. */
static size_t read_memory(void *context, uint32_t tid, struct op_runtime_addr from, void *to,
			  size_t size)
{
	const struct fuzz_recording *recording = context;
	const size_t margin = 4096;

	for (size_t i = 0; i < OP_COUNT_OF(recording->memory); i++) {
		const struct fuzz_memory *part = &recording->memory[i];
		uint64_t offset = from.value - part->address + margin;
		size_t end = margin + part->bytes.size;

		if (!part->bytes.size || offset >= end + margin)
			continue;
		size = (size_t)MIN(size, end + margin - offset);
		memset(to, 0, size);
		size_t first = (size_t)MAX(offset, margin), last = (size_t)MIN(offset + size, end);
		if (first < last)
			memcpy((char *)to + (first - offset),
			       (const char *)part->bytes.at + (first - margin), last - first);
		return size;
	}
	return 0;
}

static struct op_error *find_file(void *context, const struct op_record *record, const char *path,
				  struct op_image **image)
{
	int fd;

	OP_TRY(op_file_open_regular(op_path_base(path), &fd));
	return op_locate_open(fd, path, image);
}

static int open_perf_map(void *context, uint32_t pid, uint64_t start, const char **distrust)
{
	return open("perf.map", O_RDONLY | O_CLOEXEC);
}

void fuzz_recording_start(struct fuzz_recording *recording)
{
	struct op_playback *playback = &recording->playback;

	*playback =
		(struct op_playback){ .host = { recording, read_memory, now, is_runnable,
						.find_file = find_file,
						.open_perf_map = open_perf_map,
						.is_live = recording->is_live, .image_limit = 100 },
				      .run.command = "fuzz",
				      .call_graphs = true };
	recording->pid = (uint32_t)getpid();
	FUZZ_MUST(op_store_open(OP_DEFAULT_STORE, &recording->store));
	FUZZ_MUST(op_writer_open(recording->store, false, &playback->writer));
	FUZZ_MUST(op_playback_add_event(playback, (struct op_event){ OP_NONE, "ticks", "events" },
					(struct op_sampling){ .period = 1, .user = true }));
	FUZZ_MUST(op_playback_start(playback));
	fuzz_recording_take(recording, (struct op_record){ OP_RECORD_EXEC, .text = "fuzz" });
}

void fuzz_recording_take(struct fuzz_recording *recording, struct op_record record)
{
	record.time = recording->time += FUZZ_TICK;
	record.pid = record.pid ?: recording->pid;
	record.tid = record.tid ?: record.pid;
	recording->samples += record.kind == OP_RECORD_SAMPLE;
	FUZZ_MUST(op_playback_take(&recording->playback, &record));
}

void fuzz_recording_map(struct fuzz_recording *recording, const char *path,
			struct op_range addresses)
{
	fuzz_recording_take(recording, (struct op_record){ OP_RECORD_MAP, .text = path,
							   .map.addresses = addresses });
}

void fuzz_recording_sample(struct fuzz_recording *recording, uint64_t pc, struct op_bytes words)
{
	const struct op_arch *arch = &op_arch_x86_64;
	struct op_sample_record sample = { .period = 1,
					   .ip = { pc },
					   .has_user_state = true,
					   .arch = arch,
					   .registers.known = op_register_bit(arch->pc + 1U) - 1,
					   .stack = words };

	sample.registers.value[arch->pc] = pc;
	sample.registers.value[arch->sp] = sample.registers.value[arch->fp] = 0x7ff000000000;
	fuzz_recording_take(recording, (struct op_record){ OP_RECORD_SAMPLE, .sample = sample });
}

static struct op_error *count_sample(void *count, const struct op_sample *sample)
{
	++*(uint64_t *)count;
	return NULL;
}

struct op_session *fuzz_recording_finish(struct fuzz_recording *recording)
{
	struct op_session *session;

	FUZZ_MUST(op_playback_finish(&recording->playback, true));
	op_playback_free(&recording->playback);
	op_writer_close(recording->playback.writer);
	FUZZ_MUST(op_session_open(op_store_current(recording->store), OP_READ_REGIONS, &session));
	op_store_close(recording->store);

	uint64_t counted = session->qualities.at->paused;
	FUZZ_MUST(op_session_each_sample(session, count_sample, &counted));
	FUZZ_REQUIRE(counted == recording->samples);
	return session;
}

bool fuzz_has_caller(const struct op_session *session)
{
	for (size_t i = OP_FIRST_STACK; i < session->stacks.count; i++)
		if (session->stacks.at[i].parent >= OP_FIRST_STACK)
			return true;
	return false;
}
