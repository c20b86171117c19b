/* One function's source lines and instructions, with their costs. */
#ifndef OP_PP_ANNOTATION_H
#define OP_PP_ANNOTATION_H

#include "libpp/annotator.h"
#include "libpp/hot_functions.h"

enum op_annotation_parts {
	OP_WITH_LINES = 1,
	OP_WITH_INSTRUCTIONS = 2,
	OP_WITH_COLD_LINES = 4, /* OP_WITH_LINES then gives those with no samples too */
};

/* A line that has code in the function: its own, or of a call that was inlined. */
struct op_code_line {
	const char *inlined;	     /* mangled and interned; NULL in the function's own */
	struct op_source_file *file; /* NULL if unknown */
	uint32_t number;	     /* 0 if unknown */
	struct op_cost *self;
	struct op_cost *total; /* with the calls inlined there */
};

/* Where the code cannot be decoded, there is one with no text for each address that was hit. */
struct op_instruction {
	struct op_image_addr address;
	struct op_cost *costs;
	const char *text;	/* or NULL */
	uint32_t target_column; /* where in `text` the target belongs, or OP_NONE */
	struct op_image_addr target;
	struct op_label label; /* of the target */
	bool target_is_inside; /* this body */
	bool is_target;	       /* of an instruction of this body */
	/* Indexes in the annotation's lines, or OP_NONE: the innermost, and the function's own. */
	uint32_t line, own_line;
};

/* A run of the function's code. A method that was compiled several times has several. */
struct op_body {
	uint32_t image;
	struct op_range addresses; /* empty if no symbol gives its bounds */
	struct op_cost *costs;
	OP_VEC(struct op_instruction) instructions;
	const char *code_problem, *lines_problem; /* why a part that was asked for is missing */
};

struct op_annotation {
	const struct op_hot_function *function;
	OP_VEC(struct op_body) bodies;
	OP_VEC(struct op_code_line) lines; /* as first met */
	uint32_t first_line;		   /* of its first instruction, or OP_NONE */
	struct op_pool pool;
};

/*
 * `function` has been arranged, and has `columns` costs. `parts` is a set of op_annotation_parts.
 * `annotation` starts zeroed, and borrows from the first two. Free it even after a failure.
 * Source files are not read: see op_annotator_read_file(). Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_annotate(struct op_annotator *annotator,
					   const struct op_hot_function *function, size_t columns,
					   unsigned parts, struct op_annotation *annotation);
void op_annotation_free(struct op_annotation *annotation);

/* The known line with the most weight of its own in the first column, or NULL. */
const struct op_code_line *op_annotation_hottest_line(const struct op_annotation *annotation);

#endif
