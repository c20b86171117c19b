/* An image's call frame information, reduced to rules. */
#ifndef OP_IMAGE_CFI_H
#define OP_IMAGE_CFI_H

#include "libop/base/pool.h"
#include "libop/image/image.h"
#include "libop/image/rule.h"

struct op_cfi;

/* Reads .eh_frame, if there is one. `image` must outlive the result. */
OP_MUST_CHECK struct op_error *op_cfi_open(const struct op_image *image, struct op_cfi **cfi);
void op_cfi_close(struct op_cfi *cfi);

/*
 * The rule at `address` for the registers below `register_count`, interned in `pool`; NULL if
 * there is none that can be used. The first address that .eh_frame does not cover makes it look
 * for a .debug_frame, in the image or its debug file. Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_cfi_rule(struct op_cfi *cfi, struct op_image_addr address,
					   unsigned register_count, struct op_pool *pool,
					   const struct op_rule **rule);

/* The same from a little-endian .eh_frame section alone, which is at the address 0. */
OP_MUST_CHECK struct op_error *op_cfi_rule_in(struct op_bytes eh_frame, uint16_t machine,
					      struct op_image_addr address, unsigned register_count,
					      struct op_pool *pool, const struct op_rule **rule);

/* Whether any unwind entry covers `address`. */
bool op_cfi_covers(struct op_cfi *cfi, struct op_image_addr address);

/* Whether the image has no call frame information at all. */
bool op_cfi_is_empty(struct op_cfi *cfi);

#endif
