/* Loading the JVMTI agent into running JVMs, each from a thread of its own. */
#ifndef OP_LIVE_JVMS_H
#define OP_LIVE_JVMS_H

#include <stdint.h>

#include "libop/base/explainer.h"

struct op_jvms;

/* It borrows `agents`, the folder. A host is a program that embeds a JVM. */
OP_MUST_CHECK struct op_error *op_jvms_open(const char *agents, bool may_signal_hosts,
					    struct op_explainer explainer, struct op_jvms **jvms);

/* Begin on a process that has mapped libjvm.so. If it does not work, the explainer hears why. */
OP_MUST_CHECK struct op_error *op_jvms_attach(struct op_jvms *jvms, uint32_t pid);

/* Give up on those that are not done. Takes NULL too. */
void op_jvms_close(struct op_jvms *jvms);

#endif
