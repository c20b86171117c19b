/* What the pipeline takes in, whether from the kernel's rings, from /proc or from a test. */
#ifndef OP_PIPELINE_RECORD_H
#define OP_PIPELINE_RECORD_H

#include "daemon/pipeline/unwinder/arch.h"
#include "libjit/convert/runtimes.h"
#include "libop/base/pool.h"
#include "libop/image/identity.h"
#include "libop/journal/mark.h"

/* The pid of mappings in the kernel. */
#define OP_KERNEL_PID UINT32_MAX
/* The path of the kernel's own text; a module's is its name. */
#define OP_KERNEL_PATH "[kernel]"

enum op_record_kind {
	OP_RECORD_IGNORED,
	OP_RECORD_SAMPLE,
	OP_RECORD_MAP, /* `text` is the path */
	OP_RECORD_FORK,
	OP_RECORD_EXEC,	  /* `text` is the new name */
	OP_RECORD_RENAME, /* likewise */
	OP_RECORD_EXIT,
	OP_RECORD_FOUND_PROCESS, /* `text` is its name; all its mappings follow, its program first
				  */
	OP_RECORD_FOUND_THREAD,	 /* `text` is its name */
	OP_RECORD_MARK,
	OP_RECORD_PAUSE, /* of every process */
	OP_RECORD_RESUME,
	OP_RECORD_LOST,
	OP_RECORD_THROTTLE,
	OP_RECORD_GAP, /* records other than samples may be missing here */
};

struct op_sample_record {
	uint32_t event;	 /* an index into the run's events */
	uint64_t stream; /* the kernel's id of the descriptor that it came through */
	uint64_t period;
	struct op_runtime_addr ip;
	bool in_kernel;
	bool is_leaf_only;	      /* its event takes no call graphs, though others may */
	struct op_bytes kernel_chain; /* 64-bit addresses, the leaf first */
	struct op_bytes user_chain;   /* likewise, where the kernel followed frame pointers */
	bool has_user_state;	      /* kernel threads have none */
	const struct op_arch *arch;   /* NULL if the user state is of no use */
	struct op_registers registers;
	struct op_bytes stack; /* from the stack pointer up */
};

struct op_map_record {
	struct op_range addresses;
	uint64_t file_offset;
	struct op_build_id build_id; /* if empty, the file is known by these two: */
	uint64_t device, inode;
	bool is_writable;
	uint32_t generation; /* of the inode, or 0 */

	/* Of a part of the kernel: */
	uint64_t to_kallsyms; /* added to its addresses, this gives those in the host's list */
	const char *problem;  /* why that list must not name it, or NULL. It is never freed */
};

struct op_record {
	enum op_record_kind kind;
	uint32_t pid, tid, cpu;
	uint64_t time;
	const char *text;
	union {
		struct op_sample_record sample;
		struct op_map_record map;
		struct {
			uint32_t pid, tid;
		} parent; /* OP_RECORD_FORK, OP_RECORD_FOUND_PROCESS */
		uint64_t lost;
		struct {
			enum op_mark_kind kind;
			uint64_t value;
		} mark;
	};
};

struct op_record_sink {
	struct op_error *(*push)(void *context, const struct op_record *record);
	void *context;
};

struct op_image;

/* The machine that the records come from. */
struct op_host {
	void *context;
	/* Copy from a running thread's memory, and return how many bytes there were. May be NULL.
	 */
	size_t (*read_memory)(void *context, uint32_t tid, struct op_runtime_addr from, void *to,
			      size_t size);
	/* Needed with that: the time on the records' clock, and whether a thread is not blocked. */
	uint64_t (*now)(void *context);
	bool (*is_runnable)(void *context, uint32_t tid);
	/* Ask for OP_RECORD_FOUND_PROCESS and what follows it, as later records. May be NULL. */
	struct op_error *(*describe_process)(void *context, uint32_t pid);

	/* Told of each process that turns out to be a known runtime. May be NULL. */
	struct op_error *(*found_runtime)(void *context, uint32_t pid,
					  const struct op_runtime *runtime);
	/* Told why an announcement of generated code, from the file `path`, was refused. May be
	 * NULL. */
	void (*explain)(void *context, uint32_t pid, const char *path, const char *reason);

	/* For a recording of the past; each may be NULL. In place of the calls in locate.h: */
	struct op_error *(*find_file)(void *context, const struct op_record *record,
				      const char *path, struct op_image **image);
	struct op_error *(*find_vdso)(void *context, const struct op_record *record,
				      struct op_bytes *contents);
	/* The perf map that a process left, or -1; then `*distrust` may say why. It needs `now`. */
	int (*open_perf_map)(void *context, uint32_t pid, uint64_t start, const char **distrust);
	bool counts_idle_task;

	bool is_live;		   /* its processes are in /proc */
	struct op_bytes vdso;	   /* of 64-bit processes, or empty */
	const char *kallsyms_path; /* may be NULL without mappings in the kernel */
	size_t kernel_chain_limit; /* the most frames that the kernel reports; 0 if unknown */
	uint64_t root_device;
	size_t image_limit;    /* how many files may be held open */
	uint64_t time_to_1970; /* added to a record's time, this gives the wall clock */
};

/* Whether all `size` bytes of a running thread's memory could be copied. */
static inline bool op_host_read_all(const struct op_host *host, uint32_t tid,
				    struct op_runtime_addr from, void *to, size_t size)
{
	return host->read_memory && host->read_memory(host->context, tid, from, to, size) == size;
}

#endif
