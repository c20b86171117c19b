/* What a feature says when configure has left out the library that it needs. */
#ifndef OP_BASE_OPTIONAL_H
#define OP_BASE_OPTIONAL_H

#include "libop/base/error.h"

/* `packages` are Debian's. */
static inline struct op_error *op_error_built_without(const char *job, const char *library,
						      const char *packages)
{
	return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
					    "cannot %s: this opsis was built without %s", job,
					    library),
			       "install %s, and build it again", packages);
}

#endif
