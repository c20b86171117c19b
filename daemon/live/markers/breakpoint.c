#include "daemon/live/markers/breakpoint.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "daemon/live/perf_open.h"
#include "libop/base/cursor.h"

enum {
	/* From a jump to its table, less any prefix and padding: they are smaller than a slot. */
	JUMP_TO_TABLE = 22,
	JUMP_TO_OLD_TABLE = 6,
	SLOT_SIZE = 4,
	PERF_X86_FLAGS = 9,
};

static struct perf_event_attr attr_at(struct op_runtime_addr address)
{
	struct perf_event_attr attr = op_perf_dummy();

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.config = 0;
	attr.bp_type = HW_BREAKPOINT_X;
	attr.bp_addr = address.value;
	attr.bp_len = sizeof(long);
	attr.sample_period = 1;
	attr.exclude_hv = 1;
	attr.disabled = 0;
	return attr;
}

struct op_error *op_breakpoint_check(void)
{
	struct op_runtime_addr never_run = { (uintptr_t)&errno };

	return op_perf_can_open(attr_at(never_run), -1)
		       ? NULL
		       : op_error_errno("cannot set a hardware breakpoint");
}

bool op_breakpoint_counts_losses(void)
{
	struct perf_event_attr attr = op_perf_dummy();

	attr.read_format = PERF_FORMAT_LOST;
	return op_perf_can_open(attr, -1);
}

int op_breakpoint_open_mark(uint32_t tid, const struct op_mark_jump *jump,
			    const struct op_ring *ring, bool counts_losses)
{
	static const uint8_t perf_numbers[] = { 0, 2, 3, 1, 7, 6, 4, 5 };
	struct perf_event_attr attr = attr_at(jump->address);

	attr.read_format = counts_losses ? PERF_FORMAT_LOST : 0;
	attr.sample_type =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
	attr.sample_regs_user = UINT64_C(1) << perf_numbers[jump->target_register];
	/* A second register shows the old form, so a record's reader needs to know no process. */
	if (jump->is_old)
		attr.sample_regs_user |= UINT64_C(1) << PERF_X86_FLAGS;

	OP_AUTO_CLOSE int fd = op_perf_open(&attr, (int)tid, (int)ring->cpu, 0);
	return fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -1 : OP_TAKE_FD(fd);
}

uint64_t op_breakpoint_lost(int fd)
{
	struct {
		uint64_t count, lost;
	} values;

	return read(fd, &values, sizeof(values)) == sizeof(values) ? values.lost : 0;
}

bool op_breakpoint_decode(struct op_bytes record, struct op_mark_hit *hit)
{
	struct op_cursor in = op_cursor_over(record.at, record.size, "a breakpoint's record");

	if (op_cursor_u32(&in) != PERF_RECORD_SAMPLE)
		return false;
	op_cursor_u32(&in); /* flags and size */
	uint64_t jump = op_cursor_u64(&in);
	hit->pid = op_cursor_u32(&in);
	hit->tid = op_cursor_u32(&in);
	hit->time = op_cursor_u64(&in);
	op_cursor_u64(&in); /* the ABI */
	uint32_t distance = (uint32_t)(op_cursor_u64(&in) - jump);
	uint32_t index =
		(distance - (op_cursor_left(&in) ? JUMP_TO_OLD_TABLE : JUMP_TO_TABLE)) / SLOT_SIZE;

	hit->index = (uint8_t)index;
	return !in.failed && index <= UINT8_MAX;
}

/*
 * A thread may block any other signal. And SIGTRAP from an int3, or from debug registers set
 * through ptrace, would go on coming after the tracer's death, and kill the program.
 */
int op_breakpoint_open_stop(uint32_t tid, struct op_runtime_addr address)
{
	struct perf_event_attr attr = attr_at(address);
	struct f_owner_ex owner = { F_OWNER_TID, (pid_t)tid };
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, (int)tid, -1, 0);

	if (fd < 0 || fcntl(fd, F_SETOWN_EX, &owner) || fcntl(fd, F_SETSIG, SIGSTOP) ||
	    fcntl(fd, F_SETFL, O_ASYNC))
		return -1;
	return OP_TAKE_FD(fd);
}

bool op_breakpoint_sent(const siginfo_t *signal)
{
	return signal->si_signo == SIGSTOP && signal->si_code == POLL_IN;
}
