#include "daemon/pipeline/space.h"

#include "daemon/pipeline/modules.h"

static size_t count_starting_by(const struct op_space *space, uint64_t address)
{
	return op_ranges_rank(space->mappings.at, space->mappings.count, sizeof(struct op_mapping),
			      address);
}

struct op_error *op_space_map(struct op_space *space, struct op_mapping mapping)
{
	struct op_range new = mapping.addresses;
	struct op_mapping replacement[3];
	size_t replacements = 0;

	OP_TRY(op_vec_reserve(&space->mappings, space->mappings.count + 2));
	struct op_mapping *all = space->mappings.at;
	size_t first = count_starting_by(space, new.start);
	size_t after = count_starting_by(space, new.end - 1);
	if (first && all[first - 1].addresses.end > new.start)
		first--;

	if (first < after && all[first].addresses.start < new.start) {
		replacement[replacements] = all[first];
		replacement[replacements++].addresses.end = new.start;
	}
	replacement[replacements++] = mapping;
	if (first < after && all[after - 1].addresses.end > new.end) {
		replacement[replacements] = all[after - 1];
		replacement[replacements++].addresses.start = new.end;
	}

	for (size_t i = 0; i < replacements; i++)
		replacement[i].module->users++;
	for (size_t i = first; i < after; i++)
		all[i].module->users--;

	size_t following = space->mappings.count - after;
	memmove(all + first + replacements, all + after, following * sizeof(*all));
	memcpy(all + first, replacement, replacements * sizeof(*all));
	space->mappings.count = first + replacements + following;
	return NULL;
}

struct op_error *op_space_copy(struct op_space *to, const struct op_space *from)
{
	op_space_clear(to);
	OP_TRY(op_vec_reserve(&to->mappings, from->mappings.count));
	op_vec_each(mapping, &from->mappings) {
		to->mappings.at[to->mappings.count++] = *mapping;
		mapping->module->users++;
	}
	return NULL;
}

void op_space_clear(struct op_space *space)
{
	op_vec_each(mapping, &space->mappings)
		mapping->module->users--;
	op_vec_free(&space->mappings);
}

const struct op_mapping *op_space_find(const struct op_space *space, struct op_runtime_addr address,
				       uint64_t time)
{
	const struct op_mapping *mapping = op_ranges_find(&space->mappings, address.value);

	return mapping && mapping->since <= time ? mapping : NULL;
}
