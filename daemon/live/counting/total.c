#include "daemon/live/counting/total.h"

void op_total_add(struct op_total *total, struct op_reading reading)
{
	total->raw.count += reading.count;
	total->raw.enabled_ns += reading.enabled_ns;
	total->raw.running_ns += reading.running_ns;
	if (!reading.running_ns)
		return;
	total->scaled +=
		(double)reading.count * (double)reading.enabled_ns / (double)reading.running_ns;
	total->covered_ns += reading.enabled_ns;
}

enum op_accuracy op_total_accuracy(const struct op_total *total)
{
	const struct op_reading *raw = &total->raw;

	/* Counters are enabled and read in turn, which alone makes a slight difference. */
	if (raw->enabled_ns <= raw->running_ns + raw->running_ns / 1000)
		return OP_COUNT_EXACT;
	return total->covered_ns ? OP_COUNT_ESTIMATED : OP_COUNT_MISSED;
}

uint64_t op_total_count(const struct op_total *total)
{
	if (op_total_accuracy(total) != OP_COUNT_ESTIMATED)
		return total->raw.count;
	/* A counter that never ran is given the rate of those that did. */
	return (uint64_t)(total->scaled * (double)total->raw.enabled_ns /
				  (double)total->covered_ns +
			  0.5);
}

double op_total_percent(const struct op_total *total)
{
	if (op_total_accuracy(total) == OP_COUNT_EXACT)
		return 100;
	return 100 * (double)total->raw.running_ns / (double)total->raw.enabled_ns;
}
