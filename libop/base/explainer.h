/* Where a library sends what a user may ask to hear, since it never prints. */
#ifndef OP_BASE_EXPLAINER_H
#define OP_BASE_EXPLAINER_H

#include "libop/base/error.h"

/* A zeroed one hears nothing. */
struct op_explainer {
	void *context;
	void (*hear)(void *context, const char *text); /* from any thread; any bytes */
};

OP_PRINTF(2, 3) void op_explain(const struct op_explainer *explainer, const char *format, ...);

#endif
