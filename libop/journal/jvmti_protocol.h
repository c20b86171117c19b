// SPDX-License-Identifier: MIT
/* What the recorder and the JVMTI agent agree on. */
#ifndef OP_JOURNAL_JVMTI_PROTOCOL_H
#define OP_JOURNAL_JVMTI_PROTOCOL_H

#define OP_JVMTI_AGENT "libopsis-jvmti.so"

/* With this option, the agent takes its -agentpath out of JAVA_TOOL_OPTIONS. */
#define OP_JVMTI_NOT_INHERITED "once"

enum {
	/* From Agent_OnAttach: the JVM has not finished starting. */
	OP_JVMTI_TOO_EARLY = 77
};

#endif
