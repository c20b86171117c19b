/*
 * A mock of a JVM that gives only what JVMTI promises: it has no sources or lines, and a call that
 * fails leaves rubbish. It announces one method, and prints what is left of JAVA_TOOL_OPTIONS.
 */
#include <jvmti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUBBISH ((void *)8)

static jvmtiEventCompiledMethodLoad on_load;

static jvmtiError add_capabilities(jvmtiEnv *env, const jvmtiCapabilities *wanted)
{
	return wanted->can_get_line_numbers || wanted->can_get_source_file_name
		       ? JVMTI_ERROR_NOT_AVAILABLE
		       : JVMTI_ERROR_NONE;
}

static jvmtiError set_callbacks(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, jint size)
{
	on_load = callbacks->CompiledMethodLoad;
	return JVMTI_ERROR_NONE;
}

static jvmtiError set_mode(jvmtiEnv *env, jvmtiEventMode mode, jvmtiEvent event, jthread thread,
			   ...)
{
	return JVMTI_ERROR_NONE;
}

static jvmtiError method_name(jvmtiEnv *env, jmethodID id, char **name, char **type, char **generic)
{
	*name = strdup("run");
	*type = strdup("()V");
	return JVMTI_ERROR_NONE;
}

static jvmtiError declaring_class(jvmtiEnv *env, jmethodID id, jclass *owner)
{
	*owner = (jclass)id;
	return JVMTI_ERROR_NONE;
}

static jvmtiError class_signature(jvmtiEnv *env, jclass owner, char **signature, char **generic)
{
	*signature = strdup("Lpack/Least;");
	return JVMTI_ERROR_NONE;
}

static jvmtiError source_name(jvmtiEnv *env, jclass owner, char **name)
{
	*name = RUBBISH;
	return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
}

static jvmtiError line_table(jvmtiEnv *env, jmethodID id, jint *count, jvmtiLineNumberEntry **lines)
{
	*count = 1;
	*lines = RUBBISH;
	return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
}

static jvmtiError deallocate(jvmtiEnv *env, unsigned char *memory)
{
	free(memory);
	return JVMTI_ERROR_NONE;
}

static jvmtiEnv jvmti = &(struct jvmtiInterface_1_){
	.AddCapabilities = add_capabilities,
	.SetEventCallbacks = set_callbacks,
	.SetEventNotificationMode = set_mode,
	.GetMethodName = method_name,
	.GetMethodDeclaringClass = declaring_class,
	.GetClassSignature = class_signature,
	.GetSourceFileName = source_name,
	.GetLineNumberTable = line_table,
	.Deallocate = deallocate,
};

static jint get_env(JavaVM *vm, void **env, jint version)
{
	*env = &jvmti;
	return JNI_OK;
}

int main(void)
{
	static const char code[16];
	JavaVM vm = &(struct JNIInvokeInterface_){ .GetEnv = get_env };

	if (Agent_OnLoad(&vm, "once", NULL) || !on_load)
		return 1;
	on_load(&jvmti, (jmethodID)code, sizeof(code), code, 1, &(jvmtiAddrLocationMap){ code },
		NULL);
	puts(getenv("JAVA_TOOL_OPTIONS") ?: "unset");
	return 0;
}
