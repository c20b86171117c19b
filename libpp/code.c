#include "libpp/code.h"

#include "libop/base/file.h"

struct op_error *op_code_open(const struct op_session *session, uint32_t id, struct op_image **out)
{
	const struct op_image_header *header = &session->images.at[id].header;
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_image_file file = op_session_image_file(session, id, &text);
	struct op_image_source source = { -1, file.embedded_offset, 0, file.path };

	OP_TRY_ALLOC(file.path);
	if (header->kind != OP_IMAGE_FILE && header->kind != OP_IMAGE_GENERATED &&
	    !*header->found_at)
		return op_error_new(OP_EUNSUPPORTED, "no file holds the code of %s", header->path);
	OP_TRY(op_file_open_regular(file.path, &source.fd));
	OP_TRY(op_image_open(source, OP_IMAGE_COPY, &image));
	if (!file.is_copy && !op_identity_equal(&header->identity, &op_image_info(image)->identity))
		return op_error_new(OP_EREFUSED, "%s has changed since it was recorded", file.path);
	*out = OP_TAKE(image);
	return NULL;
}
