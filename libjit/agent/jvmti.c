// SPDX-License-Identifier: MIT
/* The agent for a JVM: -agentpath:libopsis-jvmti.so, or loaded on attach. */
#include <stdlib.h>
#include <string.h>

#include "libjit/agent/java_listing.h"
#include "libjit/agent/jvmti_protocol.h"
#include "libop/journal/writer.h"

/* The JVM loads agents one at a time. */
static jvmtiEnv *started;

static struct op_code_event load_of(const char *name, const void *address, jint size)
{
	/* The JVM sends events from a queue, so code can run before its own arrives. */
	return (struct op_code_event){ .kind = OP_CODE_LOAD,
				       .flags = OP_CODE_LATE,
				       .size = (uint32_t)size,
				       .address = (uintptr_t)address,
				       .text = name,
				       .code = address };
}

static void JNICALL on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *address,
			      jint location_count, const jvmtiAddrLocationMap *locations,
			      const void *compile_info)
{
	struct op_java_code code = { method, address, locations, location_count, compile_info };
	struct op_code_event event = load_of(NULL, address, size);
	struct op_listing listing = { 0 };

	if (op_java_list(jvmti, &code, &listing)) {
		event.text = listing.text;
		op_listing_attach(&listing, &event);
		op_journal_write(&event);
	}
	op_listing_free(&listing);
}

static void JNICALL on_unload(jvmtiEnv *jvmti, jmethodID method, const void *address)
{
	(void)jvmti;
	(void)method;
	op_journal_write(
		&(struct op_code_event){ .kind = OP_CODE_UNLOAD, .address = (uintptr_t)address });
}

/* A replay names the buffers that hold stubs too, and those would hide the stubs. */
static bool holds_stubs(const char *name)
{
	static const char *const buffers[] = { "StubRoutines", "MethodHandles adapters",
					       "vtable chunks" };

	for (size_t i = 0; i < sizeof(buffers) / sizeof(*buffers); i++)
		if (!strncmp(name, buffers[i], strlen(buffers[i])))
			return true;
	return false;
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *address, jint size)
{
	struct op_code_event event = load_of(name, address, size);

	(void)jvmti;
	if (!name || size <= 0 || holds_stubs(name))
		return;
	if (!strcmp(name, "Interpreter"))
		event.flags |= OP_CODE_HOTSPOT_INTERPRETER;
	if (strstr(name, "ExceptionBlob") || strstr(name, "exception_blob"))
		event.flags |= OP_CODE_PUSHES_RETURN;
	op_journal_write(&event);
}

/* Methods that were compiled while the JVM started may have had no event. */
static void JNICALL on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jni;
	(void)thread;
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static jint start(JavaVM *vm)
{
	static const jvmtiEvent events[] = { JVMTI_EVENT_COMPILED_METHOD_LOAD,
					     JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
					     JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
					     JVMTI_EVENT_VM_INIT };
	jvmtiEventCallbacks callbacks = { .VMInit = on_start,
					  .CompiledMethodLoad = on_method,
					  .CompiledMethodUnload = on_unload,
					  .DynamicCodeGenerated = on_stub };
	jvmtiCapabilities needed = { .can_generate_compiled_method_load_events = 1,
				     .can_get_source_file_name = 1,
				     .can_get_line_numbers = 1 };
	jvmtiEnv *jvmti;

	if (started)
		return JNI_OK;
	jint status = (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
	if (status)
		return status == JNI_EDETACHED ? OP_JVMTI_TOO_EARLY : status;
	if ((*jvmti)->AddCapabilities(jvmti, &needed) ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)))
		return JNI_ERR;
	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++)
		(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
	started = jvmti;
	return JNI_OK;
}

/*
 * A JVM that this one starts may be unable to open the agent, and would then exit.
 */
static void hide_from_children(void)
{
	static const char word_end[] = OP_JVMTI_AGENT "=" OP_JVMTI_NOT_INHERITED;
	char *options = getenv("JAVA_TOOL_OPTIONS");
	char *end = options ? strstr(options, word_end) : NULL;

	if (!end)
		return;
	/* The recorder puts it first, perhaps in quotes. */
	end += strcspn(end, " ");
	memset(options, ' ', (size_t)(end - options));
	/* Else each would say that it has picked up nothing. No Java code has run yet. */
	if (!*end)
		unsetenv("JAVA_TOOL_OPTIONS");
}

/* A failure here would stop the JVM, and the program matters more than its profile. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	(void)reserved;
	if (options && !strcmp(options, OP_JVMTI_NOT_INHERITED))
		hide_from_children();
	if (start(vm))
		op_journal_refuse("the JVM does not report its compiled methods");
	return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	jint status = start(vm);

	(void)options;
	(void)reserved;
	if (status)
		return status;
	(*started)->GenerateEvents(started, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	(*started)->GenerateEvents(started, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	return JNI_OK;
}
