/* The text of a stack, with a word for each frame. Neighbours in a tree share most of it. */
#ifndef OP_FORMAT_STACK_LINE_H
#define OP_FORMAT_STACK_LINE_H

#include "libop/base/buffer.h"
#include "libop/base/pool.h"
#include "libop/base/vec.h"

/* It starts zeroed. */
struct op_stack_line {
	OP_VEC(struct op_bytes) words; /* by frame */
	struct op_buffer text;
};

/* That of the next frame, with its separator. It is borrowed; NULL is taken for lack of memory. */
static inline OP_MUST_CHECK struct op_error *op_stack_line_add_word(struct op_stack_line *line,
								    const char *word)
{
	OP_TRY_ALLOC(word);
	return op_vec_push(&line->words, (struct op_bytes){ word, strlen(word) });
}

static inline OP_MUST_CHECK struct op_error *op_stack_line_push(struct op_stack_line *line,
								uint32_t frame)
{
	op_buffer_bytes(&line->text, line->words.at[frame].at, line->words.at[frame].size);
	return op_buffer_check(&line->text);
}

static inline void op_stack_line_pop(struct op_stack_line *line, uint32_t frame)
{
	line->text.size -= line->words.at[frame].size;
}

static inline void op_stack_line_free(struct op_stack_line *line)
{
	op_vec_free(&line->words);
	op_buffer_free(&line->text);
}

#endif
