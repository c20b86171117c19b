/* The lines that open OProfile's reports. Each is printed after `prefix`, with its newline. */
#ifndef OP_OPROFILE_HEADING_H
#define OP_OPROFILE_HEADING_H

#include <stdio.h>

#include "libpp/columns.h"

/* "CPU: NAME, speed N MHz (estimated)" */
OP_MUST_CHECK struct op_error *op_heading_write_cpu(FILE *out, const char *prefix,
						    const struct op_session *session);

/* "Counted EVENT events (...) with a unit mask of 0x00 (...) count N" */
OP_MUST_CHECK struct op_error *op_heading_write_event(FILE *out, const char *prefix,
						      struct op_event_setup setup);

#endif
