// SPDX-License-Identifier: MIT
/* Each change of a counter is written as its new value. */
#include <stdatomic.h>
#include <stdio.h>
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

/* Counters of one name in two domains are two. */
static struct op_itt_named *named_counter(const char *name, const char *domain)
{
	char text[OP_TRACE_NAME_LIMIT];

	snprintf(text, sizeof(text), "%s%s%s", domain ?: "", domain ? "/" : "", name ?: "");
	return op_itt_named(text);
}

static struct op_itt_named *named_by(struct op_itt_counter *counter)
{
	if (!counter)
		return NULL;
	struct op_itt_named *named = __atomic_load_n(&counter->extra2, __ATOMIC_ACQUIRE);

	if (!named) {
		named = named_counter(counter->name, counter->domain);
		__atomic_store_n(&counter->extra2, named, __ATOMIC_RELEASE);
	}
	return named;
}

static void write_value(struct op_itt_named *named, int type, uint64_t value)
{
	enum op_region_kind kind = type == S64 || type == S32 || type == S16
					   ? OP_REGION_SIGNED_COUNTER
					   : OP_REGION_COUNTER;

	if (op_trace_is_on(OP_CAPTURE_ITT))
		op_trace_write(OP_STEP_INSTANT, type >= FLOAT ? OP_REGION_REAL_COUNTER : kind,
			       op_itt_name(named), value);
}

static void add(struct op_itt_named *named, uint64_t amount)
{
	if (named)
		write_value(named, U64, atomic_fetch_add(&named->value, amount) + amount);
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

static void counter_set_value(struct op_itt_counter *counter, const void *given)
{
	struct op_itt_named *named = named_by(counter);

	if (!named || !given)
		return;
	int type = __atomic_load_n(&counter->type, __ATOMIC_RELAXED);
	uint64_t value = widen(given, type);

	named->value = value;
	write_value(named, type, value);
}

static struct op_itt_counter *counter_create_typed(const char *name, const char *domain, int type)
{
	struct op_itt_named *named = named_counter(name, domain);

	if (!named)
		return NULL;
	/* Threads that ask for one name share a counter. */
	__atomic_store_n(&named->counter.type, type, __ATOMIC_RELAXED);
	__atomic_store_n(&named->counter.extra2, named, __ATOMIC_RELEASE);
	return &named->counter;
}

static struct op_itt_counter *counter_create(const char *name, const char *domain)
{
	return counter_create_typed(name, domain, U64);
}

static struct op_itt_counter *counter_create_v3(const __itt_domain *domain, const char *name,
						int type)
{
	return counter_create_typed(name, domain ? domain->nameA : NULL, type);
}

static void counter_inc_delta(struct op_itt_counter *counter, uint64_t amount)
{
	add(named_by(counter), amount);
}

static void counter_dec_delta(struct op_itt_counter *counter, uint64_t amount)
{
	counter_inc_delta(counter, -amount);
}

static void counter_inc(struct op_itt_counter *counter)
{
	counter_inc_delta(counter, 1);
}

static void counter_dec(struct op_itt_counter *counter)
{
	counter_dec_delta(counter, 1);
}

static void counter_inc_delta_v3(const __itt_domain *domain, const __itt_string_handle *name,
				 uint64_t amount)
{
	(void)domain; /* here it only switches the call on or off */
	add(named_counter(name ? name->strA : NULL, NULL), amount);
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
