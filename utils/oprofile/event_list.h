/* ophelp's two layouts of the list of events. */
#ifndef OP_OPROFILE_EVENT_LIST_H
#define OP_OPROFILE_EVENT_LIST_H

#include <stdio.h>

#include "daemon/live/catalog.h"

void op_event_list_print(FILE *out, const char *cpu, const op_catalog *catalog);
OP_MUST_CHECK struct op_error *op_event_list_print_xml(FILE *out, const char *cpu,
						       const op_catalog *catalog);

#endif
