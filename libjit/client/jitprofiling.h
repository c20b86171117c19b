/* SPDX-License-Identifier: MIT */
/*
 * The iJIT interface, by which a runtime tells a profiler of the code that it generates.
 * Build with `pkg-config --cflags --libs opsis-jit`. Any thread may make these calls.
 */
#ifndef OPSIS_JITPROFILING_H
#define OPSIS_JITPROFILING_H

#ifdef __cplusplus
extern "C" {
#endif

#define JITAPI

/* Each names the data that goes with it. The profiler copies all of that during the call. */
typedef enum iJIT_jvm_event {
	iJVM_EVENT_TYPE_SHUTDOWN = 2,			  /* NULL */
	iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED = 13,	  /* iJIT_Method_Load */
	iJVM_EVENT_TYPE_METHOD_UNLOAD_START = 14,	  /* iJIT_Method_Id or iJIT_Method_Load */
	iJVM_EVENT_TYPE_METHOD_UPDATE = 15,		  /* iJIT_Method_Load */
	iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED = 16, /* iJIT_Method_Inline_Load */
	iJVM_EVENT_TYPE_METHOD_UPDATE_V2 = 17,		  /* iJIT_Method_Update */
	iJVM_EVENT_TYPE_ENTER_NIDS = 19,		  /* iJIT_Method_NIDS */
	iJVM_EVENT_TYPE_LEAVE_NIDS = 20,		  /* iJIT_Method_NIDS */
	iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2 = 21,	  /* iJIT_Method_Load_V2 */
	iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3 = 22	  /* iJIT_Method_Load_V3 */
} iJIT_JVM_EVENT;

typedef enum {
	iJIT_NOTHING_RUNNING = 0,
	iJIT_SAMPLING_ON = 1,
	iJIT_CALLGRAPH_ON = 2 /* the profiler wants enter and leave events too */
} iJIT_IsProfilingActiveFlags;

typedef enum {
	iJIT_NO_NOTIFICATIONS = 0,
	iJIT_BE_NOTIFY_ON_LOAD = 1,
	iJIT_BE_NOTIFY_ON_UNLOAD = 2,
	iJIT_BE_NOTIFY_ON_METHOD_ENTRY = 4,
	iJIT_BE_NOTIFY_ON_METHOD_EXIT = 8
} iJIT_ModeFlags;

typedef enum {
	iJDE_JittingAPI = 2
} iJDEnvironmentType;

typedef enum {
	iJIT_CA_NATIVE = 0,
	iJIT_CA_32,
	iJIT_CA_64
} iJIT_CodeArchitecture;

/* `Offset` is where the line's code ENDS. It starts at the entry before, or at 0. */
typedef struct _LineNumberInfo {
	unsigned int Offset;
	unsigned int LineNumber;
} LineNumberInfo, *pLineNumberInfo;

/* The id, name, address and size are needed. A second load with a live id adds a range to it. */
typedef struct _iJIT_Method_Load {
	unsigned int method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size; /* how many entries the table has */
	pLineNumberInfo line_number_table;
	unsigned int class_id;
	char *class_file_name; /* the name of a class, not of a file; opsis does not use it */
	char *source_file_name;
	/* No profiler reads these. */
	void *user_data;
	unsigned int user_data_size;
	iJDEnvironmentType env;
} iJIT_Method_Load, *piJIT_Method_Load;

typedef struct _iJIT_Method_Load_V2 {
	unsigned int method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	char *class_file_name;
	char *source_file_name;
	char *module_name;
} iJIT_Method_Load_V2, *piJIT_Method_Load_V2;

typedef struct _iJIT_Method_Load_V3 {
	unsigned int method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	char *class_file_name;
	char *source_file_name;
	char *module_name;
	iJIT_CodeArchitecture module_arch;
} iJIT_Method_Load_V3, *piJIT_Method_Load_V3;

/* A range inside the parent, which is a method or another inlined call, and may come later. */
typedef struct _iJIT_Method_Inline_Load {
	unsigned int method_id;
	unsigned int parent_method_id;
	char *method_name;
	void *method_load_address;
	unsigned int method_size;
	unsigned int line_number_size;
	pLineNumberInfo line_number_table;
	char *class_file_name;
	char *source_file_name;
} iJIT_Method_Inline_Load, *piJIT_Method_Inline_Load;

typedef struct _iJIT_Method_Update {
	void *load_address;
	unsigned int size;
	int type;
	char *data_format;
} iJIT_Method_Update, *piJIT_Method_Update;

typedef struct _iJIT_Method_Id {
	unsigned int method_id;
} iJIT_Method_Id, *piJIT_Method_Id;

typedef struct _iJIT_Method_NIDS {
	unsigned int method_id;
	unsigned int stack_id; /* set by iJIT_NotifyEvent() */
	char *method_name;
} iJIT_Method_NIDS, *piJIT_Method_NIDS;

typedef void (*iJIT_ModeChangedEx)(void *user_data, iJIT_ModeFlags flags);

/* 1 if the profiler took the event. 0 if it did not, or if there is none. */
int iJIT_NotifyEvent(iJIT_JVM_EVENT event_type, void *data);

iJIT_IsProfilingActiveFlags iJIT_IsProfilingActive(void);

/* An id that this library has not returned before, or 0 when they have run out. */
unsigned int iJIT_GetNewMethodID(void);

/* If there is no profiler, `callback` is called at once with iJIT_NO_NOTIFICATIONS. */
void iJIT_RegisterCallbackEx(void *user_data, iJIT_ModeChangedEx callback);

/* Forget the calling thread's entered methods. */
void FinalizeThread(void);

/* Send the profiler nothing more. */
void FinalizeProcess(void);

#ifdef __cplusplus
}
#endif

#endif
