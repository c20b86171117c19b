/* The names in an ELF image. */
#ifndef OP_IMAGE_ELF_SYMBOLS_H
#define OP_IMAGE_ELF_SYMBOLS_H

#include "libop/base/buffer.h"
#include "libop/image/image.h"
#include "libop/image/symtab.h"

/*
 * Append the image's table (see symtab.h) to `out`, from .symtab, .dynsym, its debug file, its
 * MiniDebugInfo, its PLT and its unwind entries. A damaged source costs only its own names.
 * This runs libbfd: see plt.h. Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_elf_symbols_read(const struct op_image *image,
						   struct op_buffer *out);

/* The same with a given debug file, or none. */
OP_MUST_CHECK struct op_error *op_elf_symbols_read_with(const struct op_image *image,
							const struct op_image *debug,
							struct op_buffer *out);

/*
 * Append a table of the names in `debug`, a debug file or unstripped copy of an image with these
 * segments, and of those in `known`, which is emptied. This needs neither the image nor libbfd.
 */
OP_MUST_CHECK struct op_error *op_elf_symbols_merge(const struct op_image *debug,
						    const op_segment_vec *segments,
						    struct op_symtab_builder *known,
						    struct op_buffer *out);

#endif
