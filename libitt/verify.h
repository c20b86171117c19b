// SPDX-License-Identifier: MIT
/* Comparing an announced ELF file with this process's memory. */
#ifndef OP_ITT_VERIFY_H
#define OP_ITT_VERIFY_H

#include <stdbool.h>
#include <stdint.h>

struct op_verdict {
	bool is_other_code; /* memory that cannot be read is no evidence of that */
	uint32_t segment; /* 0 if the range is the whole image, else which executable segment, from
			     1 */
};

struct op_verdict op_itt_verify(int fd, uintptr_t start, uintptr_t end);

#endif
