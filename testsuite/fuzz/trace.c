/* A process's trace of regions. The input is steps: the process writes to it, or does something. */
#include <fcntl.h>

#include "libop/journal/format.h"
#include "libop/journal/trace_format.h"
#include "testsuite/fuzz/recording.h"

enum {
	BLOCKS = 4,
	THREADS = 4,
};

/* After each comes a byte, which picks a block, a lane or a thread. */
enum step {
	WRITE_HEADER, /* then bytes, with their size first */
	WRITE_NAMES,
	WRITE_SLOT,
	WRITE_ENTRIES,
	RAISE_BEACON,
	SAMPLE,
	MARK, /* then its kind and value */
	END_THREAD,
	WAIT,
	STEPS,
};

static void put(int fd, uint64_t offset, struct op_bytes bytes)
{
	FUZZ_REQUIRE(pwrite(fd, bytes.at, bytes.size, (off_t)offset) == (ssize_t)bytes.size);
}

static uint64_t offset_for(enum step step, unsigned block)
{
	const uint64_t offsets[] = {
		[WRITE_HEADER] = offsetof(struct op_trace_header, read_at),
		[WRITE_NAMES] = offsetof(struct op_trace_front, names),
		[WRITE_SLOT] = offsetof(struct op_trace_front, slots) +
			       block * sizeof(struct op_trace_slot),
		[WRITE_ENTRIES] =
			sizeof(struct op_trace_front) + (uint64_t)block * OP_TRACE_BLOCK_SIZE,
	};

	return offsets[step];
}

static void take_step(struct fuzz_recording *recording, struct op_cursor *in, int fd,
		      const char *beacon)
{
	enum step step = op_cursor_u8(in) % STEPS;
	unsigned which = op_cursor_u8(in);
	struct op_record record = { OP_RECORD_EXIT, .tid = recording->pid + which % THREADS };

	switch (step) {
	case RAISE_BEACON:
		record.kind = OP_RECORD_MAP;
		record.text = beacon;
		record.map.file_offset = (uint64_t)(which / THREADS) * OP_TRACE_BLOCK_SIZE;
		break;
	case SAMPLE:
		record.kind = OP_RECORD_SAMPLE;
		break;
	case MARK:
		record.kind = OP_RECORD_MARK;
		record.mark.kind = op_cursor_u8(in) % OP_MARK_KINDS;
		record.mark.value = op_cursor_varint(in);
		break;
	case END_THREAD:
		break;
	case WAIT:
		recording->time += which * FUZZ_TICK;
		return;
	default:
		put(fd, offset_for(step, which % BLOCKS), fuzz_take_sized(in));
		return;
	}
	fuzz_recording_take(recording, record);
}

bool fuzz_trace(struct op_cursor in)
{
	struct fuzz_recording recording = { .is_live = true };
	char beacon[128];

	snprintf(beacon, sizeof(beacon), "/memfd:" OP_TRACE_BEACON "%s/" OP_JOURNAL_PREFIX "%d-0",
		 fuzz_folder(), getpid());
	OP_AUTO_CLOSE int fd = open(op_path_base(beacon), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	FUZZ_REQUIRE(!ftruncate(fd, (off_t)offset_for(WRITE_ENTRIES, BLOCKS)));
	put(fd, 0, (struct op_bytes){ &(uint64_t){ OP_JOURNAL_MAGIC }, sizeof(uint64_t) });
	fuzz_recording_start(&recording);
	while (op_cursor_left(&in))
		take_step(&recording, &in, fd, beacon);

	OP_AUTO(op_session_close) struct op_session *session = fuzz_recording_finish(&recording);
	op_vec_each(name, &session->region_names) {
		if (name->kind == OP_REGION_TASK)
			return true;
	}
	return false;
}
