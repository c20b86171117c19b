// SPDX-License-Identifier: MIT
/* The agent for a JVM: -agentpath:libopsis-jvmti.so, or loaded on attach. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "libjit/agent/java_listing.h"
#include "libop/journal/jvmti_protocol.h"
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

static void replay(jvmtiEnv *jvmti, jvmtiEvent event)
{
	if ((*jvmti)->GenerateEvents(jvmti, event))
		op_journal_refuse("the JVM does not report the code that it made earlier");
}

/* Methods that were compiled while the JVM started may have had no event. */
static void JNICALL on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jni;
	(void)thread;
	replay(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static bool subscribe(jvmtiEnv *jvmti)
{
	static const jvmtiEvent events[] = { JVMTI_EVENT_COMPILED_METHOD_LOAD,
					     JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
					     JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
					     JVMTI_EVENT_VM_INIT };
	jvmtiEventCallbacks callbacks = { .VMInit = on_start,
					  .CompiledMethodLoad = on_method,
					  .CompiledMethodUnload = on_unload,
					  .DynamicCodeGenerated = on_stub };
	jvmtiCapabilities needed = { .can_generate_compiled_method_load_events = 1 };

	/* One that is not available fails its whole request, and names can do without these. */
	(*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){ .can_get_source_file_name = 1 });
	(*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){ .can_get_line_numbers = 1 });
	if ((*jvmti)->AddCapabilities(jvmti, &needed) ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)))
		return false;
	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++)
		if ((*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL))
			op_journal_refuse("the JVM does not send one kind of event");
	return true;
}

static jint start(JavaVM *vm)
{
	jvmtiEnv *jvmti;

	if (started)
		return JNI_OK;
	jint status = (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
	if (status)
		return status == JNI_EDETACHED ? OP_JVMTI_TOO_EARLY : status;
	if (!subscribe(jvmti)) {
		(*jvmti)->DisposeEnvironment(jvmti);
		return JNI_ERR;
	}
	started = jvmti;
	return JNI_OK;
}

/* In JAVA_TOOL_OPTIONS, any white space ends an option, except between quotes of either kind. */
static char *end_of_option(char *at)
{
	for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
		if (*at == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *at))
			quote = *at;
	}
	return at;
}

/*
 * A JVM that this one starts may be unable to open the agent, and would then exit. A script may
 * have put its own options on either side of ours, and those stay.
 */
static void hide_from_children(void)
{
	static const char ours[] = OP_JVMTI_AGENT "=" OP_JVMTI_NOT_INHERITED;
	bool has_others = false;

	for (char *option = getenv("JAVA_TOOL_OPTIONS"), *end; option && *option;
	     option = end + !!*end) {
		end = end_of_option(option);
		if (memmem(option, (size_t)(end - option), ours, strlen(ours)))
			memset(option, ' ', (size_t)(end - option));
		else
			has_others |= end > option;
	}
	/* Else each would say that it has picked up nothing. No Java code has run yet. */
	if (!has_others)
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
	replay(started, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	replay(started, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	return JNI_OK;
}
