// SPDX-License-Identifier: MIT
/* Each change of a counter is written as its new value. */
#include <string.h>

#include "libitt/handlers.h"
#include "libitt/handles.h"
#include "libop/journal/trace.h"

enum type {
	U64 = 1,
	S64,
	U32,
	S32,
	U16,
	S16,
	FLOAT,
	DOUBLE
};

static void write_value(const char *name, int type, uint64_t value)
{
	enum op_region_kind kind = type == S64 || type == S32 || type == S16
					   ? OP_REGION_SIGNED_COUNTER
					   : OP_REGION_COUNTER;

	if (op_trace_is_on(OP_CAPTURE_ITT))
		op_trace_write(OP_STEP_INSTANT, type >= FLOAT ? OP_REGION_REAL_COUNTER : kind,
			       op_trace_lasting_name(name, NULL), value);
}

static void add(const char *name, uint64_t amount)
{
	_Atomic uint64_t *value = op_itt_counter_value(name);

	if (value)
		write_value(name, U64, *value += amount);
}

static uint64_t widen(const void *value, int type)
{
	double real = type == FLOAT ? (double)*(const float *)value : 0;
	uint64_t bits;

	if (type == U32 || type == S32)
		return type == U32 ? *(const uint32_t *)value : (uint64_t) * (const int32_t *)value;
	if (type == U16 || type == S16)
		return type == U16 ? *(const uint16_t *)value : (uint64_t) * (const int16_t *)value;
	memcpy(&bits, type == FLOAT ? &real : value, sizeof(bits));
	return bits;
}

static void counter_set_value(const struct op_itt_counter *counter, const void *given)
{
	_Atomic uint64_t *value = counter && given ? op_itt_counter_value(counter->name) : NULL;

	if (value)
		write_value(counter->name, counter->type, *value = widen(given, counter->type));
}

static struct op_itt_counter *counter_create_typed(const char *name, const char *domain, int type)
{
	(void)domain;
	return op_itt_counter(name, type);
}

static struct op_itt_counter *counter_create(const char *name)
{
	return op_itt_counter(name, U64);
}

static struct op_itt_counter *counter_create_v3(const __itt_domain *domain, const char *name,
						int type)
{
	(void)domain;
	return op_itt_counter(name, type);
}

static void counter_inc_delta(const struct op_itt_counter *counter, uint64_t amount)
{
	add(counter ? counter->name : NULL, amount);
}

static void counter_dec_delta(const struct op_itt_counter *counter, uint64_t amount)
{
	counter_inc_delta(counter, -amount);
}

static void counter_inc(const struct op_itt_counter *counter)
{
	counter_inc_delta(counter, 1);
}

static void counter_dec(const struct op_itt_counter *counter)
{
	counter_dec_delta(counter, 1);
}

static void counter_inc_delta_v3(const __itt_domain *domain, const __itt_string_handle *name,
				 uint64_t amount)
{
	(void)domain;
	add(name ? name->strA : NULL, amount);
}

static void counter_dec_delta_v3(const __itt_domain *domain, const __itt_string_handle *name,
				 uint64_t amount)
{
	counter_inc_delta_v3(domain, name, -amount);
}

static void counter_inc_v3(const __itt_domain *domain, const __itt_string_handle *name)
{
	counter_inc_delta_v3(domain, name, 1);
}

static void counter_dec_v3(const __itt_domain *domain, const __itt_string_handle *name)
{
	counter_dec_delta_v3(domain, name, 1);
}

const struct op_itt_handler op_itt_counter_handlers[] = {
	{ "counter_set_value_v3", counter_set_value },
	OP_ITT_HANDLER(counter_set_value),
	OP_ITT_HANDLER(counter_create),
	OP_ITT_HANDLER(counter_create_typed),
	OP_ITT_HANDLER(counter_create_v3),
	OP_ITT_HANDLER(counter_inc),
	OP_ITT_HANDLER(counter_dec),
	OP_ITT_HANDLER(counter_inc_delta),
	OP_ITT_HANDLER(counter_dec_delta),
	OP_ITT_HANDLER(counter_inc_v3),
	OP_ITT_HANDLER(counter_dec_v3),
	OP_ITT_HANDLER(counter_inc_delta_v3),
	OP_ITT_HANDLER(counter_dec_delta_v3),
	{ NULL },
};
