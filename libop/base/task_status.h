/* The fields of /proc/TID/status. */
#ifndef OP_BASE_TASK_STATUS_H
#define OP_BASE_TASK_STATUS_H

#include <stddef.h>
#include <stdint.h>

/*
 * Read up to `room` numbers from the line that is headed `field`, such as "Uid". Returns how many
 * there were, which is 0 if the task has gone.
 */
size_t op_task_status_numbers(uint32_t tid, const char *field, int base, uint64_t *numbers,
			      size_t room);

/* The first of them, or 0. */
uint64_t op_task_status_number(uint32_t tid, const char *field, int base);

#endif
