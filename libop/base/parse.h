/* Numbers, times and lists as people and /sys write them. Each takes all of `text`, or fails. */
#ifndef OP_BASE_PARSE_H
#define OP_BASE_PARSE_H

#include <stdbool.h>

#include "libop/base/vec.h"

typedef OP_VEC(struct op_range) op_range_vec;
typedef OP_VEC(uint32_t) op_id_vec;

/* Decimal, or hexadecimal after 0x. */
bool op_parse_number(const char *text, uint64_t *number);

/* Which of `count` words it is, in any letter case. */
bool op_parse_choice(const char *text, const char *const *words, size_t count, size_t *index);

/* Seconds, or a number with a unit: ns, us, ms, s, m (or min), h or d. */
bool op_parse_duration(const char *text, uint64_t *ns);

/* A number from 0 up, with or without a percent sign. */
bool op_parse_percent(const char *text, double *percent);

/* Append a list such as "0,2-5" to `ranges`. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_parse_ranges(const char *text, op_range_vec *ranges);

/* Whether any of `ranges`, which need not be sorted, holds `number`. */
bool op_ranges_hold(const op_range_vec *ranges, uint64_t number);

/* Call `take` with each item of a comma-separated list, trimmed. An empty item is OP_EUSAGE. */
OP_MUST_CHECK struct op_error *
op_parse_list(const char *text, struct op_error *(*take)(void *context, char *item), void *context);

#endif
