/* The ways in which toy_jit.c can announce its code. */
#ifndef WORKLOADS_TOY_JIT_H
#define WORKLOADS_TOY_JIT_H

#include <stddef.h>

struct method {
	unsigned id;
	const char *name;
	unsigned char *code;
	unsigned size;
	/* If not 0, the first five bytes are from this line of "script.toy", and the rest from the
	 * next. */
	unsigned line;
	const void *eh_frame; /* only a dump takes it */
	size_t eh_frame_size;
};

struct channel {
	const char *name;
	void (*load)(const struct method *method);
	void (*unload)(const struct method *method); /* NULL if it cannot */
};

/* It exits if there is none of that name. */
const struct channel *open_channel(const char *name);

#endif
