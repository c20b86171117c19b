#include "daemon/pipeline/generated/spots.h"

#include <sys/param.h>

enum {
	GRANULE = 128,
	/* A runtime can lose its CPU between writing code and the line of its map. */
	WRITING_NS = 20000000,
};

struct visit {
	struct op_spots *spots;
	struct op_range addresses;
	struct op_moment when;
	struct op_method *method;
	bool *had_other_code;
	/* Sets `is_removed` to have the spot taken out. */
	struct op_error *(*call)(const struct visit *visit, struct op_spot *spot);
};

static void free_spot(struct op_spot *spot)
{
	op_method_release(spot->method);
	free(spot->fingerprint);
	free(spot);
}

void op_spots_forget_changes(struct op_spots *spots)
{
	op_vec_each(each, &spots->changed) {
		(*each)->has_changed = false;
		if ((*each)->is_removed)
			free_spot(*each);
	}
	spots->changed.count = 0;
}

void op_spots_free(struct op_spots *spots)
{
	op_spots_forget_changes(spots);
	op_map_each(at, &spots->by_granule) {
		for (struct op_spot *spot = op_map_value(&spots->by_granule, at); spot;)
			free_spot(OP_EXCHANGE(spot, spot->next));
	}
	op_spot_map_free(&spots->by_granule);
	op_vec_free(&spots->changed);
}

struct op_spot *op_spots_find(const struct op_spots *spots, struct op_runtime_addr address)
{
	struct op_spot **first = op_spot_map_find(&spots->by_granule, address.value / GRANULE);
	struct op_spot *spot = first ? *first : NULL;

	while (spot && spot->address != address.value)
		spot = spot->next;
	return spot && !spot->is_closed ? spot : NULL;
}

static struct op_error *bind(struct op_spots *spots, struct op_spot *spot, struct op_method *method)
{
	if (!spot->has_changed)
		OP_TRY(op_vec_push(&spots->changed, spot));
	spot->has_changed = true;
	op_method_release(OP_EXCHANGE(spot->method, op_method_hold(method)));
	return NULL;
}

struct op_error *op_spots_add(struct op_spots *spots, struct op_spot spot)
{
	OP_AUTO_FREE struct op_fingerprint *fingerprint = spot.fingerprint;
	struct op_method *method = OP_TAKE(spot.method);
	struct op_spot **first, *added;

	OP_TRY(op_spot_map_slot(&spots->by_granule, spot.address / GRANULE, NULL, &first));
	OP_TRY_ALLOC(added = malloc(sizeof(*added)));
	*added = spot;
	added->fingerprint = OP_TAKE(fingerprint);
	added->next = OP_EXCHANGE(*first, added);
	return method ? bind(spots, added, method) : NULL;
}

static struct op_error *visit_granule(const struct visit *visit, struct op_spot **link)
{
	for (struct op_spot *spot; link && (spot = *link);) {
		if (spot->address >= visit->addresses.start && spot->address < visit->addresses.end)
			OP_TRY(visit->call(visit, spot));
		if (!spot->is_removed) {
			link = &spot->next;
			continue;
		}
		*link = spot->next;
		if (!spot->has_changed)
			free_spot(spot);
	}
	return NULL;
}

static struct op_error *visit_spots(struct visit visit)
{
	struct op_spot_map *map = &visit.spots->by_granule;
	uint64_t first = visit.addresses.start / GRANULE,
		 last = (visit.addresses.end - 1) / GRANULE;

	if (last - first >= op_map_count(map)) {
		op_map_each(at, map)
			OP_TRY(visit_granule(&visit, &op_map_value(map, at)));
		return NULL;
	}
	for (uint64_t granule = first; granule <= last; granule++)
		OP_TRY(visit_granule(&visit, op_spot_map_find(map, granule)));
	return NULL;
}

static bool knows_better(const struct op_spot *spot, struct op_moment when)
{
	return spot->method && spot->method->event.time > when.earliest;
}

static struct op_error *vacate(const struct visit *visit, struct op_spot *spot)
{
	struct op_moment when = visit->when;
	bool was_hit_since = spot->last_hit > when.earliest;

	if (knows_better(spot, when))
		return NULL;
	/* The news came late, and samples of other code have been given the method's name. */
	if (!spot->waits && spot->last_hit > when.latest)
		OP_TRY(bind(visit->spots, spot, NULL));
	if (spot->method && (was_hit_since || spot->bound_at > when.earliest))
		OP_TRY(bind(visit->spots, spot, NULL));
	spot->is_closed = spot->follows_method = true;
	spot->is_removed = !spot->waits || spot->first_hit < when.latest;
	return NULL;
}

struct op_error *op_spots_vacate(struct op_spots *spots, struct op_range addresses,
				 struct op_moment when)
{
	return visit_spots((struct visit){ spots, addresses, when, .call = vacate });
}

/* Whether `method` can be the code that ran at a spot before it was announced. */
static bool ran_early(const struct op_spots *spots, const struct op_spot *spot,
		      const struct op_code_event *method, struct op_moment when)
{
	const struct op_fingerprint *seen = spot->fingerprint;
	bool is_often_late = method->flags & (OP_CODE_LATE | OP_CODE_UNTIMED);
	const struct op_host *host = spots->host;
	uint8_t live[sizeof(seen->bytes)];
	size_t differences = 0;

	/* A fingerprint that was taken since, or as the code was being written, could be of that.
	 */
	uint64_t writing = method->flags & OP_CODE_UNTIMED ? WRITING_NS : 0;
	if ((spot->follows_method || (seen && seen->read_at + writing > when.earliest)) &&
	    !(method->flags & OP_CODE_LATE))
		return false;
	if (!seen)
		return is_often_late;
	struct op_runtime_addr start = { MAX(seen->addresses.start, method->address) };
	size_t size = (size_t)(MIN(seen->addresses.end, op_code_range(method).end) - start.value);
	const uint8_t *code = method->code ? method->code + (start.value - method->address) : live;
	if (!method->code && !op_host_read_all(host, spots->pid, start, live, size))
		return is_often_late;

	for (size_t i = 0; i < size; i++)
		differences += code[i] != seen->bytes[start.value - seen->addresses.start + i];
	/* A JVM patches its calls meanwhile. */
	return differences <= (method->flags & OP_CODE_LATE ? size / 6 : 0);
}

static struct op_error *fill(const struct visit *visit, struct op_spot *spot)
{
	if (knows_better(spot, visit->when))
		return NULL;
	spot->is_closed = true;
	if (visit->when.latest > spot->first_hit &&
	    (spot->method || !ran_early(visit->spots, spot, &visit->method->event, visit->when))) {
		spot->is_removed = *visit->had_other_code = true;
		return NULL;
	}
	spot->bound_at = visit->when.latest;
	return bind(visit->spots, spot, visit->method);
}

struct op_error *op_spots_fill(struct op_spots *spots, struct op_method *method,
			       struct op_moment when, bool *had_other_code)
{
	return visit_spots((struct visit){ spots, op_code_range(&method->event), when, method,
					   had_other_code, fill });
}

static struct op_error *renew(const struct visit *visit, struct op_spot *spot)
{
	(void)visit;
	spot->is_closed = true;
	spot->is_removed = !spot->waits;
	return NULL;
}

struct op_error *op_spots_renew(struct op_spots *spots, struct op_range addresses)
{
	return visit_spots((struct visit){ spots, addresses, .call = renew });
}
