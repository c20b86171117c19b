/*
 * A profile as OProfile has it: an entry for each function of each program, with a count of
 * samples in each column. Counts that are 0 take no room.
 */
#ifndef OP_PP_GRID_H
#define OP_PP_GRID_H

#include "libpp/columns.h"
#include "libpp/places.h"

/* A zeroed one asks for every function, under its mangled name. */
struct op_grid_request {
	struct op_merging merged;
	bool images;  /* an entry for each image, not each function */
	bool details; /* counts by address too */
	bool arcs;    /* callers and callees too */

	const void *context;
	/* Whether a function's own samples count. One that is left out may still be a caller. */
	bool (*takes)(const void *context, const char *mangled);
	/* The name to show, in `pool`; NULL when memory runs out. */
	const char *(*name)(const void *context, const char *mangled, struct op_pool *pool);
};

struct op_grid_count {
	uint32_t column;
	uint64_t samples;
};

/* By rising column. */
struct op_grid_counts {
	const struct op_grid_count *at;
	size_t count;
};

/* The counts of the columns from `first` up to, and without, `end`. */
struct op_grid_counts op_grid_counts_within(struct op_grid_counts counts, uint32_t first,
					    uint32_t end);
uint64_t op_grid_counts_in(struct op_grid_counts counts, uint32_t column);

/* An image or a program. Within a grid, equal paths are one pointer. */
struct op_grid_file {
	const char *name;     /* without folders; an embedded image's own, if it has one */
	const char *path;     /* as it was recorded */
	const char *found_at; /* where it was read */
};

/* Some of an entry's counts: those at one address, or of one arc. */
struct op_grid_part {
	struct op_grid_counts counts;
	struct op_image_addr address;
	struct op_place place;		   /* the innermost source line there */
	const struct op_grid_entry *other; /* the arc's far end; NULL for the entry's own samples */
};

struct op_grid_parts {
	struct op_grid_part *at;
	size_t count;
};

struct op_grid_entry {
	struct op_grid_file program, image;
	const char *name;
	bool is_taken;
	/* The function's first instruction. For code with no symbol, only `start.image` is set. */
	struct op_frame start;
	struct op_image_addr address;
	uint64_t size;
	struct op_place place;

	struct op_grid_counts counts;
	struct op_grid_parts details; /* by rising address */
	struct op_grid_parts callers; /* the lightest first */
	struct op_grid_parts callees; /* the heaviest first; its own samples are among them */
};

struct op_grid {
	struct op_columns columns;
	OP_VEC(struct op_grid_entry) entries;
	bool mixes_programs; /* in some column */
	bool has_arcs;

	OP_VEC(struct op_grid_count) counts;
	OP_VEC(struct op_grid_part) parts;
};

void op_grid_free(struct op_grid *grid);

static inline bool op_grid_entry_is_in_program(const struct op_grid_entry *entry)
{
	return entry->image.path == entry->program.path;
}

#endif
