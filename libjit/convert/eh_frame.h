/* The unwind entries that a runtime gives with a method. */
#ifndef OP_CONVERT_EH_FRAME_H
#define OP_CONVERT_EH_FRAME_H

#include "libop/base/address.h"
#include "libop/base/buffer.h"
#include "libop/base/pool.h"
#include "libop/image/rule.h"
#include "libop/journal/event.h"

/* How many functions `section` has an entry for. */
size_t op_eh_frame_count(struct op_bytes section);

/*
 * Append them to a section that is loaded at `section`, for code that is at `start`. Nothing is
 * appended unless they are whole and use the usual relative addresses. Check `out` afterwards.
 */
void op_eh_frame_append(const struct op_code_event *method, struct op_image_addr start,
			struct op_image_addr section, struct op_buffer *out);

/* The rule that they give at `offset`, as op_cfi_rule() does. */
OP_MUST_CHECK struct op_error *op_eh_frame_rule(const struct op_code_event *method, uint32_t offset,
						uint16_t machine, unsigned register_count,
						struct op_pool *pool, const struct op_rule **rule);

#endif
