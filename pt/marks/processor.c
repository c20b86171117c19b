// SPDX-License-Identifier: MIT
#include "pt/marks/processor.h"

#include <time.h>

#include "pt/marks/branches.h"

#if OP_MARKS_X86
#include <cpuid.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PAGE_BYTES = 4096,
	LEAF_COUNTERS = 0xa,
	LEAF_TRACE = 0x14,
	HAS_PTWRITE = 1 << 4,
	FIXED_COUNTER = 1 << 30,
	AMD_COUNTERS = 4, /* every model has these, and none has the leaf */
};

/* Set once, by prepare(). */
static struct {
	pthread_once_t once;
	pthread_key_t page_key;
	bool can_clean_up;
	unsigned general_counters, fixed_counters;
} process = { PTHREAD_ONCE_INIT };

/* The kernel allows rdpmc only while a hardware event is mapped, so each thread maps one. */
static __thread struct {
	bool tried;
	volatile struct perf_event_mmap_page *page;
} thread;

bool op_processor_has_ptwrite(void)
{
	/* Asked once, since cpuid traps in a virtual machine. */
	static atomic_int known = -1;
	int answer = atomic_load_explicit(&known, memory_order_relaxed);
	unsigned eax, ebx, ecx, edx;

	if (answer < 0) {
		answer = __get_cpuid_count(LEAF_TRACE, 0, &eax, &ebx, &ecx, &edx) &&
			 ebx & HAS_PTWRITE;
		atomic_store_explicit(&known, answer, memory_order_relaxed);
	}
	return answer;
}

static void unmap_page(void *page)
{
	thread.page = NULL;
	munmap(page, PAGE_BYTES);
}

/* A child does not inherit the mapping. */
static void forget_page(void)
{
	thread.page = NULL;
	thread.tried = false;
	pthread_setspecific(process.page_key, NULL);
}

static void prepare(void)
{
	unsigned eax, ebx, ecx, edx;

	if (__get_cpuid(LEAF_COUNTERS, &eax, &ebx, &ecx, &edx)) {
		process.general_counters = eax >> 8 & 0xff;
		process.fixed_counters = (eax & 0xff) > 1 ? edx & 0x1f : 0;
	}
	if (__get_cpuid(0, &eax, &ebx, &ecx, &edx) && ebx == signature_AMD_ebx)
		process.general_counters = AMD_COUNTERS;
	process.can_clean_up = !pthread_key_create(&process.page_key, unmap_page) &&
			       !pthread_atfork(NULL, NULL, forget_page);
}

/* After dlclose, a thread that ends must not call unmap_page(). */
__attribute__((destructor)) static void unload(void)
{
	if (process.can_clean_up)
		pthread_key_delete(process.page_key);
}

static struct perf_event_mmap_page *map_page(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_HARDWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_HW_CPU_CYCLES,
					.exclude_kernel = true,
					.exclude_hv = true };

	pthread_once(&process.once, prepare);
	if (!process.can_clean_up)
		return NULL;
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return NULL;
	struct perf_event_mmap_page *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (page == MAP_FAILED)
		return NULL;
	if (page->cap_user_rdpmc && !pthread_setspecific(process.page_key, page))
		return page;
	munmap(page, PAGE_BYTES);
	return NULL;
}

static bool may_use_rdpmc(void)
{
	if (!thread.tried) {
		int saved = errno;

		thread.tried = true;
		thread.page = map_page();
		errno = saved;
	}
	return thread.page;
}

uint64_t op_processor_cycles(void)
{
	uint32_t version;
	uint64_t cycles;

	if (!may_use_rdpmc())
		return __builtin_ia32_rdtsc();
	/* The kernel may move the event to another counter at any time. */
	do {
		version = thread.page->lock;
		uint32_t index = thread.page->index;
		unsigned unused_bits = 64U - thread.page->pmc_width;

		cycles = (uint64_t)thread.page->offset;
		if (index) {
			uint64_t raw = __builtin_ia32_rdpmc((int)index - 1);

			cycles += (uint64_t)((int64_t)(raw << unused_bits) >> unused_bits);
		}
	} while (thread.page->lock != version);
	return cycles;
}

uint64_t op_processor_counter(uint32_t counter)
{
	if (!may_use_rdpmc() || (counter >= process.general_counters &&
				 counter - FIXED_COUNTER >= process.fixed_counters))
		return 0;
	return __builtin_ia32_rdpmc((int)counter);
}

#else

bool op_processor_has_ptwrite(void)
{
	return false;
}

uint64_t op_processor_cycles(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t op_processor_counter(uint32_t counter)
{
	(void)counter;
	return 0;
}

#endif
