// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdlib.h>

#include "ittnotify.h"
#include "libop/journal/loading.h"

/* Each has its name, parameters and arguments; a question also has the type of its answer. */
#define EACH_CALL(ORDER, QUESTION)                                                                 \
	ORDER(module_load, (void *start, void *last, const char *path), (start, last, path))       \
	ORDER(module_unload, (void *start), (start))                                               \
	ORDER(module_load_with_sections, (__itt_module_object * module), (module))                 \
	ORDER(module_unload_with_sections, (__itt_module_object * module), (module))               \
	QUESTION(domain_create, (const char *name), (name), __itt_domain *)                        \
	QUESTION(string_handle_create, (const char *name), (name), __itt_string_handle *)          \
	ORDER(task_begin, TASK_PARAMETERS, (domain, id, parent, name))                             \
	ORDER(task_end, (const __itt_domain *domain), (domain))                                    \
	ORDER(task_begin_overlapped, TASK_PARAMETERS, (domain, id, parent, name))                  \
	ORDER(task_end_overlapped, (const __itt_domain *domain, __itt_id id), (domain, id))        \
	ORDER(frame_begin_v3, (const __itt_domain *domain, __itt_id *id), (domain, id))            \
	ORDER(frame_end_v3, (const __itt_domain *domain, __itt_id *id), (domain, id))              \
	QUESTION(get_timestamp, (void), (), __itt_timestamp)                                       \
	ORDER(frame_submit_v3,                                                                     \
	      (const __itt_domain *domain, __itt_id *id, __itt_timestamp begin,                    \
	       __itt_timestamp end),                                                               \
	      (domain, id, begin, end))                                                            \
	QUESTION(event_create, (const char *name, int length), (name, length), __itt_event)        \
	QUESTION(event_start, (__itt_event event), (event), int)                                   \
	QUESTION(event_end, (__itt_event event), (event), int)                                     \
	ORDER(marker,                                                                              \
	      (const __itt_domain *domain, __itt_id id, __itt_string_handle *name,                 \
	       __itt_scope scope),                                                                 \
	      (domain, id, name, scope))                                                           \
	QUESTION(counter_create, (const char *name, const char *domain), (name, domain),           \
		 __itt_counter)                                                                    \
	ORDER(counter_inc_delta, (__itt_counter counter, unsigned long long amount),               \
	      (counter, amount))                                                                   \
	ORDER(counter_set_value, (__itt_counter counter, void *value), (counter, value))           \
	QUESTION(pt_region_create, (const char *name), (name), unsigned char)                      \
	ORDER(thread_set_name, (const char *name), (name))                                         \
	ORDER(pause, (void), ())                                                                   \
	ORDER(resume, (void), ())
#define TASK_PARAMETERS                                                                            \
	(const __itt_domain *domain, __itt_id id, __itt_id parent, __itt_string_handle *name)

#define POINTER(name, ...) __typeof__(__itt_##name) *(name);
#define ROW(name, ...) { "__itt_" #name, (void **)&collector.name },

/* Written once, under the mutex in `global`, before `api_initialized`. */
static struct {
	EACH_CALL(POINTER, POINTER)
} collector;

static __itt_api_info calls[] = { EACH_CALL(ROW, ROW){ NULL } };

static __itt_global global = {
	.magic = { 0xed, 0xab, 0xab, 0xec, 0x0d, 0xee, 0xda, 0x30 },
	.version_major = 3,
	.mutex_initialized = 1,
	.mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
	.api_list_ptr = calls,
};

static void load_collector(const char *name, __itt_group_id groups)
{
	name = name
		       ?: secure_getenv(sizeof(void *) == 8 ? "INTEL_LIBITTNOTIFY64"
							    : "INTEL_LIBITTNOTIFY32");
	global.lib = name && *name ? dlopen(name, RTLD_LAZY) : NULL;

	void (*bind)(__itt_global *, __itt_group_id) =
		global.lib ? dlsym(global.lib, "__itt_api_init") : NULL;
	if (bind)
		bind(&global, groups);
	else
		global.lib = NULL;
	/* The program must not take our failed search for an error of its own. */
	dlerror();
}

int __itt_init_ittlib(const char *library, __itt_group_id groups)
{
	if (!__atomic_load_n(&global.api_initialized, __ATOMIC_ACQUIRE)) {
		op_loading_begin();
		pthread_mutex_lock(&global.mutex);
		if (!global.api_initialized)
			load_collector(library, groups);
		__atomic_store_n(&global.api_initialized, 1, __ATOMIC_RELEASE);
		pthread_mutex_unlock(&global.mutex);
		op_loading_end();
	}
	return global.lib != NULL;
}

__itt_global *__itt_get_ittapi_global(void)
{
	return &global;
}

static inline int is_loaded(void)
{
	return __atomic_load_n(&global.api_initialized, __ATOMIC_ACQUIRE) ||
	       __itt_init_ittlib(NULL, __itt_group_all);
}

#define DEFINE_ORDER(name, parameters, arguments)                                                  \
	void __itt_##name parameters                                                               \
	{                                                                                          \
		if (is_loaded() && collector.name)                                                 \
			collector.name arguments;                                                  \
	}
#define DEFINE_QUESTION(name, parameters, arguments, type)                                         \
	type __itt_##name parameters                                                               \
	{                                                                                          \
		return is_loaded() && collector.name ? collector.name arguments : 0;               \
	}

EACH_CALL(DEFINE_ORDER, DEFINE_QUESTION)
