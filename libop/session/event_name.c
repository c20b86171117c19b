#include "libop/session/event_name.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "libop/base/parse.h"
#include "libop/session/generic_events.h"

size_t op_event_name_length(const char *name)
{
	size_t length = strcspn(name, ":.");

	if (!strncmp(name + length, "::", 2) &&
	    !op_parse_number(name + length + 2, &(uint64_t){ 0 }))
		length += 2 + strcspn(name + length + 2, ":.");
	return length;
}

struct op_event_name op_event_bare_name(const char *name)
{
	struct op_event_name bare;

	snprintf(bare.text, sizeof(bare.text), "%.*s", (int)op_event_name_length(name), name);
	return bare;
}

struct op_event_name op_event_oprofile_name(const char *name)
{
	struct op_event_name bare = op_event_bare_name(name);
	const struct op_generic_event *generic = op_generic_event_named(bare.text);

	/* A spelling in capitals came from OProfile or the vendor. */
	return generic && islower((unsigned char)*bare.text) ? op_event_bare_name(generic->names[1])
							     : bare;
}
