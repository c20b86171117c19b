/* Machine code as text, through libopcodes. Only one thread may use these. */
#ifndef OP_IMAGE_DISASSEMBLER_H
#define OP_IMAGE_DISASSEMBLER_H

#include "libop/base/pool.h"
#include "libop/image/image.h"

enum {
	OP_INSTRUCTION_TEXT_MAX = 256
};

struct op_decoded {
	uint32_t size; /* at least 1 */
	char text[OP_INSTRUCTION_TEXT_MAX];
	/* An address that the instruction refers to is left out of `text`, for the caller to name.
	 */
	uint32_t target_column; /* where it belongs, or OP_NONE */
	struct op_image_addr target;
};

struct op_disassembler;

/*
 * `options` are those of objdump's -M, or NULL.
 * Errors: OP_EUNSUPPORTED if libopcodes lacks the image's machine.
 */
OP_MUST_CHECK struct op_error *op_disassembler_open(const struct op_image_info *image,
						    const char *options,
						    struct op_disassembler **disassembler);
void op_disassembler_close(struct op_disassembler *disassembler);

/* Decode the start of `code`, which is at `address`. What is no instruction reads "(bad)". */
void op_disassembler_decode(struct op_disassembler *disassembler, struct op_bytes code,
			    struct op_image_addr address, struct op_decoded *decoded);

/* The name of the image's file format in binutils, such as "elf64-x86-64". */
const char *op_disassembler_format(const struct op_image_info *image);

#endif
