/* SPDX-License-Identifier: MIT */
/*
 * The part of the ITT interface by which a private loader tells a profiler of the images that it
 * places. Build with `pkg-config --cflags --libs opsis-itt`. Any thread may make these calls, and
 * they do nothing without a profiler.
 */
#ifndef OPSIS_ITTNOTIFY_H
#define OPSIS_ITTNOTIFY_H

#include <pthread.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ITTAPI

typedef enum {
	__itt_group_none = 0,
	__itt_group_all = -1
} __itt_group_id;

typedef struct {
	unsigned long long d1, d2, d3;
} __itt_id;

typedef enum {
	__itt_module_type_unknown = 0,
	__itt_module_type_elf,
	__itt_module_type_coff
} __itt_module_type;

typedef enum {
	itt_section_type_unknown = 0,
	itt_section_type_bss,
	itt_section_type_data,
	itt_section_type_text
} __itt_section_type;

typedef struct {
	const char *name;
	__itt_section_type type;
	size_t flags;
	void *start_addr; /* where it has been placed */
	size_t size;
	size_t file_offset;
} __itt_section_info;

typedef struct {
	unsigned int version;
	__itt_id module_id;
	__itt_module_type module_type;
	const char *module_name; /* with no buffer, the path of its file */
	void *module_buffer;
	size_t module_size;
	__itt_section_info *section_array;
	size_t section_number;
} __itt_module_object;

/* A call that the client has, for the collector to fill in. */
typedef struct {
	const char *name;
	void **func_ptr;
	void *init_func;
	void *null_func;
	int group;
} __itt_api_info;

/* What a client shows its collector. Newer clients have more fields after these. */
typedef struct ___itt_global {
	unsigned char magic[8];
	unsigned long version_major, version_minor, version_build;
	volatile long api_initialized, mutex_initialized, atomic_counter;
	pthread_mutex_t mutex;
	void *lib; /* the collector, if there is one */
	void *error_handler;
	const char **dll_path_ptr;
	__itt_api_info *api_list_ptr; /* it ends with a NULL name */
	struct ___itt_global *next;
	void *thread_list, *domain_list, *string_list;
	int state;
} __itt_global;

/*
 * Load the collector `library`; with NULL, the one in INTEL_LIBITTNOTIFY64 (or 32). Only the first
 * call counts, and any other call makes it. Returns whether there is a collector.
 */
int __itt_init_ittlib(const char *library, __itt_group_id groups);
__itt_global *__itt_get_ittapi_global(void);

/*
 * The ELF file at `path` has been placed from `start` to `last`, which is its last byte. The range
 * is the whole image, or the pages of one executable segment.
 */
void __itt_module_load(void *start, void *last, const char *path);
void __itt_module_unload(void *start);

/* An ELF object whose sections have been placed one by one. The two are paired by `module_id`. */
void __itt_module_load_with_sections(__itt_module_object *module);
void __itt_module_unload_with_sections(__itt_module_object *module);

#ifdef __cplusplus
}
#endif

#endif
