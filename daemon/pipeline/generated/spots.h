/*
 * The addresses in a process's generated code that stacks have passed through.
 *
 * A spot in an announced method has that method's site. Any other spot *waits*: it has a site of
 * its own with no name, which is bound to a method if an announcement later shows what ran there.
 */
#ifndef OP_GENERATED_SPOTS_H
#define OP_GENERATED_SPOTS_H

#include "daemon/pipeline/generated/method.h"
#include "daemon/pipeline/record.h"
#include "libop/journal/listing.h"

enum {
	OP_INLINE_DEPTH_LIMIT = 64
};

/* When something happened. The two differ for a source with no times. */
struct op_moment {
	uint64_t earliest, latest;
};

/* The code around an address. */
struct op_fingerprint {
	struct op_range addresses;
	uint64_t read_at;
	uint8_t bytes[96];
};

struct op_spot {
	struct op_spot *next; /* nearby; the newest first */
	uint64_t address;
	struct op_site *site;
	uint64_t first_hit, last_hit;
	bool waits;
	bool is_closed; /* later hits need a new spot */

	/* Of one that waits: */
	bool follows_method;		    /* another had been unloaded from there */
	struct op_fingerprint *fingerprint; /* of its first hit; it is owned, and may be NULL */
	struct op_method *method;	    /* what it is bound to; a reference, or NULL */
	uint64_t bound_at;

	bool has_changed, is_removed;
};

OP_MAP(op_spot_map, uint64_t, struct op_spot *);

/* Set `host` and `pid`, and zero the rest. */
struct op_spots {
	const struct op_host *host;
	uint32_t pid;
	struct op_spot_map by_granule;
	/* Those whose `method` the session has to be told. One that does not wait has lost its
	 * name. */
	OP_VEC(struct op_spot *) changed;
};

void op_spots_free(struct op_spots *spots);

/* The newest at `address`, unless it is closed. */
struct op_spot *op_spots_find(const struct op_spots *spots, struct op_runtime_addr address);

/* Add a copy of `spot`, and take its fingerprint. With a `method`, it takes a reference and has
 * changed. */
OP_MUST_CHECK struct op_error *op_spots_add(struct op_spots *spots, struct op_spot spot);

/* Call this once the changed spots have been stored. */
void op_spots_forget_changes(struct op_spots *spots);

/* What announcements do: a method leaves its addresses, takes them, or stays but has changed. */
OP_MUST_CHECK struct op_error *op_spots_vacate(struct op_spots *spots, struct op_range addresses,
					       struct op_moment when);
OP_MUST_CHECK struct op_error *op_spots_fill(struct op_spots *spots, struct op_method *method,
					     struct op_moment when, bool *had_other_code);
OP_MUST_CHECK struct op_error *op_spots_renew(struct op_spots *spots, struct op_range addresses);

#endif
