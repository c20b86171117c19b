#include "pt/decode/trace_clock.h"

#include <sys/param.h>

#include "libop/base/cursor.h"

enum {
	TSC_BITS = 56,
	TMA_BITS = 16,
	MTC_BITS = 8,
};

/* value * times / over, without overflow on the way. `over` is at most 2^32. */
static uint64_t scale(uint64_t value, uint32_t times, uint64_t over)
{
	return value / over * times + value % over * times / over;
}

static uint64_t estimate(const struct op_pt_clock *clock)
{
	if (!clock->core_ratio)
		return clock->tsc;
	return clock->tsc + scale(clock->cycles, clock->rates.nominal_ratio, clock->core_ratio);
}

static void set(struct op_pt_clock *clock, uint64_t tsc)
{
	clock->tsc = tsc;
	clock->cycles = 0;
}

void op_pt_clock_tsc(struct op_pt_clock *clock, uint64_t low_bits)
{
	uint64_t near = clock->rates.near_tsc;

	set(clock, near ? near + (uint64_t)op_sign_extend(low_bits - near, TSC_BITS) : low_bits);
	clock->is_set = true;
	clock->crystal_bits = 0;
}

void op_pt_clock_tma(struct op_pt_clock *clock, uint16_t crystal, uint16_t ticks_since)
{
	clock->crystal_tsc = clock->tsc - ticks_since;
	clock->crystal_elapsed = 0;
	clock->crystal = crystal;
	clock->crystal_bits = MIN(TMA_BITS, clock->rates.mtc_period + MTC_BITS);
}

void op_pt_clock_mtc(struct op_pt_clock *clock, uint8_t payload)
{
	const struct op_pt_rates *rates = &clock->rates;
	uint32_t crystal = (uint32_t)payload << rates->mtc_period;

	if (!clock->crystal_bits || !rates->tsc_ticks || !rates->crystal_ticks)
		return;
	/* The count wraps, and packets may be dropped. */
	clock->crystal_elapsed += (crystal - clock->crystal) & ((1U << clock->crystal_bits) - 1);
	clock->crystal = crystal;
	clock->crystal_bits = rates->mtc_period + MTC_BITS;
	set(clock, clock->crystal_tsc +
			   scale(clock->crystal_elapsed, rates->tsc_ticks, rates->crystal_ticks));
}

void op_pt_clock_cbr(struct op_pt_clock *clock, uint8_t core_ratio)
{
	set(clock, estimate(clock));
	clock->core_ratio = core_ratio;
}

void op_pt_clock_cyc(struct op_pt_clock *clock, uint64_t cycles)
{
	clock->cycles += cycles;
}

uint64_t op_pt_clock_read(struct op_pt_clock *clock)
{
	const struct op_pt_rates *rates = &clock->rates;
	uint64_t tsc = estimate(clock);

	clock->latest_tsc = MAX(clock->latest_tsc, tsc);
	return rates->time_zero +
	       scale(clock->latest_tsc, rates->time_mult, UINT64_C(1) << rates->time_shift);
}
