#include "daemon/pipeline/containers.h"

#include <fcntl.h>
#include <sys/param.h>

#include "libop/image/members.h"
#include "libop/image/scan.h"

enum {
	IMAGE_LIMIT = 100000,
	PIECE = 256 << 10,
};

struct inner {
	struct op_range offsets;
	struct op_module *module; /* from its first hit on */
};

struct op_contents {
	struct op_index_map searched; /* by the number of a piece */
	OP_VEC(struct inner) images;
	struct op_members members;
};

bool op_contents_have_images(const struct op_contents *contents)
{
	return contents && contents->images.count;
}

void op_contents_free(struct op_contents *contents)
{
	if (!contents)
		return;
	op_index_map_free(&contents->searched);
	op_vec_free(&contents->images);
	op_members_free(&contents->members);
	free(contents);
}

static struct op_error *note_image(void *context, const struct op_found_image *found)
{
	struct op_contents *contents = context;
	struct inner inner = { { found->offset,
				 found->offset + MIN(found->size, OP_LARGEST_INNER_IMAGE) } };

	return found->offset && found->size && contents->images.count < IMAGE_LIMIT
		       ? op_vec_push(&contents->images, inner)
		       : NULL;
}

/* A file that cannot be searched holds nothing. */
static struct op_error *search(struct op_contents *contents, const struct op_image_source *file,
			       struct op_range wanted)
{
	uint32_t *is_searched;

	for (uint64_t piece = wanted.start / PIECE; piece <= (wanted.end - 1) / PIECE; piece++) {
		OP_TRY(op_index_map_slot(&contents->searched, piece, false, &is_searched));
		if (!OP_EXCHANGE(*is_searched, true))
			op_error_free(op_scan_images(
				file->fd, file->path,
				(struct op_range){ piece * PIECE, (piece + 1) * PIECE }, note_image,
				contents));
	}
	return NULL;
}

/* Its file may have been let go since its last use. */
static struct op_error *open_inner(struct op_modules *modules, struct op_module *container,
				   struct inner *inner)
{
	const struct op_image_source *file = &op_image_info(op_module_file(container))->source;
	struct op_image_source source = { fcntl(file->fd, F_DUPFD_CLOEXEC, 0), inner->offsets.start,
					  0, file->path };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	const char *name;

	if (!inner->module)
		OP_TRY(op_modules_add(modules, OP_IMAGE_FILE, container->header.path, NULL,
				      &inner->module));
	struct op_image_header *header = &inner->module->header;
	inner->module->carrier = container;
	header->embedded_offset = inner->offsets.start;
	struct op_error *reason = op_image_open(source, OP_IMAGE_COPY, &image);
	if (reason)
		return op_modules_set_problem(modules, inner->module, reason);
	OP_TRY(op_members_name(&container->inner->members, image, &name));
	OP_TRY_ALLOC(header->member = op_pool_string(&modules->pool, name));
	return op_modules_set_image(modules, inner->module, OP_TAKE(image));
}

struct op_error *op_container_find(struct op_modules *modules, struct op_module *container,
				   uint64_t offset, uint64_t reach, struct op_module **out)
{
	const struct op_image *file = op_module_file(container);
	struct inner *found = NULL;

	*out = NULL;
	if (!file)
		return NULL;
	if (!container->inner)
		OP_TRY_ALLOC(container->inner = calloc(1, sizeof(*container->inner)));
	OP_TRY(search(container->inner, &op_image_info(file)->source,
		      (struct op_range){ offset - MIN(offset, reach), offset + 1 }));
	op_vec_each(each, &container->inner->images) {
		if (offset >= each->offsets.start && offset < each->offsets.end &&
		    (!found || each->offsets.start > found->offsets.start))
			found = each;
	}
	if (!found)
		return NULL;
	if (!found->module || (!found->module->image && !found->module->header.problem))
		OP_TRY(open_inner(modules, container, found));
	*out = found->module;
	return NULL;
}
