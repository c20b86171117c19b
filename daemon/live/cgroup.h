/* Control groups, as a thing to record. */
#ifndef OP_LIVE_CGROUP_H
#define OP_LIVE_CGROUP_H

#include "libop/base/parse.h"

/* `name` is a folder, or a path under the hierarchy that perf uses. Errors: OP_ENOTFOUND. */
OP_MUST_CHECK struct op_error *op_cgroup_open(const char *name, int *fd);

/* Append the processes in the cgroup and in those under it. */
OP_MUST_CHECK struct op_error *op_cgroup_processes(int fd, op_id_vec *pids);

#endif
