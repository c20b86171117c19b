/* The methods that a process has announced, as of the record being handled. NULL is an empty one.
 */
#ifndef OP_GENERATED_CODE_MAP_H
#define OP_GENERATED_CODE_MAP_H

#include "daemon/pipeline/generated/spots.h"

struct op_code_entry {
	struct op_range addresses;
	struct op_method *method; /* NULL once it has been unloaded */
	uint64_t since; /* before this, the code that it replaced may still have been there */
	struct op_code_entry *previous, *next; /* with the same id */
};

struct op_code_map;

/* For a forked child. The map is copied when either side changes it. */
struct op_code_map *op_code_map_share(struct op_code_map *map);
void op_code_map_release(struct op_code_map *map);

/* Unload the methods that may have replaced others only after `time`. */
OP_MUST_CHECK struct op_error *op_code_map_forget_after(struct op_code_map **map, uint64_t time);

/* Any entry that overlaps `addresses`, or NULL. */
const struct op_code_entry *op_code_map_find(const struct op_code_map *map,
					     struct op_range addresses);

/* The latest inlined call whose parent has this id, or NULL. */
const struct op_method *op_code_map_inlines(const struct op_code_map *map, uint64_t id);

/*
 * Follow an announcement that was made at some time in `when`, and tell `spots`. `*fault` is set to
 * the reason if it makes no sense.
 */
OP_MUST_CHECK struct op_error *op_code_map_apply(struct op_code_map **map,
						 struct op_method *announcement,
						 struct op_moment when, struct op_spots *spots,
						 const char **fault);

#endif
