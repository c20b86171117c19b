/* A round of calls to every agent. It is linked into agent_host.c, or is a plugin for it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "ittnotify.h"
#include "jitprofiling.h"
#include "libjit/agent/opagent.h"
#include "ptmark.h"

static char code[64];

static void announce(char *name)
{
	LineNumberInfo lines[] = { { 8, 1 }, { 16, 2 } };
	iJIT_Method_Load load = { iJIT_GetNewMethodID(), name, code, sizeof(code), 2, lines };
	iJIT_Method_NIDS call = { load.method_id, 0, "called" };
	op_agent_t agent = op_open_agent();

	if (!iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &load) ||
	    op_write_native_code(agent, name, (uintptr_t)code, code, sizeof(code)))
		abort();
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_ENTER_NIDS, &call);
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_LEAVE_NIDS, &call);
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &load);
	op_close_agent(agent);
}

/* Our own client lacks this call, so it is bound as another client would. */
static void (*task_begin_fn)(const __itt_domain *, __itt_id, __itt_id, void *);

static void bind_task_begin_fn(void)
{
	__itt_api_info calls[] = { { "__itt_task_begin_fn", (void **)&task_begin_fn }, { NULL } };
	void (*bind)(__itt_global *, __itt_group_id) =
		dlsym(__itt_get_ittapi_global()->lib, "__itt_api_init");

	bind(&(__itt_global){ .api_list_ptr = calls }, __itt_group_all);
}

static void make_regions(const char *name)
{
	static pthread_once_t is_bound = PTHREAD_ONCE_INIT;
	__itt_domain *domain = __itt_domain_create("agents");
	__itt_event event = __itt_event_create(name, 0);
	unsigned char mark = __itt_pt_region_create("marked");

	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("round"));
	__itt_event_start(event);
	__itt_counter_inc_delta(__itt_counter_create(name, "counters"), 1);
	__itt_mark_pt_region_begin(mark);
	__itt_pt_event(0);
	__itt_mark_pt_region_end(mark);
	/* Each thread that asks for an event must be given the same. */
	__itt_event_end(__itt_event_create(name, 0));
	__itt_task_end(domain);

	pthread_once(&is_bound, bind_task_begin_fn);
	task_begin_fn(domain, __itt_null, __itt_null, abort);
	__itt_task_end(domain);
}

void call_agents(int round)
{
	char name[32];

	snprintf(name, sizeof(name), "name %d", round % 100);
	make_regions(name);
	announce(name);
	if (round % 16 == 0) {
		__itt_module_load(code, code + sizeof(code) - 1, "/proc/self/exe");
		__itt_module_unload(code);
	}
}
