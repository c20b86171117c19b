/* Source lines and instructions as escaped text. Each result is in `pool`, or NULL: no memory. */
#ifndef OP_ANNOTATE_CODE_TEXT_H
#define OP_ANNOTATE_CODE_TEXT_H

#include "libpp/annotation.h"

/* With `tab_width` 0, tabs stay. */
const char *op_source_line_text(struct op_pool *pool, const char *raw, size_t tab_width);

/* As objdump has it, with `symbol` for that of its label. An undecoded one is "". */
const char *op_instruction_text(struct op_pool *pool, const struct op_instruction *instruction,
				const char *symbol);

#endif
