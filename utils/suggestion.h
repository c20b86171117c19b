/* The known word that a mistyped one was most likely meant to be. */
#ifndef OP_UTILS_SUGGESTION_H
#define OP_UTILS_SUGGESTION_H

#include <stddef.h>

/* Set `typed`, and zero the rest. */
struct op_suggestion {
	const char *typed;
	const char *best; /* NULL while none is near enough */
	size_t distance;
};

/* `known` must outlive `suggestion`. Of equally near words, the first stays. */
void op_suggestion_consider(struct op_suggestion *suggestion, const char *known);

#endif
