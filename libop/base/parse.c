#include "libop/base/parse.h"

#include <ctype.h>
#include <strings.h>

#include "libop/base/clock.h"

bool op_parse_choice(const char *text, const char *const *words, size_t count, size_t *index)
{
	for (*index = 0; *index < count; ++*index)
		if (!strcasecmp(text, words[*index]))
			return true;
	return false;
}

bool op_parse_number(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return !errno && !*end;
}

bool op_parse_duration(const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "", OP_SECOND },	    { "ns", 1 },
		{ "us", OP_MICROSECOND },   { "ms", OP_MILLISECOND },
		{ "s", OP_SECOND },	    { "m", 60 * OP_SECOND },
		{ "min", 60 * OP_SECOND },  { "h", 3600 * OP_SECOND },
		{ "d", 86400 * OP_SECOND },
	};
	char *unit;

	if (!isdigit((unsigned char)*text) && *text != '.')
		return false;
	double amount = strtod(text, &unit);
	for (size_t i = 0; unit != text && i < OP_COUNT_OF(units); i++) {
		double scaled = amount * (double)units[i].ns + 0.5;

		if (!strcasecmp(unit, units[i].name) && scaled < (double)(INT64_MAX / 2)) {
			*ns = (uint64_t)scaled;
			return true;
		}
	}
	return false;
}

bool op_parse_percent(const char *text, double *percent)
{
	char *end;

	*percent = strtod(text, &end);
	return end != text && (!*end || !strcmp(end, "%")) && *percent >= 0;
}

static struct op_error *take_range(void *context, char *item)
{
	op_range_vec *ranges = context;
	OP_AUTO_FREE char *first = strdup(item);
	uint64_t low, high;

	OP_TRY_ALLOC(first);
	char *dash = strchr(first, '-');
	if (dash)
		*dash = '\0';
	if (!op_parse_number(first, &low) || !op_parse_number(dash ? dash + 1 : first, &high) ||
	    low > high || high > UINT32_MAX)
		return op_error_new(OP_EUSAGE, "'%s' is not a number or a range such as 2-5", item);
	return op_vec_push(ranges, (struct op_range){ low, high + 1 });
}

struct op_error *op_parse_ranges(const char *text, op_range_vec *ranges)
{
	return op_parse_list(text, take_range, ranges);
}

bool op_ranges_hold(const op_range_vec *ranges, uint64_t number)
{
	op_vec_each(range, ranges) {
		if (number >= range->start && number < range->end)
			return true;
	}
	return false;
}

struct op_error *op_parse_list(const char *text,
			       struct op_error *(*take)(void *context, char *item), void *context)
{
	OP_AUTO_FREE char *copy = strdup(text);

	OP_TRY_ALLOC(copy);
	for (char *rest = copy; rest;) {
		char *item = strsep(&rest, ",");

		item += strspn(item, " ");
		for (char *end = strchr(item, '\0'); end > item && end[-1] == ' ';)
			*--end = '\0';
		if (!*item)
			return op_error_new(OP_EUSAGE, "the list '%s' has an empty item", text);
		OP_TRY(take(context, item));
	}
	return NULL;
}
