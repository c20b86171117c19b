#include "utils/suggestion.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
	SHORTEST_PREFIX = 3,
	SHORTEST_WITH_TWO_SLIPS = 5,
};

/* Letters added, dropped, changed or swapped; exact only up to `most`, and else above it. */
static size_t count_slips(const char *typed, const char *known, size_t most)
{
	while (*typed && tolower((unsigned char)*typed) == *known)
		typed++, known++;
	if (!*typed || !*known)
		return strlen(typed) + strlen(known);
	if (!most)
		return 1;

	size_t added = count_slips(typed + 1, known, most - 1);
	size_t dropped = count_slips(typed, known + 1, most - 1);
	size_t width = typed[0] == known[1] && typed[1] == known[0] ? 2 : 1;
	size_t changed = count_slips(typed + width, known + width, most - 1);
	return 1 + MIN(changed, MIN(added, dropped));
}

void op_suggestion_consider(struct op_suggestion *suggestion, const char *known)
{
	size_t length = strlen(suggestion->typed);
	size_t most = length < SHORTEST_WITH_TWO_SLIPS ? 1 : 2;
	size_t distance = count_slips(suggestion->typed, known, most);

	if (length >= SHORTEST_PREFIX && !strncmp(suggestion->typed, known, length))
		distance = MIN(distance, most);
	if (distance <= most && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = known;
		suggestion->distance = distance;
	}
}
