/* An amount of samples. */
#ifndef OP_PP_COST_H
#define OP_PP_COST_H

#include <stdint.h>

struct op_cost {
	uint64_t samples;
	uint64_t weight; /* their periods, summed. Shares follow this. */
};

static inline void op_cost_add(struct op_cost *sum, struct op_cost more)
{
	sum->samples += more.samples;
	sum->weight += more.weight;
}

static inline double op_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The least part of `whole` that makes `percent`, which is from 0 to 100. */
static inline uint64_t op_percent_of(double percent, uint64_t whole)
{
	return percent < 100 ? (uint64_t)((double)whole * percent / 100) : whole;
}

#endif
