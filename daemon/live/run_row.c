#include "daemon/live/run_row.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "libop/base/shell.h"

/* Of processes that we did not start, only numbers are kept: their arguments are not ours. */
static bool add_subject(FILE *line, const struct op_recorder_request *request, struct op_pool *pool)
{
	switch (request->scope) {
	case OP_SCOPE_COMMAND:
		for (const char *const *word = request->command; *word; word++) {
			const char *quoted = op_shell_quote(pool, *word);

			if (!quoted)
				return false;
			fprintf(line, "%s%s", word == request->command ? "" : " ", quoted);
		}
		break;
	case OP_SCOPE_PROCESSES:
		op_vec_each(pid, &request->pids)
			fprintf(line, "%s%u", pid == request->pids.at ? "" : ",", *pid);
		break;
	case OP_SCOPE_CGROUP:
		fputs(request->cgroup, line);
		break;
	default:
		break;
	}
	return true;
}

struct op_error *op_run_describe(const struct op_recorder_request *request, struct op_pool *pool,
				 struct op_run *run)
{
	OP_AUTO_FREE char *subject = NULL;
	struct utsname system;
	size_t size;
	FILE *line = open_memstream(&subject, &size);

	OP_TRY_ALLOC(line);
	bool complete = add_subject(line, request, pool);
	OP_TRY_ALLOC(!fclose(line) && complete);
	if (uname(&system))
		return op_error_errno("cannot learn this machine's name");

	*run = (struct op_run){ .id = OP_NONE, .scope = request->scope };
	OP_TRY_ALLOC(run->command = op_pool_string(pool, subject));
	OP_TRY_ALLOC(run->host = op_pool_string(pool, system.nodename));
	OP_TRY_ALLOC(run->kernel_release = op_pool_string(pool, system.release));
	OP_TRY_ALLOC(run->machine = op_pool_string(pool, system.machine));
	return NULL;
}
