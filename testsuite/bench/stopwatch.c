/*
 * Usage: stopwatch FILE COMMAND...
 * Runs the command, and writes to FILE: its start and its end on the monotonic clock, the CPU time
 * of all that it waited for (all in seconds), and its peak memory in bytes.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libop/base/clock.h"

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int count, char **words)
{
	uint64_t start = op_now();
	struct rusage used;
	int status;

	if (count < 3)
		return 2;
	pid_t child = fork();
	if (!child) {
		execvp(words[2], words + 2);
		perror(words[2]);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &used) < 0)
		return 1;

	uint64_t end = op_now();
	FILE *out = fopen(words[1], "w");
	if (!out)
		return 1;
	fprintf(out, "%.6f %.6f %.6f %ld\n", op_ns_seconds(start), op_ns_seconds(end),
		seconds(used.ru_utime) + seconds(used.ru_stime), used.ru_maxrss * 1024);
	return fclose(out) || status;
}
