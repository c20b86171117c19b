/* The FIFO, beside the sessions, through which a recording is paused and resumed. */
#ifndef OP_SESSION_SWITCH_H
#define OP_SESSION_SWITCH_H

#include <stdbool.h>
#include <stdint.h>

#include "libop/base/error.h"

struct op_switching {
	uint64_t time, pauses;
};

/* For the recorder, which holds the lock on the folder `store`. -1 if no FIFO can be made there. */
int op_switch_open(const char *store);
void op_switch_close(const char *store, int *fd);
bool op_switch_next(int fd, struct op_switching *order);

/* It counts from this moment. Errors: OP_ENOTFOUND if nothing records there, OP_ESYSTEM. */
OP_MUST_CHECK struct op_error *op_switch_send(const char *store, bool pauses);

#endif
