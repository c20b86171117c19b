/* The least ELF file that holds some code and its unwind entries. */
#ifndef FUZZ_ELF_FILE_H
#define FUZZ_ELF_FILE_H

#include "daemon/pipeline/unwinder/arch.h"
#include "testsuite/fuzz/fuzz.h"

enum {
	FUZZ_CODE_OFFSET = 0x200, /* in the file; it is linked at that address too */
	FUZZ_FUNCTION_SIZE = 64,
};

struct fuzz_program {
	const struct op_arch *arch;
	struct op_buffer code, eh_frame;
};

enum fuzz_entry {
	FUZZ_NO_ENTRY,
	FUZZ_CALL_ENTRY,
	FUZZ_SIGNAL_ENTRY,
	FUZZ_ENTRY_KINDS,
};

/* Add a function, padded to a multiple of its usual size. `rules` are call frame instructions. */
void fuzz_program_add(struct fuzz_program *program, struct op_bytes code, enum fuzz_entry entry,
		      struct op_bytes rules);

/* Write the file, and free `program`. */
void fuzz_program_write(struct fuzz_program *program, const char *path);

#endif
