/*
 * A mock of a JVM that gives only what JVMTI promises: it has no sources or lines, and a call that
 * fails leaves rubbish. Each of its threads announces and unloads code, while the agent is attached
 * once more. Then it prints what is left of JAVA_TOOL_OPTIONS.
 *
 * least_jvm [ROUNDS]
 */
#include <jvmti.h>
#include <jvmticmlr.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RUBBISH ((void *)8)

enum {
	THREADS = 8
};

static jvmtiEventCallbacks agent;
static long rounds = 1;

static jvmtiError add_capabilities(jvmtiEnv *env, const jvmtiCapabilities *wanted)
{
	return wanted->can_get_line_numbers || wanted->can_get_source_file_name
		       ? JVMTI_ERROR_NOT_AVAILABLE
		       : JVMTI_ERROR_NONE;
}

static jvmtiError set_callbacks(jvmtiEnv *env, const jvmtiEventCallbacks *callbacks, jint size)
{
	agent = *callbacks;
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

static void announce(jvmtiEnv *env)
{
	char code[16] = "";
	jmethodID methods[] = { (jmethodID)(code + 1), (jmethodID)code };
	PCStackInfo stack = { code + 8, 2, methods, (jint[]){ 0, 0 } };
	jvmtiCompiledMethodLoadInlineRecord inlined = { { JVMTI_CMLR_INLINE_INFO }, 1, &stack };

	for (long round = 0; round < rounds; round++) {
		agent.CompiledMethodLoad(env, methods[1], sizeof(code), code, 1,
					 &(jvmtiAddrLocationMap){ code },
					 round % 2 ? &inlined : NULL);
		agent.CompiledMethodUnload(env, methods[1], code);
		agent.DynamicCodeGenerated(env, "stub", code, sizeof(code));
	}
}

static jvmtiError generate_events(jvmtiEnv *env, jvmtiEvent event)
{
	announce(env);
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
	.GenerateEvents = generate_events,
	.Deallocate = deallocate,
};

static jint get_env(JavaVM *vm, void **env, jint version)
{
	*env = &jvmti;
	return JNI_OK;
}

static void *compile(void *unused)
{
	announce(&jvmti);
	return NULL;
}

int main(int count, char **words)
{
	JavaVM vm = &(struct JNIInvokeInterface_){ .GetEnv = get_env };
	pthread_t threads[THREADS];

	if (count > 1)
		rounds = strtol(words[1], NULL, 10);
	if (Agent_OnLoad(&vm, "once", NULL) || !agent.CompiledMethodLoad)
		return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, compile, NULL);
	agent.VMInit(&jvmti, NULL, NULL);
	if (Agent_OnAttach(&vm, NULL, NULL))
		return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	puts(getenv("JAVA_TOOL_OPTIONS") ?: "unset");
	return 0;
}
