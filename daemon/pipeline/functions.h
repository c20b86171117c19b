/* How two sites are related, as far as their module's unwind entries mark out its functions. */
#ifndef OP_PIPELINE_FUNCTIONS_H
#define OP_PIPELINE_FUNCTIONS_H

#include "daemon/pipeline/site.h"

/* Each answers false where it cannot tell. */

OP_MUST_CHECK struct op_error *op_sites_share_function(const struct op_site *a,
						       const struct op_site *b, bool *same);

/* Whether the call at `caller` goes to another function, which has no jump to `callee`'s. */
OP_MUST_CHECK struct op_error *op_site_calls_elsewhere(struct op_site *caller,
						       const struct op_site *callee,
						       const struct op_arch *arch, bool *elsewhere);

/*
 * Give a site in a file its readings, if its function has a symbol that has been read by now. V8's
 * built-ins have no unwind tables, and many have no frame.
 */
OP_MUST_CHECK struct op_error *
op_site_read_function(struct op_site *site, const struct op_arch *arch, struct op_pool *pool);

/*
 * A rule with a slot under the stack pointer does not say whether that was popped, or is in the red
 * zone, which samples lack. If the code shows the latter, the site's rule gives up that register.
 */
OP_MUST_CHECK struct op_error *
op_site_mind_red_zone(struct op_site *site, const struct op_arch *arch, struct op_pool *pool);

/* Equal for two sites that reports show as one function. */
OP_MUST_CHECK struct op_error *op_site_function_key(const struct op_site *site, uintptr_t *key);

/* Whether its function is known never to set the frame pointer. `site->code` must have been read.
 */
OP_MUST_CHECK struct op_error *op_site_lacks_frame_pointer(const struct op_site *site,
							   const struct op_arch *arch,
							   struct op_pool *pool, bool *lacks);

/* What the code of a site in a file does from there on. `site->code` must have been read. */
OP_MUST_CHECK struct op_error *op_site_read_epilogue(struct op_site *site, bool interrupted,
						     const struct op_arch *arch,
						     struct op_pool *pool,
						     struct op_epilogue *epilogue);

#endif
