#include "daemon/pipeline/generated/inlines.h"

#include <sys/param.h>

struct weaver {
	const struct op_code_map *map;
	struct op_listing *listing;
	uint64_t origin; /* the method's address */
};

struct call {
	struct op_range addresses;
	const struct op_code_event *event;
};

/* The method or an inlined call, and how far its own rows have been written. */
struct level {
	const struct op_code_event *event;
	uint32_t text_start, next_row;
	struct op_code_row row;
};

static void add_row(struct weaver *weaver, struct level *level, uint64_t address)
{
	const struct op_code_event *event = level->event;

	for (; level->next_row < event->row_count &&
	       event->address + event->rows[level->next_row].offset <= address;
	     level->next_row++) {
		level->row.line = event->rows[level->next_row].line;
		level->row.file = level->text_start + event->rows[level->next_row].file;
	}
	level->row.offset = (uint32_t)(address - weaver->origin);
	op_listing_row(weaver->listing, level->row);
}

static void add_own_rows(struct weaver *weaver, struct level *level, struct op_range addresses)
{
	const struct op_code_event *event = level->event;

	for (uint64_t at = addresses.start; at < addresses.end;) {
		add_row(weaver, level, at);
		at = level->next_row < event->row_count
			     ? event->address + event->rows[level->next_row].offset
			     : addresses.end;
	}
}

static struct op_error *weave(struct weaver *weaver, const struct op_code_event *event,
			      struct op_range addresses, uint32_t depth)
{
	uint32_t text_start = op_listing_string(weaver->listing, event->text, event->text_size - 1);
	struct level level = { event, text_start,
			       .row = { .depth = depth, .function = text_start } };
	OP_AUTO_VEC OP_VEC(struct call) calls = { 0 };

	for (const struct op_method *each = op_code_map_inlines(weaver->map, event->id);
	     each && depth < OP_INLINE_DEPTH_LIMIT; each = each->next_inline)
		if (each->event.address >= addresses.start && each->event.address < addresses.end)
			OP_TRY(op_vec_push(&calls, (struct call){ op_code_range(&each->event),
								  &each->event }));
	OP_TRY(op_ranges_sort(&calls));

	op_vec_each(call, &calls) {
		if (call->addresses.start < addresses.start)
			continue;
		call->addresses.end = MIN(call->addresses.end, addresses.end);
		add_own_rows(weaver, &level,
			     (struct op_range){ addresses.start, call->addresses.start });
		add_row(weaver, &level, call->addresses.start);
		OP_TRY(weave(weaver, call->event, call->addresses, depth + 1));
		addresses.start = call->addresses.end;
	}
	add_own_rows(weaver, &level, addresses);
	return NULL;
}

struct op_error *op_inlines_list(const struct op_code_map *map, const struct op_code_event *method,
				 struct op_listing *listing)
{
	if (!op_code_map_inlines(map, method->id))
		return NULL;
	return weave(&(struct weaver){ map, listing, method->address }, method,
		     op_code_range(method), 0);
}
