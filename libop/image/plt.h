/* The stubs through which an image calls other images. */
#ifndef OP_IMAGE_PLT_H
#define OP_IMAGE_PLT_H

#include "libop/base/pool.h"
#include "libop/image/image.h"

/* An IFUNC symbol marks the code that chooses an implementation, so its name says so. */
#define OP_RESOLVER_SUFFIX "@ifunc"

struct op_plt_stub {
	struct op_range addresses;
	const char *name; /* such as "puts@plt" */
};
typedef OP_VEC(struct op_plt_stub) op_plt_stub_vec;

/*
 * Append the stubs that the image's relocations name; the names go in `pool`. This runs libbfd,
 * which is not thread-safe and may abort on a malformed file. Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_plt_read(const struct op_image *image, struct op_pool *pool,
					   op_plt_stub_vec *stubs);

/* Whether `address` is in a PLT section. */
bool op_plt_holds(const struct op_image *image, struct op_image_addr address);

#endif
