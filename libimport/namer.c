#include "libimport/namer.h"

#include "libop/base/file.h"
#include "libop/image/elf_symbols.h"
#include "libop/image/layout.h"

struct op_error *op_import_namer_init(struct op_import_namer *namer, struct op_session *session,
				      enum op_image_kind kind, const char *path)
{
	struct op_image_header header = { kind, path, .member = "", .problem = "", .found_at = "" };

	namer->session = session;
	namer->image = (uint32_t)session->images.count;
	return op_vec_push(&session->images, (struct op_sample_file){ header });
}

void op_import_namer_free(struct op_import_namer *namer)
{
	op_buffer_free(&namer->table_bytes);
	free(namer->is_stored);
}

struct op_error *op_import_open_elf(const char *path, uint64_t embedded_offset,
				    struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_image_source source = { -1, embedded_offset, 0, path };
	uint64_t size;

	OP_TRY(op_file_open_regular(path, &source.fd));
	OP_TRY(op_image_open(source, OP_IMAGE_MAP, &image));
	const struct op_image_info *info = op_image_info(image);
	const char *problem = op_elf_measure(op_bytes_in_file(&info->source.fd, embedded_offset),
					     info->source.size, &size);
	if (problem)
		return op_error_new(OP_ECORRUPT, "%s %s", path, problem);
	*out = OP_TAKE(image);
	return NULL;
}

struct op_error *op_import_namer_use_table(struct op_import_namer *namer)
{
	struct op_symtab table;

	OP_TRY(op_symtab_view(namer->table_bytes.bytes, namer->table_bytes.size, &table));
	OP_TRY_ALLOC(namer->is_stored = calloc(table.count + 1, sizeof(*namer->is_stored)));
	namer->table = table;
	return NULL;
}

struct op_error *op_import_namer_read_elf(struct op_import_namer *namer,
					  const struct op_image *image)
{
	const struct op_image_info *info = op_image_info(image);
	struct op_sample_file *file = op_import_namer_file(namer);

	OP_TRY(op_elf_symbols_read(image, &namer->table_bytes));
	file->header.embedded_offset = info->source.embedded_offset;
	file->header.size = info->source.size;
	file->header.identity = info->identity;
	file->header.machine = info->machine;
	op_vec_each(segment, &info->segments)
		OP_TRY(op_vec_push(&file->segments, *segment));
	return op_import_namer_use_table(namer);
}

struct op_error *op_import_namer_give_up(struct op_import_namer *namer, struct op_error *reason)
{
	if (!reason || reason->code == OP_ENOMEM)
		return reason;
	const char *problem =
		op_pool_printf(op_session_text(namer->session), "%s%s%s", reason->message,
			       reason->remedy ? "; " : "", reason->remedy ?: "");
	op_error_free(reason);
	OP_TRY_ALLOC(op_import_namer_file(namer)->header.problem = problem);
	return NULL;
}

struct op_error *op_import_namer_hit(struct op_import_namer *namer, struct op_file_offset offset)
{
	const struct op_symtab_piece *piece = op_symtab_find(&namer->table, offset);

	if (!piece || OP_EXCHANGE(namer->is_stored[piece - namer->table.at], true))
		return NULL;
	const char *name = op_symtab_name(&namer->table, piece);
	OP_TRY_ALLOC(name = op_pool_copy(op_session_text(namer->session), name, strlen(name)));
	return op_vec_push(&op_import_namer_file(namer)->symbols,
			   (struct op_symbol){ piece->offsets, piece->into_function, name });
}
