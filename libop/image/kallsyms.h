/* The kernel's names, from text in the format of /proc/kallsyms. */
#ifndef OP_IMAGE_KALLSYMS_H
#define OP_IMAGE_KALLSYMS_H

#include "libop/base/address.h"
#include "libop/base/buffer.h"
#include "libop/base/vec.h"

struct op_kallsym {
	struct op_runtime_addr address;
	char type;
	const char *name;
	const char *module; /* "" in the kernel proper */
};

/* 0 if the list cannot be read, lacks the name or hides its address. */
uint64_t op_kallsyms_address(const char *path, const char *name);

/* It starts zeroed, and is kept to the end of the process. */
struct op_kallsyms {
	struct op_buffer text;
	OP_VEC(struct op_kallsym) symbols;
};

/* It replaces what was read before. */
OP_MUST_CHECK struct op_error *op_kallsyms_read(const char *path, struct op_kallsyms *kallsyms);

/*
 * Append to `out` the table (see symtab.h) of one module, or of the kernel proper for "".
 * Offsets count from `addresses.start`, so that they do not reveal where the kernel is loaded.
 */
OP_MUST_CHECK struct op_error *op_kallsyms_table(const struct op_kallsyms *kallsyms,
						 const char *module, struct op_range addresses,
						 struct op_buffer *out);

#endif
