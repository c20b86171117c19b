/*
 * More files may be mapped than we may hold open. Those that have gone longest without a hit are
 * then parked: closed, to be found and identified again at their next hit.
 */
#ifndef OP_PIPELINE_PARKING_H
#define OP_PIPELINE_PARKING_H

#include "daemon/pipeline/modules.h"

bool op_modules_are_crowded(const struct op_modules *modules);

/* Call it between records, and only while the symbol helper has no job. */
OP_MUST_CHECK struct op_error *op_modules_park(struct op_modules *modules);

/* A module whose file is no longer to be had gets a `problem`, which is no error. */
OP_MUST_CHECK struct op_error *op_modules_unpark(struct op_modules *modules,
						 const struct op_mapping *mapping, uint32_t tid,
						 uint64_t time);

/* Thread `tid` has a frame in `mapping`. */
static inline OP_MUST_CHECK struct op_error *op_modules_hit(struct op_modules *modules,
							    const struct op_mapping *mapping,
							    uint32_t tid, uint64_t time)
{
	mapping->module->used_at = time;
	return mapping->module->is_parked ? op_modules_unpark(modules, mapping, tid, time) : NULL;
}

#endif
