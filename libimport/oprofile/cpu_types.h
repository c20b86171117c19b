/* The processors that OProfile's sample files name by number. */
#ifndef OP_IMPORT_OPROFILE_CPU_TYPES_H
#define OP_IMPORT_OPROFILE_CPU_TYPES_H

#include "libimport/oprofile/sample_file.h"

struct op_odb_cpu {
	const char *type, *name; /* as its reports print them; "" if the number is not known */
};

struct op_odb_cpu op_odb_cpu_of(const struct op_odb_header *header);

#endif
