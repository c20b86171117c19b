/* The sum of some counters of one event, scaled for the time that they waited for hardware. */
#ifndef OP_COUNTING_TOTAL_H
#define OP_COUNTING_TOTAL_H

#include <stdint.h>

/* As the kernel gives it. */
struct op_reading {
	uint64_t count, enabled_ns, running_ns;
};

/* A zeroed one is empty. */
struct op_total {
	struct op_reading raw;
	double scaled;	     /* of the counters that ran at all, */
	uint64_t covered_ns; /* and how long those were enabled */
};

enum op_accuracy {
	OP_COUNT_EXACT,
	OP_COUNT_ESTIMATED,
	OP_COUNT_MISSED, /* it never got a counter, so nothing is known */
};

void op_total_add(struct op_total *total, struct op_reading reading);

enum op_accuracy op_total_accuracy(const struct op_total *total);

/* The count, or the estimate; 0 if it was missed. */
uint64_t op_total_count(const struct op_total *total);

/* For how much of the time it was counted, from 0 to 100. */
double op_total_percent(const struct op_total *total);

#endif
