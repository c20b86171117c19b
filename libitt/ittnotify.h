/* SPDX-License-Identifier: MIT */
/*
 * The part of the ITT interface by which a program tells a profiler of its regions, and a private
 * loader of the images that it places. Build with `pkg-config --cflags --libs opsis-itt`. Any
 * thread may make these calls, and they do nothing without a profiler.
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

static const __itt_id __itt_null = { 0, 0, 0 };

typedef struct ___itt_domain {
	volatile int flags; /* 0 turns its calls off */
	const char *nameA;
	void *nameW;
	int extra1;
	void *extra2;
	struct ___itt_domain *next;
} __itt_domain;

typedef struct ___itt_string_handle {
	const char *strA;
	void *strW;
	int extra1;
	void *extra2;
	struct ___itt_string_handle *next;
} __itt_string_handle;

typedef int __itt_event;
typedef struct ___itt_counter *__itt_counter;
typedef unsigned long long __itt_timestamp;

typedef enum {
	__itt_scope_unknown = 0,
	__itt_scope_global,
	__itt_scope_track_group,
	__itt_scope_track,
	__itt_scope_task,
	__itt_scope_marker
} __itt_scope;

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

/* Make each once, and keep it. Without a profiler they are NULL, which every call takes. */
__itt_domain *__itt_domain_create(const char *name);
__itt_string_handle *__itt_string_handle_create(const char *name);

/* Tasks nest: an end is that of the thread's last task in the domain. The ids may be __itt_null. */
void __itt_task_begin(const __itt_domain *domain, __itt_id id, __itt_id parent,
		      __itt_string_handle *name);
void __itt_task_end(const __itt_domain *domain);

/* These are paired by `id`, and may end on another thread. */
void __itt_task_begin_overlapped(const __itt_domain *domain, __itt_id id, __itt_id parent,
				 __itt_string_handle *name);
void __itt_task_end_overlapped(const __itt_domain *domain, __itt_id id);

/*
 * A frame is named by its domain, and holds the work of all threads. `id` may be NULL, and then an
 * end is that of the domain's last frame.
 */
void __itt_frame_begin_v3(const __itt_domain *domain, __itt_id *id);
void __itt_frame_end_v3(const __itt_domain *domain, __itt_id *id);
__itt_timestamp __itt_get_timestamp(void);
void __itt_frame_submit_v3(const __itt_domain *domain, __itt_id *id, __itt_timestamp begin,
			   __itt_timestamp end);

__itt_event __itt_event_create(const char *name, int length);
int __itt_event_start(__itt_event event);
int __itt_event_end(__itt_event event);

void __itt_marker(const __itt_domain *domain, __itt_id id, __itt_string_handle *name,
		  __itt_scope scope);

/* Its value is an unsigned long long. */
__itt_counter __itt_counter_create(const char *name, const char *domain);
void __itt_counter_inc_delta(__itt_counter counter, unsigned long long amount);
void __itt_counter_set_value(__itt_counter counter, void *value);

/* A number for the marks of ptmark.h, which reports then show by this name. */
unsigned char __itt_pt_region_create(const char *name);

void __itt_thread_set_name(const char *name);

/* Whether samples of this process, and of its descendants, are kept. */
void __itt_pause(void);
void __itt_resume(void);

#ifdef __cplusplus
}
#endif

#endif
