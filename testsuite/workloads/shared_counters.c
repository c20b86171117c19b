/*
 * Preloaded into opsis, it stands in for a CPU that is short of counters. Each hardware event
 * counts page faults. Cycles get a quarter of the time, instructions all of it, and the others
 * none.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	DESCRIPTORS = 1024
};

static unsigned quarters_lost[DESCRIPTORS];

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	va_list list;
	long words[5];

	va_start(list, sysno);
	for (int i = 0; i < 5; i++)
		words[i] = va_arg(list, long);
	va_end(list);

	struct perf_event_attr *attr = (void *)words[0], changed;
	unsigned lost = 0;
	if (sysno == SYS_perf_event_open && attr && attr->type == PERF_TYPE_HARDWARE) {
		if (attr->config != PERF_COUNT_HW_INSTRUCTIONS)
			lost = attr->config == PERF_COUNT_HW_CPU_CYCLES ? 3 : 4;
		changed = *attr;
		changed.type = PERF_TYPE_SOFTWARE;
		changed.config = PERF_COUNT_SW_PAGE_FAULTS;
		words[0] = (long)&changed;
	}
	long result = real(sysno, words[0], words[1], words[2], words[3], words[4]);
	if (sysno == SYS_perf_event_open && result >= 0 && result < DESCRIPTORS)
		quarters_lost[result] = lost;
	return result;
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	ssize_t length = syscall(SYS_read, fd, buf, nbytes, 0, 0);
	struct {
		uint64_t count, enabled_ns, running_ns;
	} *reading = buf;

	if (nbytes == sizeof(*reading) && length == (ssize_t)nbytes && fd < DESCRIPTORS) {
		reading->count = reading->count * (4 - quarters_lost[fd]) / 4;
		reading->running_ns = reading->running_ns * (4 - quarters_lost[fd]) / 4;
	}
	return length;
}
