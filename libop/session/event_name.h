/* The spellings of an event's name. These take one as a session has it, ours or OProfile's. */
#ifndef OP_SESSION_EVENT_NAME_H
#define OP_SESSION_EVENT_NAME_H

#include <stddef.h>

enum {
	OP_EVENT_NAME_SIZE = 256
};

struct op_event_name {
	char text[OP_EVENT_NAME_SIZE];
};

/* Where its masks, mode or fields start. One of libpfm4's may begin with "PMU::". */
size_t op_event_name_length(const char *name);

/* Without those: L2_RQSTS for "L2_RQSTS.MISS:u". */
struct op_event_name op_event_bare_name(const char *name);

/* The bare name as OProfile would write it: CPU_CLOCK for "cpu-clock:u". */
struct op_event_name op_event_oprofile_name(const char *name);

#endif
