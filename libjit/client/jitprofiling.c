// SPDX-License-Identifier: MIT
#include "jitprofiling.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "libop/journal/loading.h"

#define AGENT_VARIABLE (sizeof(void *) == 8 ? "INTEL_JIT_PROFILER64" : "INTEL_JIT_PROFILER32")

enum {
	FIRST_METHOD_ID = 0x100000,
	TOP_OF_STACK = 10000
};

/* Written once, under `sought`. */
static struct {
	unsigned (*notify)(unsigned event, void *data);
	iJIT_IsProfilingActiveFlags mode;
} agent;
static pthread_once_t sought = PTHREAD_ONCE_INIT;
static atomic_bool is_off;
static atomic_uint next_method_id = FIRST_METHOD_ID;

/* How far the thread's virtual stack has grown down from its top. */
static _Thread_local struct {
	bool in_use;
	int depth;
} stack;

/* A program with raised privilege loads nothing that its caller names. */
static void find_agent(void)
{
	const char *name = secure_getenv(AGENT_VARIABLE) ?: secure_getenv("VS_PROFILER");
	void *library = name && *name ? dlopen(name, RTLD_LAZY) : NULL;

	if (!library)
		library = dlopen("libJitPI.so", RTLD_LAZY);
	unsigned (*initialize)(void) = library ? dlsym(library, "Initialize") : NULL;
	agent.notify = initialize ? dlsym(library, "NotifyEvent") : NULL;
	if (agent.notify)
		agent.mode = (iJIT_IsProfilingActiveFlags)initialize();
	else
		is_off = true;
	/* The program must not take our failed search for an error of its own. */
	dlerror();
}

static void find_agent_between_forks(void)
{
	op_loading_begin();
	find_agent();
	op_loading_end();
}

static bool has_agent(void)
{
	if (atomic_load_explicit(&is_off, memory_order_relaxed))
		return false;
	pthread_once(&sought, find_agent_between_forks);
	return agent.notify;
}

static bool follow_call(iJIT_JVM_EVENT event, iJIT_Method_NIDS *call)
{
	if (agent.mode != iJIT_CALLGRAPH_ON || !call || !call->method_id)
		return false;
	if (event == iJVM_EVENT_TYPE_ENTER_NIDS) {
		stack.in_use = true;
		call->stack_id = (unsigned)(TOP_OF_STACK - stack.depth++);
	} else if (stack.in_use) {
		/* A leave carries the stack id of the method that it returns to. */
		stack.depth--;
		call->stack_id =
			stack.depth > 0 ? (unsigned)(TOP_OF_STACK - stack.depth + 1) : UINT_MAX;
	}
	return stack.in_use;
}

int iJIT_NotifyEvent(iJIT_JVM_EVENT event_type, void *data)
{
	bool is_call = event_type == iJVM_EVENT_TYPE_ENTER_NIDS ||
		       event_type == iJVM_EVENT_TYPE_LEAVE_NIDS;

	if (!has_agent() || (is_call && !follow_call(event_type, data)))
		return 0;
	if (event_type == iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED &&
	    (!data || !((const iJIT_Method_Load *)data)->method_id))
		return 0;
	return (int)agent.notify(event_type, data);
}

iJIT_IsProfilingActiveFlags iJIT_IsProfilingActive(void)
{
	return has_agent() ? agent.mode : iJIT_NOTHING_RUNNING;
}

unsigned int iJIT_GetNewMethodID(void)
{
	unsigned id = next_method_id;

	while (id && !atomic_compare_exchange_weak(&next_method_id, &id, id + 1))
		continue;
	return id;
}

void iJIT_RegisterCallbackEx(void *user_data, iJIT_ModeChangedEx callback)
{
	if (!has_agent() && callback)
		callback(user_data, iJIT_NO_NOTIFICATIONS);
}

void FinalizeThread(void)
{
	stack.in_use = false;
	stack.depth = 0;
}

/* The agent stays loaded, since another thread may be inside it. */
void FinalizeProcess(void)
{
	is_off = true;
}
