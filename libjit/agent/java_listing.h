// SPDX-License-Identifier: MIT
/* The name, lines and inlined calls of a compiled Java method. */
#ifndef OP_AGENT_JAVA_LISTING_H
#define OP_AGENT_JAVA_LISTING_H

#include <jvmti.h>

#include "libop/journal/listing.h"

struct op_java_code {
	jmethodID method;
	const char *start;
	const jvmtiAddrLocationMap *locations;
	jint location_count;
	const void *compile_info;
};

/* `listing` starts empty. False if the method's class has gone. */
bool op_java_list(jvmtiEnv *jvmti, const struct op_java_code *code, struct op_listing *listing);

#endif
