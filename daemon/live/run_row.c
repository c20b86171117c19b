#include "daemon/live/run_row.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "libop/base/file.h"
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

	*run = (struct op_run){ .id = OP_NONE,
				.scope = request->scope,
				.separates_threads = request->separates_threads,
				.separates_cpus = request->separates_cpus };
	OP_TRY_ALLOC(run->command = op_pool_string(pool, subject));
	OP_TRY_ALLOC(run->host = op_pool_string(pool, system.nodename));
	OP_TRY_ALLOC(run->kernel_release = op_pool_string(pool, system.release));
	OP_TRY_ALLOC(run->machine = op_pool_string(pool, system.machine));
	return NULL;
}

/* What follows "KEY : " on a line of /proc/cpuinfo, or NULL. */
static const char *value_of(const char *line, const char *key)
{
	if (strncmp(line, key, strlen(key)) != 0)
		return NULL;
	line += strlen(key);
	line += strspn(line, " \t");
	return *line == ':' ? line + 1 + strspn(line + 1, " ") : NULL;
}

struct op_error *op_run_describe_cpu(struct op_pool *pool, struct op_run *run)
{
	OP_AUTO_CLOSE int fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	long khz = op_file_read_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", 0);
	/* The kernel describes only as many CPUs as are read, and the first is enough. */
	char text[512] = "";

	run->cpu_name = run->machine;
	for (char *rest = read(fd, text, sizeof(text) - 1) > 0 ? text : NULL; rest;) {
		const char *line = strsep(&rest, "\n"), *value;

		if (!rest || !*line)
			break;
		/* The second of each pair is PowerPC's word. */
		if ((value = value_of(line, "model name")) || (value = value_of(line, "cpu")))
			OP_TRY_ALLOC(run->cpu_name = op_pool_string(pool, value));
		if (!khz &&
		    ((value = value_of(line, "cpu MHz")) || (value = value_of(line, "clock"))))
			khz = (long)(strtod(value, NULL) * 1000 + 0.5);
	}
	run->cpu_khz = (uint32_t)khz;
	return NULL;
}
