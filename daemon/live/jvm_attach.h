/* HotSpot's way of loading an agent: a file and SIGQUIT make it listen on a socket for a request.
 */
#ifndef OP_LIVE_JVM_ATTACH_H
#define OP_LIVE_JVM_ATTACH_H

#include "daemon/pipeline/generated/author.h"

struct op_jvm {
	uint32_t pid;
	int handle; /* a pidfd, so that no later process with that pid gets the signal */
	struct op_author process;
	bool may_signal_host; /* that embeds it */
	bool caused_socket;
};

/* False if it has gone, and then there is nothing to close. */
bool op_jvm_open(struct op_jvm *jvm, uint32_t pid);

/* It removes the socket that we caused, if the JVM was killed before it could. */
void op_jvm_close(struct op_jvm *jvm);

bool op_jvm_has_exited(const struct op_jvm *jvm);

/*
 * Wait until that is safe, then load the agent from the folder `agents`, unless it is there
 * already. It gives up with no error when the JVM exits, or `stop` becomes readable.
 */
OP_MUST_CHECK struct op_error *op_jvm_load_agent(struct op_jvm *jvm, const char *agents, int stop);

#endif
