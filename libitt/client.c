// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <stdlib.h>

#include "ittnotify.h"

/* Written once, under the mutex in `global`, before `api_initialized`. */
static struct {
	void (*load)(void *start, void *last, const char *path);
	void (*unload)(void *start);
	void (*load_with_sections)(__itt_module_object *module);
	void (*unload_with_sections)(__itt_module_object *module);
} collector;

#define CALL(name)                                                                                 \
	{                                                                                          \
		"__itt_module_" #name, (void **)&collector.name                                    \
	}

static __itt_api_info calls[] = {
	CALL(load), CALL(unload), CALL(load_with_sections), CALL(unload_with_sections), { NULL }
};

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
		pthread_mutex_lock(&global.mutex);
		if (!global.api_initialized)
			load_collector(library, groups);
		__atomic_store_n(&global.api_initialized, 1, __ATOMIC_RELEASE);
		pthread_mutex_unlock(&global.mutex);
	}
	return global.lib != NULL;
}

__itt_global *__itt_get_ittapi_global(void)
{
	return &global;
}

void __itt_module_load(void *start, void *last, const char *path)
{
	if (__itt_init_ittlib(NULL, __itt_group_all) && collector.load)
		collector.load(start, last, path);
}

void __itt_module_unload(void *start)
{
	if (__itt_init_ittlib(NULL, __itt_group_all) && collector.unload)
		collector.unload(start);
}

void __itt_module_load_with_sections(__itt_module_object *module)
{
	if (__itt_init_ittlib(NULL, __itt_group_all) && collector.load_with_sections)
		collector.load_with_sections(module);
}

void __itt_module_unload_with_sections(__itt_module_object *module)
{
	if (__itt_init_ittlib(NULL, __itt_group_all) && collector.unload_with_sections)
		collector.unload_with_sections(module);
}
