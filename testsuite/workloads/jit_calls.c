/* An interpreter that tells of its calls through iJIT, if the profiler asks for them. */
#include <jitprofiling.h>

#include "spin.h"

static void tell(iJIT_JVM_EVENT event, unsigned id, const char *name)
{
	if (iJIT_IsProfilingActive() == iJIT_CALLGRAPH_ON)
		iJIT_NotifyEvent(event, &(iJIT_Method_NIDS){ id, 0, (char *)name });
}

int main(void)
{
	TIMES(10) {
		tell(iJVM_EVENT_TYPE_ENTER_NIDS, 1000, "outer");
		SPIN(20);
		tell(iJVM_EVENT_TYPE_ENTER_NIDS, 1001, "inner");
		SPIN(10);
		tell(iJVM_EVENT_TYPE_LEAVE_NIDS, 1001, "inner");
		tell(iJVM_EVENT_TYPE_ENTER_NIDS, 1002, "throws");
		tell(iJVM_EVENT_TYPE_LEAVE_NIDS, 1000, "outer");
	}
	return 0;
}
