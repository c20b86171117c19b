/* client_checks MODE: what the iJIT client must do under fake_agent.c in that mode, or under none
 * (0). */
#include <assert.h>
#include <jitprofiling.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

enum {
	THREADS = 4,
	IDS_EACH = 50000
};

static unsigned ids[THREADS][IDS_EACH];
static int mode;

/* The stack id that a call got; 0 if it was refused. */
static unsigned call(iJIT_JVM_EVENT event, unsigned id)
{
	iJIT_Method_NIDS method = { id };

	return iJIT_NotifyEvent(event, &method) ? method.stack_id : 0;
}

static void check_stack(void)
{
	assert(!call(iJVM_EVENT_TYPE_LEAVE_NIDS, 1));
	assert(!call(iJVM_EVENT_TYPE_ENTER_NIDS, 0));
	if (mode != iJIT_CALLGRAPH_ON) {
		assert(!call(iJVM_EVENT_TYPE_ENTER_NIDS, 1));
		return;
	}
	assert(call(iJVM_EVENT_TYPE_ENTER_NIDS, 1) == 10000);
	assert(call(iJVM_EVENT_TYPE_ENTER_NIDS, 2) == 9999);
	assert(call(iJVM_EVENT_TYPE_LEAVE_NIDS, 2) == 10000);
	assert(call(iJVM_EVENT_TYPE_LEAVE_NIDS, 1) == UINT_MAX);
	assert(call(iJVM_EVENT_TYPE_ENTER_NIDS, 1) == 10000);
	FinalizeThread();
	assert(!call(iJVM_EVENT_TYPE_LEAVE_NIDS, 1));
}

static void *work(void *own)
{
	assert((int)iJIT_IsProfilingActive() == mode);
	for (size_t i = 0; i < IDS_EACH; i++)
		((unsigned *)own)[i] = iJIT_GetNewMethodID();
	check_stack();
	return NULL;
}

static void note_call(void *calls, iJIT_ModeFlags flags)
{
	*(int *)calls += flags == iJIT_NO_NOTIFICATIONS;
}

static int load(unsigned id)
{
	return iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &(iJIT_Method_Load){ id });
}

int main(int count, char **words)
{
	static char seen[THREADS * IDS_EACH];
	pthread_t threads[THREADS];
	int calls = 0;

	mode = count > 1 ? *words[1] - '0' : 0;
	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, ids[i]);
	for (size_t i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		for (size_t j = 0; j < IDS_EACH; j++) {
			size_t index = ids[i][j] - 0x100000;

			assert(index < sizeof(seen) && !seen[index]);
			seen[index] = 1;
		}
	}
	iJIT_RegisterCallbackEx(&calls, note_call);
	assert(calls == !mode);
	assert(load(1) == !!mode && load(999) == !!mode && !load(0));
	assert(!iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, NULL));
	FinalizeProcess();
	assert(!load(1) && !iJIT_IsProfilingActive());
	return 0;
}
