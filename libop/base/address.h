/* The three kinds of address. Each is a struct, so that a mix-up does not compile. */
#ifndef OP_BASE_ADDRESS_H
#define OP_BASE_ADDRESS_H

#include <stdint.h>

/* In a process, or in the kernel. */
struct op_runtime_addr {
	uint64_t value;
};

/* From the first byte of an image. Sessions store these. */
struct op_file_offset {
	uint64_t value;
};

/* What an image's symbols and debug information use. */
struct op_image_addr {
	uint64_t value;
};

#endif
