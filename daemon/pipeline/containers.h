/* The images inside a mapped file. It is searched only as far as samples lead. */
#ifndef OP_PIPELINE_CONTAINERS_H
#define OP_PIPELINE_CONTAINERS_H

#include "daemon/pipeline/modules.h"

#define OP_LARGEST_INNER_IMAGE (UINT64_C(1) << 30)

/*
 * `*inner` is the innermost image that holds `offset` in the module's file, or NULL. Its header is
 * looked for up to `reach` bytes before that.
 */
OP_MUST_CHECK struct op_error *op_container_find(struct op_modules *modules,
						 struct op_module *container, uint64_t offset,
						 uint64_t reach, struct op_module **inner);

/* Whether any image has been found in it. Both take NULL too. */
bool op_contents_have_images(const struct op_contents *contents);
void op_contents_free(struct op_contents *contents);

#endif
