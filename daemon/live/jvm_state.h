/* Whether a JVM may be sent SIGQUIT: it kills one that is starting, and makes others print. */
#ifndef OP_LIVE_JVM_STATE_H
#define OP_LIVE_JVM_STATE_H

#include "daemon/pipeline/generated/author.h"

enum op_jvm_state {
	OP_JVM_STARTING, /* or stopped, or it has -Xrs */
	OP_JVM_READY,
	OP_JVM_EMBEDDED, /* ready, but its host may have its own use for the signal */
	OP_JVM_MAY_REFUSE,
	OP_JVM_HAS_AGENT,
};

enum op_jvm_state op_jvm_state(uint32_t pid, const struct op_author *process);

#endif
