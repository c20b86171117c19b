#include "daemon/live/markers/pt_thread.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "daemon/live/markers/pt_area.h"
#include "libop/base/clock.h"

enum {
	PAGE_BYTES = 4096,
	CONTROL_BYTES = PAGE_BYTES + (32 << 10), /* with the ring of records */
	AUX_BYTES = 256 << 10,
	CLOCK_TRIES = 3,
};

struct op_pt_thread {
	uint32_t pid, tid;
	int fd;
	bool is_readable;
	struct op_pt_relay *relay;
	struct op_pt_area area;
};

static uint64_t read_tsc(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* The quickest try was not interrupted. */
static struct op_pt_instant this_instant(void)
{
	struct op_pt_instant best = { 0 };
	uint64_t shortest = UINT64_MAX;

	for (int i = 0; i < CLOCK_TRIES; i++) {
		uint64_t before = read_tsc(), time = op_now(), ticks = read_tsc() - before;

		if (ticks < shortest) {
			shortest = ticks;
			best = (struct op_pt_instant){ before + ticks / 2, time };
		}
	}
	return best;
}

static struct op_error *relay_mark(void *context, struct op_pt_mark mark)
{
	struct op_pt_thread *thread = context;

	return op_pt_relay_add(thread->relay,
			       (struct op_relayed_mark){ thread->pid, thread->tid, mark });
}

static struct op_error *start(struct op_pt_thread *thread, const struct op_pt_pmu *pmu)
{
	struct perf_event_attr attr = pmu->attr;
	struct op_pt_area *area = &thread->area;

	area->sink = (struct op_pt_sink){ thread, relay_mark };
	area->since = this_instant();
	OP_TRY(op_pt_area_open(area, &pmu->rates));
	thread->fd = op_perf_open(&attr, (int)thread->tid, -1, 0);
	if (thread->fd < 0)
		return op_error_errno("cannot open its event");

	void *pages = mmap(NULL, CONTROL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, thread->fd, 0);
	if (pages == MAP_FAILED)
		return op_error_errno("cannot lock memory for its records");
	area->control = pages;
	area->control->aux_offset = CONTROL_BYTES;
	area->control->aux_size = AUX_BYTES;
	/* Writable, or else the kernel overwrites what is unread. */
	pages = mmap(NULL, AUX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, thread->fd,
		     CONTROL_BYTES);
	if (pages == MAP_FAILED)
		return op_error_errno("cannot lock memory for its AUX area");
	area->bytes = pages;
	return NULL;
}

struct op_error *op_pt_thread_open(const struct op_pt_pmu *pmu, uint32_t pid, uint32_t tid,
				   struct op_pt_relay *relay, struct op_pt_thread **thread)
{
	struct op_pt_thread *opened = malloc(sizeof(*opened));

	OP_TRY_ALLOC(opened);
	*opened = (struct op_pt_thread){ .pid = pid, .tid = tid, .fd = -1, .relay = relay };
	struct op_error *error = start(opened, pmu);
	if (error)
		op_pt_thread_close(opened, false);
	else
		*thread = opened;
	return error;
}

void op_pt_thread_close(struct op_pt_thread *thread, bool is_early)
{
	if (!thread)
		return;
	if (thread->is_readable)
		is_early |= !op_succeeded(op_pt_thread_read(thread));
	if (thread->area.until.time)
		op_error_free(op_pt_area_finish(&thread->area, is_early));
	if (thread->area.bytes)
		munmap((void *)thread->area.bytes, AUX_BYTES);
	if (thread->area.control)
		munmap(thread->area.control, CONTROL_BYTES);
	op_close(&thread->fd);
	op_pt_area_close(&thread->area);
	free(thread);
}

static struct op_error *add_copy(struct op_pt_thread *thread, const struct op_marker_place *place,
				 struct op_pool *text, const char **filter)
{
	const char *path = op_pool_printf(text, "/proc/%u/root%s", thread->tid, place->path);
	struct statfs system;

	OP_TRY_ALLOC(path);
	if (place->routines.start == place->routines.end)
		return op_error_new(OP_EUNSUPPORTED, "the routines' page of %s is mapped twice",
				    place->path);
	if (statfs(path, &system))
		return op_error_errno("cannot find %s", place->path);
	/* The kernel would accept the filter, but may match it with no mapping. */
	if (system.f_type == OVERLAYFS_SUPER_MAGIC)
		return op_error_new(OP_EUNSUPPORTED, "%s is on overlayfs", place->path);
	OP_TRY_ALLOC(*filter = op_pool_printf(text, "%s%sfilter %#" PRIx64 "/%#" PRIx64 "@%s",
					      *filter, **filter ? "," : "", place->routines.start,
					      place->routines.end - place->routines.start, path));
	OP_TRY(op_vec_push(&thread->area.places, place->marks));
	return op_vec_push(&thread->area.places, place->bytes);
}

struct op_error *op_pt_thread_aim(struct op_pt_thread *thread,
				  const struct op_marker_places *places)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	const char *filter = "";

	if (thread->is_readable)
		OP_TRY(op_pt_thread_read(thread));
	thread->area.places.count = 0;
	for (size_t i = 0; i < places->count; i++)
		OP_TRY(add_copy(thread, &places->at[i], &text, &filter));
	if (ioctl(thread->fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return op_error_errno("cannot narrow the trace to the routines");
	if (ioctl(thread->fd, PERF_EVENT_IOC_ENABLE, 0))
		return op_error_errno("cannot start the trace");
	thread->is_readable = true;
	return NULL;
}

struct op_error *op_pt_thread_read(struct op_pt_thread *thread)
{
	struct op_pt_instant before = this_instant();
	uint64_t period = 1, count;
	bool was_cut;

	/*
	 * The kernel publishes a running thread's trace only when the event stops. Setting the
	 * period stops and starts it within one interrupt, so that no mark falls in between.
	 */
	ioctl(thread->fd, PERF_EVENT_IOC_PERIOD, &period);
	thread->is_readable = false;
	OP_TRY(op_pt_area_read(&thread->area, this_instant(), &was_cut));
	thread->area.since = before;
	if (was_cut)
		ioctl(thread->fd, PERF_EVENT_IOC_ENABLE, 0);
	/* A pinned event that could not run reads as empty. */
	if (!read(thread->fd, &count, sizeof(count)))
		return op_error_new(OP_EREFUSED, "another tracer has the hardware");
	thread->is_readable = true;
	return NULL;
}
