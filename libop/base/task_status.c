#include "libop/base/task_status.h"

#include <string.h>

#include "libop/base/file.h"

size_t op_task_status_numbers(uint32_t tid, const char *field, int base, uint64_t *numbers,
			      size_t room)
{
	OP_AUTO_FREE char *text = NULL;
	char heading[32];
	size_t count = 0;

	/* The task's name cannot pass for a heading: the kernel escapes its newlines. */
	snprintf(heading, sizeof(heading), "\n%s:", field);
	op_error_free(op_file_read_text(&text, "/proc/%u/status", tid));
	char *at = text ? strstr(text, heading) : NULL;
	for (at = at ? at + strlen(heading) : NULL; at && *at == '\t' && count < room;)
		numbers[count++] = strtoull(at, &at, base);
	return count;
}

uint64_t op_task_status_number(uint32_t tid, const char *field, int base)
{
	uint64_t number = 0;

	op_task_status_numbers(tid, field, base, &number, 1);
	return number;
}
