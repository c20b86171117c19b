/* What the unwinder needs to know of a place in a generated method. */
#ifndef OP_GENERATED_FRAMES_H
#define OP_GENERATED_FRAMES_H

#include "daemon/pipeline/generated/method.h"
#include "daemon/pipeline/site.h"

/*
 * Fill in the rule, call and code of `site`, which lies `offset` into the placed `method`.
 * `host_rule` is that of the function whose frame the method runs in, or NULL if it is called.
 */
OP_MUST_CHECK struct op_error *op_frames_describe(struct op_site *site,
						  const struct op_method *method, uint32_t offset,
						  const struct op_rule *host_rule,
						  const struct op_arch *arch, struct op_pool *pool);

/* The same for code whose start is not known. `ahead` is the bytes from the site on, padded with
 * zeros. */
OP_MUST_CHECK struct op_error *op_frames_describe_unannounced(struct op_site *site,
							      struct op_bytes ahead,
							      const struct op_arch *arch,
							      struct op_pool *pool);

/* The rule for the body of the exported function `name`, in any of the mapped images; or NULL. */
OP_MUST_CHECK struct op_error *op_frames_host_rule(struct op_modules *modules,
						   const struct op_space *space, const char *name,
						   const struct op_arch *arch,
						   const struct op_rule **rule);

#endif
