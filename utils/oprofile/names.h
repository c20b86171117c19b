/* Functions, images and shares, as OProfile's layouts write them. */
#ifndef OP_OPROFILE_NAMES_H
#define OP_OPROFILE_NAMES_H

#include "libop/session/model.h"

enum op_demangling {
	OP_DEMANGLE_NORMAL,
	OP_DEMANGLE_NONE,
	OP_DEMANGLE_SMART, /* without "std::", and the C++ library's default template arguments */
};

/* Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_demangling_parse(const char *word, enum op_demangling *mode);

/* The result is in `pool`, and is not escaped; NULL when memory runs out. */
const char *op_oprofile_symbol(const char *mangled, enum op_demangling mode, struct op_pool *pool);

struct op_percent_text {
	char text[32];
};

/* Seven columns, such as " 9.9734", "100.000", "      0" and "9.5e-04". */
struct op_percent_text op_oprofile_percent(uint64_t part, uint64_t whole);

/* The same for a change, which has a sign. */
struct op_percent_text op_oprofile_change(double percent);

#endif
