/* Adds an image to a session in memory, with the symbols that its samples hit. */
#ifndef OP_IMPORT_NAMER_H
#define OP_IMPORT_NAMER_H

#include "libop/image/image.h"
#include "libop/image/symtab.h"
#include "libop/session/reader.h"

/* Past every image, so that no symbol holds it. */
#define OP_NOWHERE ((struct op_file_offset){ UINT64_C(1) << 62 })

/* It starts zeroed. Free it even after a failure. */
struct op_import_namer {
	struct op_session *session;
	uint32_t image;
	struct op_buffer table_bytes;
	struct op_symtab table;
	bool *is_stored; /* by piece of `table` */
};

/* `path` must last as long as the session. The image has no names yet. */
OP_MUST_CHECK struct op_error *op_import_namer_init(struct op_import_namer *namer,
						    struct op_session *session,
						    enum op_image_kind kind, const char *path);
void op_import_namer_free(struct op_import_namer *namer);

static inline struct op_sample_file *op_import_namer_file(const struct op_import_namer *namer)
{
	return &namer->session->images.at[namer->image];
}

/* Open an ELF image that is whole. */
OP_MUST_CHECK struct op_error *op_import_open_elf(const char *path, uint64_t embedded_offset,
						  struct op_image **image);

/* Take the names, the identity and the segments of `image`. */
OP_MUST_CHECK struct op_error *op_import_namer_read_elf(struct op_import_namer *namer,
							const struct op_image *image);

/* Take the names from a table that the caller has put in `table_bytes`. */
OP_MUST_CHECK struct op_error *op_import_namer_use_table(struct op_import_namer *namer);

/* Note why the image has no names. It takes `reason`, and hands back only OP_ENOMEM. */
OP_MUST_CHECK struct op_error *op_import_namer_give_up(struct op_import_namer *namer,
						       struct op_error *reason);

/* Store the symbol at `offset`, if there is one. */
OP_MUST_CHECK struct op_error *op_import_namer_hit(struct op_import_namer *namer,
						   struct op_file_offset offset);

#endif
