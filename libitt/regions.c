// SPDX-License-Identifier: MIT
/* Tasks, frames, events, markers, thread names and pauses. */
#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "libitt/handlers.h"
#include "libitt/handles.h"
#include "libop/base/clock.h"
#include "libop/journal/trace.h"
#include "libop/journal/writer.h"

enum {
	SCOPE_HOST = 1
};

static bool is_on(void)
{
	return op_trace_is_on(OP_CAPTURE_ITT);
}

/* Intel's header tests a domain's flags before it calls, but our client leaves that to us. */
static bool is_on_in(const __itt_domain *domain)
{
	return (!domain || domain->flags) && is_on();
}

/* Two handles can share a name, so that is what tells domains apart. */
static struct op_itt_named *named(const __itt_domain *domain)
{
	return domain ? op_itt_named_by(&domain->extra2, domain->nameA) : NULL;
}

static uint32_t name_of(const __itt_domain *domain, const __itt_string_handle *string)
{
	return op_itt_name(string ? op_itt_named_by(&string->extra2, string->strA) : named(domain));
}

static uint64_t key_of(const __itt_domain *domain, const __itt_id *id)
{
	return XXH3_64bits_withSeed(id ?: &(__itt_id){ 0 }, sizeof(*id), (uintptr_t)named(domain));
}

static void task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
		       const __itt_string_handle *name)
{
	(void)id, (void)parent;
	if (is_on_in(domain))
		op_trace_write(OP_STEP_BEGIN, OP_REGION_TASK, name_of(domain, name),
			       (uintptr_t)named(domain));
}

/*
 * A child that is forked during dl_iterate_phdr() has the loader's lock held for ever. So a fork
 * waits for our calls, and since it does not for the program's, a child makes none.
 */
static pthread_mutex_t asking_loader = PTHREAD_MUTEX_INITIALIZER;
static bool is_forked;

static void hold_questions(void)
{
	pthread_mutex_lock(&asking_loader);
}

static void allow_questions(void)
{
	pthread_mutex_unlock(&asking_loader);
}

static void begin_as_child(void)
{
	is_forked = true;
	allow_questions();
}

static void watch_forks(void)
{
	pthread_atfork(hold_questions, allow_questions, begin_as_child);
}

static int count_unloads(struct dl_phdr_info *library, size_t size, void *unloads)
{
	(void)size;
	*(unsigned long long *)unloads = library->dlpi_subs;
	return 1;
}

static struct op_itt_named *look_up(const void *function)
{
	Dl_info place = { "" };
	char text[256];

	dladdr(function, &place);
	snprintf(text, sizeof(text), "%s+%#" PRIxPTR, basename(place.dli_fname ?: ""),
		 (uintptr_t)function - (uintptr_t)place.dli_fbase);
	return op_itt_named(place.dli_saddr == function ? place.dli_sname : text);
}

/* An address may be another function's once a library has been unloaded. */
static struct op_itt_named *named_function(const void *function)
{
	static pthread_once_t watches_forks = PTHREAD_ONCE_INIT;
	unsigned long long unloads = 0;
	char text[64];

	if (is_forked)
		return look_up(function);
	pthread_once(&watches_forks, watch_forks);
	hold_questions();
	dl_iterate_phdr(count_unloads, &unloads);
	allow_questions();

	snprintf(text, sizeof(text), "%p after %llu", function, unloads);
	struct op_itt_named *address = op_itt_named(text);
	if (address && !address->symbol)
		address->symbol = look_up(function);
	return address ? address->symbol : NULL;
}

static void task_begin_fn(const __itt_domain *domain, __itt_id id, __itt_id parent,
			  const void *function)
{
	(void)id, (void)parent;
	if (is_on_in(domain))
		op_trace_write(OP_STEP_BEGIN, OP_REGION_TASK, op_itt_name(named_function(function)),
			       (uintptr_t)named(domain));
}

static void task_end(const __itt_domain *domain)
{
	if (is_on_in(domain))
		op_trace_write(OP_STEP_END, OP_REGION_TASK, 0, (uintptr_t)named(domain));
}

static void begin_by_id(enum op_step step, const __itt_domain *domain, const __itt_id *id,
			const __itt_string_handle *name)
{
	if (is_on_in(domain))
		op_trace_write(step, OP_REGION_TASK, name_of(domain, name), key_of(domain, id));
}

static void task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
				  const __itt_string_handle *name)
{
	(void)parent;
	begin_by_id(OP_STEP_SHARED_BEGIN, domain, &id, name);
}

static void region_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
			 const __itt_string_handle *name)
{
	(void)parent;
	begin_by_id(OP_STEP_SHARED_FIRST_BEGIN, domain, &id, name);
}

static void task_end_overlapped(const __itt_domain *domain, __itt_id id)
{
	if (is_on_in(domain))
		op_trace_write(OP_STEP_SHARED_END, OP_REGION_TASK, 0, key_of(domain, &id));
}

static void frame_begin_v3(const __itt_domain *domain, const __itt_id *id)
{
	if (!is_on_in(domain))
		return;
	uint64_t key = key_of(domain, id);
	if (named(domain))
		named(domain)->frame = key;
	op_trace_write(OP_STEP_SHARED_FIRST_BEGIN, OP_REGION_FRAME, name_of(domain, NULL), key);
}

/* With no id, it ends the frame that began last, whatever id that had. */
static void frame_end_v3(const __itt_domain *domain, const __itt_id *id)
{
	if (!is_on_in(domain))
		return;
	struct op_itt_named *name = named(domain);
	uint64_t current = name ? name->frame : 0;
	uint64_t key = id || !current ? key_of(domain, id) : current;

	if (name && key == current)
		atomic_compare_exchange_strong(&name->frame, &current, 0);
	op_trace_write(OP_STEP_SHARED_END, OP_REGION_FRAME, name_of(domain, NULL), key);
}

/* In the older calls, a frame's handle stands for its domain. */
static void frame_begin(const __itt_domain *frame)
{
	frame_begin_v3(frame, NULL);
}

static void frame_end(const __itt_domain *frame)
{
	frame_end_v3(frame, NULL);
}

/* Their times are of a clock that the program keeps, often a device's. */
static void refuse_own_clock(void)
{
	static _Atomic bool has_told;

	if (is_on() && !atomic_exchange(&has_told, true))
		op_journal_refuse("ITT's _ex calls, which bring their own times, are not recorded");
}

static uint64_t get_timestamp(void)
{
	return op_now();
}

static void frame_submit_v3(const __itt_domain *domain, const __itt_id *id, uint64_t begin,
			    uint64_t end)
{
	(void)id;
	if (!is_on_in(domain))
		return;
	end = end == UINT64_MAX ? op_now() : end;
	op_trace_write(OP_STEP_SPAN_START, OP_REGION_FRAME, 0, begin);
	op_trace_write(OP_STEP_SPAN_END, OP_REGION_FRAME, name_of(domain, NULL), end);
}

static int write_event(enum op_step step, int event)
{
	if (op_itt_named_event(event) && is_on())
		op_trace_write(step, OP_REGION_EVENT, op_itt_name(op_itt_named_event(event)),
			       (uint64_t)event);
	return 0;
}

static int event_start(int event)
{
	return write_event(OP_STEP_BEGIN, event);
}

static int event_end(int event)
{
	return write_event(OP_STEP_END, event);
}

static void marker(const __itt_domain *domain, __itt_id id, const __itt_string_handle *name)
{
	(void)id;
	if (is_on_in(domain))
		op_trace_write(OP_STEP_INSTANT, OP_REGION_MARKER, name_of(domain, name), 0);
}

/* Once the numbers have run out, the last is shared and has no name. */
static unsigned char pt_region_create(const char *text)
{
	static _Atomic unsigned made;
	struct op_itt_named *name = op_itt_named(text);

	if (name && !name->mark_region) {
		unsigned number = made++;

		atomic_compare_exchange_strong(
			&name->mark_region, &(unsigned char){ 0 },
			(unsigned char)(number < OP_MARK_REGIONS ? number + 1 : OP_MARK_REGIONS));
	}
	unsigned char number = (unsigned char)((name ? name->mark_region : OP_MARK_REGIONS) - 1);
	if (number < OP_MARK_REGIONS - 1 && is_on())
		op_trace_write(OP_STEP_MARK_NAME, OP_REGION_MARK, op_itt_name(name), number);
	return number;
}

static void thread_set_name(const char *name)
{
	if (name && is_on())
		op_trace_write(OP_STEP_THREAD_NAME, 0, op_trace_name(name), 0);
}

static int thr_name_set(const char *name, int length)
{
	char text[OP_TRACE_NAME_LIMIT];

	snprintf(text, sizeof(text), "%.*s", length, name ?: "");
	thread_set_name(text);
	return 0;
}

static void write_pause(bool pauses, int scope)
{
	if (scope & SCOPE_HOST && is_on())
		op_trace_write(OP_STEP_PAUSE, 0, 0, pauses);
}

static void pause_scoped(int scope)
{
	write_pause(true, scope);
}

static void resume_scoped(int scope)
{
	write_pause(false, scope);
}

static void pause_all(void)
{
	pause_scoped(SCOPE_HOST);
}

static void resume(void)
{
	resume_scoped(SCOPE_HOST);
}

const struct op_itt_handler op_itt_region_handlers[] = {
	{ "domain_create", op_itt_domain },
	{ "string_handle_create", op_itt_string },
	{ "event_create", op_itt_event },
	{ "region_end", task_end_overlapped },
	{ "frame_create", op_itt_domain },
	{ "task_begin_ex", refuse_own_clock },
	{ "task_begin_fn_ex", refuse_own_clock },
	{ "task_begin_overlapped_ex", refuse_own_clock },
	{ "marker_ex", refuse_own_clock },
	{ "counter_set_value_ex", refuse_own_clock },
	{ "pause", pause_all },
	{ "detach", pause_all },
	OP_ITT_HANDLER(task_begin),
	OP_ITT_HANDLER(task_begin_fn),
	OP_ITT_HANDLER(task_end),
	OP_ITT_HANDLER(task_begin_overlapped),
	OP_ITT_HANDLER(task_end_overlapped),
	OP_ITT_HANDLER(region_begin),
	OP_ITT_HANDLER(frame_begin),
	OP_ITT_HANDLER(frame_end),
	OP_ITT_HANDLER(frame_begin_v3),
	OP_ITT_HANDLER(frame_end_v3),
	OP_ITT_HANDLER(frame_submit_v3),
	OP_ITT_HANDLER(get_timestamp),
	OP_ITT_HANDLER(event_start),
	OP_ITT_HANDLER(event_end),
	OP_ITT_HANDLER(marker),
	OP_ITT_HANDLER(pt_region_create),
	OP_ITT_HANDLER(thread_set_name),
	OP_ITT_HANDLER(thr_name_set),
	OP_ITT_HANDLER(pause_scoped),
	OP_ITT_HANDLER(resume_scoped),
	OP_ITT_HANDLER(resume),
	{ NULL },
};
