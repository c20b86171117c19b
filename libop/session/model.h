/* What a session holds: one struct for a row of each table. doc/session-format.md has the bytes. */
#ifndef OP_SESSION_MODEL_H
#define OP_SESSION_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "libop/base/pool.h"
#include "libop/base/region_kind.h"
#include "libop/image/identity.h"

/* The values of these enums are stored: add to them, and never renumber. */

/* Why a walk up a stack stopped. */
enum op_ending {
	OP_END_WHOLE,
	OP_END_INFERRED,     /* whole, with outer frames read from the running thread */
	OP_END_NOT_RECORDED, /* call graphs were off */
	OP_END_NO_RULE,	     /* code without usable unwind information */
	OP_END_UNREADABLE,   /* the rest of the stack could not be read */
	OP_END_MOVED_ON,     /* the rest had changed, or may have, before it was read */
	OP_END_AMBIGUOUS,    /* the rest may have had another caller */
	OP_END_TOO_DEEP,
	OP_END_UNMAPPED,  /* the mapping of the next frame is not known */
	OP_END_GENERATED, /* code in no file, with no frame pointer */
	OP_END_COUNT,
};

/* Stack ids below this are endings: the roots of the tree of stacks. */
enum {
	OP_FIRST_STACK = 16
};

enum op_scope {
	OP_SCOPE_COMMAND,
	OP_SCOPE_PROCESSES,
	OP_SCOPE_CGROUP,
	OP_SCOPE_SYSTEM,
	OP_SCOPE_IMPORT, /* counts from a file, with no times or stacks */
};

enum op_image_kind {
	OP_IMAGE_FILE,
	OP_IMAGE_VDSO,
	OP_IMAGE_KERNEL,
	OP_IMAGE_KERNEL_MODULE,
	OP_IMAGE_ANONYMOUS, /* code in no file; an offset only tells one place from another */
	OP_IMAGE_UNMAPPED,  /* no mapping is known; the offset is 0 */
	OP_IMAGE_GENERATED, /* announced methods, in an ELF file that the session holds */
};

#define OP_UNIT_NANOSECONDS "ns"

struct op_event {
	uint32_t id;
	const char *name;
	const char *unit; /* of its weights */
};

/* One use of `opsis record` or `opsis import`. */
struct op_run {
	uint32_t id;
	enum op_scope scope;
	const char *command;
	const char *host, *kernel_release, *machine;
	uint64_t start;
	uint64_t start_since_1970; /* the same moment, in nanoseconds */
	uint64_t wall_ns, user_ns, system_ns;
	uint32_t stack_window; /* bytes that the kernel copied; 0 without call graphs */
	uint32_t exit_status;
	bool has_cpu_time, has_exit_status;
	bool finished;
	const char *cpu_name; /* as people know it, or "" */
	const char *cpu_type; /* OProfile's, such as "ppc64/cell-be", or "" */
	uint32_t cpu_khz;
	bool separates_threads, separates_cpus; /* OProfile's layouts give each its own columns */
	bool is_from_perf; /* it was imported from a perf.data, so the remedies are perf's */
};

/* How one run sampled one event, and what it got. */
struct op_sampling {
	uint32_t id, run, event;
	uint64_t frequency; /* samples a second, or 0 for a fixed period */
	uint64_t period;
	bool user, kernel;
	bool kernel_refused; /* kernel mode was wanted, but not allowed */
	const char *pmus;    /* on a hybrid CPU, such as "cpu_atom:8-15 cpu_core:0-7" */
	uint64_t samples, weight;
	uint64_t enabled_ns, running_ns; /* these differ when counters were shared */
	uint64_t unit_mask;		 /* OProfile's */
};

/* The counts of one run; `id` is the run's. */
struct op_quality {
	uint32_t id;
	uint64_t lost, throttled;
	uint64_t taskless; /* samples left out: idle, exited, or outside our PID namespace */
	uint64_t tasks, unsampled_tasks, running_tasks;
	uint64_t endings[OP_END_COUNT];
	uint64_t bad_jit_records;
	const char *first_refusal; /* why the first of those was refused */
	uint64_t paused;	   /* samples left out for that */
	uint64_t lost_region_steps;
};

/*
 * A process from its fork or exec to its exit or next exec. Times are 0 if outside the run. In an
 * import that does not tell them apart, a pid, tid or CPU is OP_NONE.
 */
struct op_process {
	uint32_t id, run, pid;
	uint32_t parent; /* an id, or OP_NONE */
	const char *name, *program;
	uint64_t start, end;
};

struct op_thread {
	uint32_t id, process, tid;
	const char *name;
	uint64_t start, end;
};

struct op_image_header {
	enum op_image_kind kind;
	const char *path;   /* of the container */
	const char *member; /* an embedded image's own name, or "" */
	uint64_t embedded_offset, size;
	struct op_identity identity;
	uint16_t machine;
	const char *problem;  /* why it has no names, or "" */
	bool is_kept;	      /* it has no lasting file, so the session holds a copy */
	const char *found_at; /* where an import read the container, if not at `path`; else "" */
	bool is_unverified;   /* what was found there has another mtime than what was sampled */
};

/* A stretch of a function that was hit. */
struct op_symbol {
	struct op_range offsets;
	uint64_t into_function;
	const char *name; /* mangled; "" for code known only by its unwind entry */
};

struct op_count {
	struct op_file_offset offset;
	uint32_t thread, cpu, event;
	uint64_t samples, weight;
};

/* A place in code. In a caller, it is inside the call instruction. */
struct op_frame {
	uint32_t image;
	struct op_file_offset offset;
};

/* What was learnt of a place after its samples were stored: they belong to `frame`. */
struct op_binding {
	struct op_file_offset offset;
	struct op_frame frame;
};

/* How often one frame was seen to call another. OProfile has these in place of stacks. */
struct op_arc {
	struct op_frame caller, callee;
	uint32_t thread, cpu, event;
	uint64_t samples;
};

struct op_stack {
	uint32_t parent; /* a lower stack id */
	uint32_t frame;
};

struct op_sample {
	uint64_t time;
	uint32_t thread, cpu, event, stack;
	uint64_t weight; /* the period that it stands for */
};

struct op_loss {
	uint64_t time;
	uint32_t cpu;
	uint64_t records;
};

struct op_region_name {
	uint32_t id;
	enum op_region_kind kind;
	const char *name;
	uint64_t unended, unbegun; /* begins and ends that had no partner */
};

struct op_region {
	uint64_t end, duration;
	uint32_t thread, name;
	bool is_process_wide; /* it holds the samples of every thread, and not only its own */
};

/* A marker, or a counter's new value. */
struct op_instant {
	uint64_t time, value;
	uint32_t thread, name;
};

static inline bool op_ending_is_truncated(enum op_ending ending)
{
	return ending > OP_END_NOT_RECORDED;
}

/* How many samples were unwound, and how many of those to their root. */
static inline uint64_t op_quality_stacks(const struct op_quality *quality)
{
	uint64_t stacks = 0;

	for (size_t ending = 0; ending < OP_END_COUNT; ending++)
		stacks += ending == OP_END_NOT_RECORDED ? 0 : quality->endings[ending];
	return stacks;
}

static inline uint64_t op_quality_whole(const struct op_quality *quality)
{
	return quality->endings[OP_END_WHOLE] + quality->endings[OP_END_INFERRED];
}

#endif
