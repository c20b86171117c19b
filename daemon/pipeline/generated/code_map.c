#include "daemon/pipeline/generated/code_map.h"

#include <search.h>
#include <sys/param.h>

OP_MAP(entry_map, uint64_t, struct op_code_entry *);
OP_MAP(inline_map, uint64_t, struct op_method *);

struct op_code_map {
	size_t references;
	void *tree; /* of entries, which never overlap */
	struct entry_map by_id;
	struct inline_map inlines; /* by their parent's id */
	uint64_t latest_since;
};

struct change {
	struct op_code_map *map;
	struct op_method *announcement;
	struct op_moment when;
	struct op_spots *spots;
	const char *fault;
};

/* Ranges that overlap are equal, which is how a search finds them. */
static int compare_ranges(const void *left, const void *right)
{
	const struct op_range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct op_code_entry *find(const struct op_code_map *map, struct op_range addresses)
{
	struct op_code_entry **found = map ? tfind(&addresses, &map->tree, compare_ranges) : NULL;

	return found ? *found : NULL;
}

static struct op_code_entry *find_at(const struct op_code_map *map, uint64_t address)
{
	struct op_code_entry *entry = find(map, (struct op_range){ address, address + 1 });

	return entry && entry->method ? entry : NULL;
}

static struct op_code_entry *find_id(const struct op_code_map *map, uint64_t id)
{
	struct op_code_entry **found = id ? entry_map_find(&map->by_id, id) : NULL;

	return found ? *found : NULL;
}

const struct op_code_entry *op_code_map_find(const struct op_code_map *map,
					     struct op_range addresses)
{
	return find(map, addresses);
}

const struct op_method *op_code_map_inlines(const struct op_code_map *map, uint64_t id)
{
	struct op_method **found = map && id ? inline_map_find(&map->inlines, id) : NULL;

	return found ? *found : NULL;
}

static void free_entry(void *entry)
{
	op_method_release(((struct op_code_entry *)entry)->method);
	free(entry);
}

struct op_code_map *op_code_map_share(struct op_code_map *map)
{
	if (map)
		map->references++;
	return map;
}

void op_code_map_release(struct op_code_map *map)
{
	if (!map || --map->references)
		return;
	tdestroy(map->tree, free_entry);
	op_map_each(at, &map->inlines)
		op_method_release(op_map_value(&map->inlines, at));
	inline_map_free(&map->inlines);
	entry_map_free(&map->by_id);
	free(map);
}

/* Its addresses must be free. */
static struct op_error *insert(struct op_code_map *map, struct op_range addresses,
			       struct op_method *method, uint64_t since)
{
	OP_AUTO_FREE struct op_code_entry *owned = malloc(sizeof(*owned));
	struct op_code_entry **first;

	OP_TRY_ALLOC(owned);
	*owned = (struct op_code_entry){ addresses, .since = since };
	OP_TRY_ALLOC(tsearch(owned, &map->tree, compare_ranges));
	struct op_code_entry *entry = OP_TAKE(owned);
	entry->method = op_method_hold(method);
	map->latest_since = MAX(map->latest_since, since);
	if (!method || !method->event.id)
		return NULL;
	OP_TRY(entry_map_slot(&map->by_id, method->event.id, NULL, &first));
	if ((entry->next = OP_EXCHANGE(*first, entry)))
		entry->next->previous = entry;
	return NULL;
}

struct copying {
	struct op_code_map *to;
	uint64_t until;
	struct op_error *error;
};

static void copy_entry(const void *node, VISIT visit, void *context)
{
	const struct op_code_entry *entry = *(struct op_code_entry *const *)node;
	struct copying *copying = context;
	bool is_kept = entry->since <= copying->until;

	if ((visit == postorder || visit == leaf) && !copying->error)
		copying->error = insert(copying->to, entry->addresses,
					is_kept ? entry->method : NULL, is_kept ? entry->since : 0);
}

OP_DEFINE_AUTO(struct op_code_map *, op_code_map_release);

static struct op_error *replace_by_copy(struct op_code_map **map, uint64_t until)
{
	OP_AUTO(op_code_map_release) struct op_code_map *shared = OP_TAKE(*map);
	struct copying copying = { *map = calloc(1, sizeof(**map)), until };
	struct op_method **slot;

	OP_TRY_ALLOC(*map);
	(*map)->references = 1;
	if (!shared)
		return NULL;
	op_map_each(at, &shared->inlines) {
		OP_TRY(inline_map_slot(&(*map)->inlines, op_map_key(&shared->inlines, at), NULL,
				       &slot));
		*slot = op_method_hold(op_map_value(&shared->inlines, at));
	}
	twalk_r(shared->tree, copy_entry, &copying);
	return copying.error;
}

struct op_error *op_code_map_forget_after(struct op_code_map **map, uint64_t time)
{
	return *map && (*map)->latest_since > time ? replace_by_copy(map, time) : NULL;
}

static void drop_inlines(struct op_code_map *map, uint64_t id, unsigned depth)
{
	struct op_method **found = inline_map_find(&map->inlines, id);
	OP_AUTO(op_method_release) struct op_method *first = found ? *found : NULL;

	if (!first)
		return;
	inline_map_remove(&map->inlines, id);
	for (const struct op_method *each = first; each && depth; each = each->next_inline)
		drop_inlines(map, each->event.id, depth - 1);
}

/* The entry stays, to show that what runs there next is other code. */
static struct op_error *unload_range(struct change *change, struct op_code_entry *entry)
{
	OP_AUTO(op_method_release) struct op_method *method = OP_TAKE(entry->method);
	uint64_t id = method->event.id;

	if (entry->next)
		entry->next->previous = entry->previous;
	if (entry->previous)
		entry->previous->next = entry->next;
	else if (entry->next)
		*entry_map_find(&change->map->by_id, id) = entry->next;
	else if (id)
		entry_map_remove(&change->map->by_id, id);
	entry->previous = entry->next = NULL;
	return op_spots_vacate(change->spots, entry->addresses, change->when);
}

static struct op_error *unload_id(struct change *change, uint64_t id)
{
	for (struct op_code_entry *entry; (entry = find_id(change->map, id));)
		OP_TRY(unload_range(change, entry));
	drop_inlines(change->map, id, OP_INLINE_DEPTH_LIMIT);
	return NULL;
}

/* Unload the methods that overlap `addresses`, and of the one with `own_id` only those ranges. */
static struct op_error *clear(struct change *change, struct op_range addresses, uint64_t own_id)
{
	for (struct op_code_entry *entry; (entry = find(change->map, addresses));) {
		uint64_t id = entry->method ? entry->method->event.id : 0;

		if (entry->method)
			OP_TRY(id && id != own_id ? unload_id(change, id)
						  : unload_range(change, entry));
		tdelete(entry, &change->map->tree, compare_ranges);
		free(entry);
	}
	return NULL;
}

/* One source may tell what another has told already, or only after what has replaced it. */
static bool is_old_news(const struct op_code_event *event, const struct op_code_entry *entry)
{
	const struct op_code_event *live = entry && entry->method ? &entry->method->event : NULL;

	return live && (live->time > event->time ||
			(event->flags & OP_CODE_UNTIMED && live->address == event->address &&
			 live->size == event->size && !strcmp(live->text, event->text)));
}

static struct op_error *load(struct change *change, struct op_method *method)
{
	const struct op_code_event *event = &method->event;
	struct op_range addresses = op_code_range(event);
	const struct op_code_entry *earlier = find(change->map, addresses);
	bool had_other_code = earlier;

	if (is_old_news(event, earlier))
		return NULL;
	if (earlier)
		OP_TRY(clear(change, addresses, event->id));
	OP_TRY(op_spots_fill(change->spots, method, change->when, &had_other_code));
	return insert(change->map, addresses, method, had_other_code ? change->when.latest : 0);
}

static struct op_error *load_changed(struct change *change, const struct op_code_event *event)
{
	OP_AUTO(op_method_release) struct op_method *method = NULL;

	OP_TRY(op_method_create(event, change->announcement->code_held, &method));
	return load(change, method);
}

/* `text` gets `name`, and then the strings of `from`. */
static struct op_error *join_texts(const char *name, const struct op_code_event *from,
				   uint32_t shift, struct op_listing *listing)
{
	op_listing_string(listing, name, strlen(name));
	uint32_t start = op_listing_string(listing, from->text, from->text_size - 1);

	for (uint32_t i = 0; i < from->row_count; i++) {
		struct op_code_row row = from->rows[i];

		row.offset += shift;
		row.file += row.file ? start : 0;
		row.function += start;
		if (row.offset >= shift)
			op_listing_row(listing, row);
	}
	return listing->failed ? op_error_nomem() : NULL;
}

/* The first name of an id stands, for as long as any of its ranges does. */
static struct op_error *load_part(struct change *change, struct op_code_event event)
{
	OP_AUTO_CLEAR(op_listing_free) struct op_listing listing = { 0 };
	const struct op_code_entry *sibling = find_id(change->map, event.id);
	struct op_range addresses = op_code_range(&event);

	if (!sibling->next && event.kind == OP_CODE_LOAD &&
	    !compare_ranges(&sibling->addresses, &addresses)) {
		drop_inlines(change->map, event.id, OP_INLINE_DEPTH_LIMIT);
		return load(change, change->announcement);
	}
	OP_TRY(join_texts(sibling->method->event.text, &event, 0, &listing));
	op_listing_attach(&listing, &event);
	event.kind = OP_CODE_LOAD;
	return load_changed(change, &event);
}

/* Its samples from now on go to a new copy in an image. */
static struct op_error *replace(struct change *change, struct op_code_entry *entry,
				const struct op_code_event *event)
{
	struct op_method *method;

	OP_TRY(op_method_create(event, change->announcement->code_held, &method));
	op_method_release(OP_EXCHANGE(entry->method, method));
	return op_spots_renew(change->spots, entry->addresses);
}

static struct op_error *update(struct change *change, const struct op_code_event *event)
{
	struct op_code_entry *entry = find_at(change->map, event->address);

	if (!entry && event->size && find_id(change->map, event->id))
		return load_part(change, *event);
	if (!entry) {
		change->fault = "an update is for no method that is loaded";
		return NULL;
	}
	struct op_code_event changed = entry->method->event;
	if (!event->code)
		changed.code = NULL;
	if (entry->method->references > 1 || entry->method->placement || !changed.code)
		OP_TRY(replace(change, entry, &changed));

	uint8_t *code = (uint8_t *)entry->method->event.code;
	if (code && event->code)
		memcpy(code + (event->address - changed.address), event->code,
		       MIN(event->size, entry->addresses.end - event->address));
	return NULL;
}

static struct op_error *add_lines(struct change *change, const struct op_code_event *event)
{
	OP_AUTO_CLEAR(op_listing_free) struct op_listing listing = { 0 };
	struct op_code_entry *entry = find_at(change->map, event->address);

	if (!entry) {
		change->fault = "lines are for no method that is loaded";
		return NULL;
	}
	struct op_code_event changed = entry->method->event;
	OP_TRY(join_texts(changed.text, event, (uint32_t)(event->address - changed.address),
			  &listing));
	op_listing_attach(&listing, &changed);
	return replace(change, entry, &changed);
}

static struct op_error *add_inline(struct change *change, const struct op_code_event *event)
{
	struct op_code_entry *entry = find_at(change->map, event->address);
	struct op_method **first;

	OP_TRY(inline_map_slot(&change->map->inlines, event->other, NULL, &first));
	change->announcement->next_inline =
		OP_EXCHANGE(*first, op_method_hold(change->announcement));
	/* A forked process may yet place a shared method, with its own inlined calls. */
	if (entry && (entry->method->placement || entry->method->references > 1))
		return replace(change, entry, &entry->method->event);
	return NULL;
}

static struct op_error *move(struct change *change, const struct op_code_event *event)
{
	struct op_code_entry *entry = find_at(change->map, event->other);

	if (!entry) {
		change->fault = "a move is of no method that is loaded";
		return NULL;
	}
	OP_AUTO(op_method_release) struct op_method *old = op_method_hold(entry->method);
	struct op_code_event moved = old->event;
	moved.address = event->address;
	moved.size = MIN(moved.size, event->size);
	moved.time = event->time;
	moved.flags = event->flags;
	OP_TRY(unload_range(change, entry));
	return load_changed(change, &moved);
}

static struct op_error *unload(struct change *change, const struct op_code_event *event)
{
	struct op_range addresses = op_code_range(event);
	struct op_code_entry *entry = find_at(change->map, event->address);

	if (event->id)
		return unload_id(change, event->id);
	if (!event->size)
		return entry ? unload_range(change, entry) : NULL;
	OP_TRY(clear(change, addresses, 0));
	return insert(change->map, addresses, NULL, 0);
}

static struct op_error *follow(struct change *change)
{
	const struct op_code_event *event = &change->announcement->event;

	switch (event->kind) {
	case OP_CODE_LOAD:
		return find_id(change->map, event->id) && !(event->flags & OP_CODE_OWN_NAME)
			       ? load_part(change, *event)
			       : load(change, change->announcement);
	case OP_CODE_INLINE:
		return add_inline(change, event);
	case OP_CODE_LINES:
		return add_lines(change, event);
	case OP_CODE_UPDATE:
		return update(change, event);
	case OP_CODE_MOVE:
		return move(change, event);
	default:
		return unload(change, event);
	}
}

struct op_error *op_code_map_apply(struct op_code_map **map, struct op_method *announcement,
				   struct op_moment when, struct op_spots *spots,
				   const char **fault)
{
	if (!*map || (*map)->references > 1)
		OP_TRY(replace_by_copy(map, UINT64_MAX));
	struct change change = { *map, announcement, when, spots };

	OP_TRY(follow(&change));
	*fault = change.fault;
	return NULL;
}
