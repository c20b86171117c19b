/* The time in a Processor Trace, from its timing packets. */
#ifndef OP_DECODE_TRACE_CLOCK_H
#define OP_DECODE_TRACE_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum {
	OP_PT_MAX_MTC_PERIOD = 15,
	OP_PT_MAX_TIME_SHIFT = 32,
};

/* What a trace does not say of itself. Without their ratios, MTC and CYC packets are ignored. */
struct op_pt_rates {
	/* Nanoseconds are time_zero + (TSC * time_mult >> time_shift). */
	uint64_t time_zero;
	uint32_t time_mult, time_shift;
	uint64_t near_tsc;		   /* gives the top 8 bits, which packets lack */
	uint32_t tsc_ticks, crystal_ticks; /* in the same time */
	uint32_t mtc_period;		   /* the lowest bit of the crystal's count in an MTC */
	uint32_t nominal_ratio;		   /* of the TSC to the bus clock */
};

/* It starts zeroed but for `rates`. */
struct op_pt_clock {
	struct op_pt_rates rates;
	bool is_set;
	uint64_t tsc, cycles; /* the last sure time, and the core's cycles since */
	uint32_t core_ratio;
	uint64_t crystal_tsc, crystal_elapsed; /* the time of the last TMA, and ticks since */
	uint32_t crystal, crystal_bits;	       /* the last count, and how much of it is known */
	uint64_t latest_tsc;		       /* that was read */
};

/* One for each kind of packet. */
void op_pt_clock_tsc(struct op_pt_clock *clock, uint64_t low_bits);
void op_pt_clock_tma(struct op_pt_clock *clock, uint16_t crystal, uint16_t ticks_since);
void op_pt_clock_mtc(struct op_pt_clock *clock, uint8_t payload);
void op_pt_clock_cbr(struct op_pt_clock *clock, uint8_t core_ratio);
void op_pt_clock_cyc(struct op_pt_clock *clock, uint64_t cycles);

/* In nanoseconds. It never goes back, though cycles may overshoot the next sure time. */
uint64_t op_pt_clock_read(struct op_pt_clock *clock);

#endif
