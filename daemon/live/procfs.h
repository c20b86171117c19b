/* Processes that already run, as /proc shows them. One that ends meanwhile is no error. */
#ifndef OP_LIVE_PROCFS_H
#define OP_LIVE_PROCFS_H

#include "daemon/pipeline/record.h"
#include "libop/base/parse.h"

struct op_cpu_time {
	uint64_t user_ns, system_ns;
};

struct op_process_status {
	uint32_t parent;
	struct op_cpu_time used; /* with the children that it has waited for */
};

/* Refuse a /proc that does not number processes as the kernel's records will. */
OP_MUST_CHECK struct op_error *op_procfs_check(void);

/* False if there is no such process. */
bool op_procfs_status(uint32_t pid, struct op_process_status *status);

bool op_procfs_is_runnable(uint32_t tid);
bool op_procfs_is_alive(uint32_t tid);
bool op_procfs_is_stopped(uint32_t tid);

/* The process of a thread; 0 if there is none. */
uint32_t op_procfs_process_of(uint32_t tid);

/* What all CPUs have spent, but for idling. */
struct op_cpu_time op_procfs_system_time(void);

/* Each of these appends. */
OP_MUST_CHECK struct op_error *op_procfs_processes(op_id_vec *pids);
OP_MUST_CHECK struct op_error *op_procfs_own_descriptors(op_id_vec *fds);
OP_MUST_CHECK struct op_error *op_procfs_threads(uint32_t pid, op_id_vec *tids);
/* The descendants of `pids`, parents first, but for this process and its own. */
OP_MUST_CHECK struct op_error *op_procfs_add_descendants(op_id_vec *pids);

/* Records for a process, its threads and its executable mappings, as of now. */
OP_MUST_CHECK struct op_error *op_procfs_describe(uint32_t pid, struct op_record_sink sink);

#endif
