/* Looking for debug files after the recording: in the user's folders, the system's, and servers. */
#ifndef OP_IMAGE_DEBUG_SEARCH_H
#define OP_IMAGE_DEBUG_SEARCH_H

#include "libop/image/image.h"
#include "libop/image/search.h"

enum op_debug_need {
	OP_NEED_SYMBOLS, /* a full symbol table */
	OP_NEED_LINES,
	OP_NEED_SHARED_PART, /* what dwz moved out of several debug files */
	OP_NEED_CODE,	     /* the image itself, stripped or not */
};

/* False for NULL. */
bool op_image_meets(const struct op_image *image, enum op_debug_need need);

struct op_debug_query {
	enum op_debug_need need;
	struct op_build_id id;
	const char *path;	      /* that the image had when it was recorded */
	const struct op_image *image; /* for its .gnu_debuglink; may be NULL */
};

/* Each returns an image that the caller closes, or NULL if none is found that is sure to match. */

/* On this machine. */
struct op_image *op_debug_search_local(struct op_search *search,
				       const struct op_debug_query *query);

/* Through debuginfod, if the search has servers. */
struct op_image *op_debug_search_remote(struct op_search *search,
					const struct op_debug_query *query);

/* Where those two look, such as "/srv/debug, /usr/lib/debug". NULL: no memory. */
const char *op_debug_search_places(const struct op_search *search, struct op_pool *pool);

/* The file that .gnu_debugaltlink names: its path, which lasts as long as `image`, and build id. */
bool op_image_shared_part(const struct op_image *image, struct op_debug_query *query);

#endif
