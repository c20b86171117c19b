// SPDX-License-Identifier: MIT
/* The calls that the collector takes, by their names less "__itt_". Each list ends with NULL. */
#ifndef OP_ITT_HANDLERS_H
#define OP_ITT_HANDLERS_H

struct op_itt_handler {
	const char *name;
	void *function;
};

#define OP_ITT_HANDLER(name)                                                                       \
	{                                                                                          \
#name, name                                                                        \
	}

extern const struct op_itt_handler op_itt_region_handlers[], op_itt_counter_handlers[];

#endif
