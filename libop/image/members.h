/* The names of the images inside a file. */
#ifndef OP_IMAGE_MEMBERS_H
#define OP_IMAGE_MEMBERS_H

#include "libop/base/pool.h"
#include "libop/image/image.h"

/* A zeroed one is ready, for the images of one container. */
struct op_members {
	bool is_read;
	struct op_index_map by_offset;
	OP_VEC(const char *) names;
	struct op_pool text;
};

void op_members_free(struct op_members *members);

/*
 * What `image` is called: by its SPU note; as a member of a zip, ar or tar archive; by the symbol
 * that points to it; or by its soname. Else "". The name lasts as long as `members`.
 */
OP_MUST_CHECK struct op_error *op_members_name(struct op_members *members,
					       const struct op_image *image, const char **name);

#endif
