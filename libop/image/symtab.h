/* A flat table from offsets in an image to functions. It is built as one run of bytes. */
#ifndef OP_IMAGE_SYMTAB_H
#define OP_IMAGE_SYMTAB_H

#include "libop/base/address.h"
#include "libop/base/buffer.h"
#include "libop/base/parse.h"

/* Of several names for one address, the lowest rank wins among those that look equally public. */
enum op_symbol_rank {
	OP_RANK_GLOBAL,
	OP_RANK_WEAK,
	OP_RANK_LOCAL,
	OP_RANK_LABEL,
	OP_RANK_RESOLVER,
};

struct op_symbol_candidate {
	struct op_range offsets; /* without a size, `end` is the furthest that it may reach */
	const char *name;	 /* borrowed until the table is built */
	enum op_symbol_rank rank;
	bool sized;
};

struct op_symtab_builder {
	OP_VEC(struct op_symbol_candidate) candidates;
	op_range_vec unwind_entries; /* offsets */
	bool lacks_local_names;
};

/* Append the table to `out`. Errors: OP_ENOMEM. */
OP_MUST_CHECK struct op_error *op_symtab_build(struct op_symtab_builder *builder,
					       struct op_buffer *out);
void op_symtab_builder_free(struct op_symtab_builder *builder);

/* A stretch of one function. Pieces never overlap; a function that holds another has two. */
struct op_symtab_piece {
	struct op_range offsets;
	uint32_t into_function; /* how far the piece starts past the function's start */
	uint32_t name;		/* in `names`; "" for code known only by its unwind entry */
};

struct op_symtab {
	const struct op_symtab_piece *at;
	size_t count;
	const char *names;
	size_t names_size;
};

/* View built bytes, aligned to 8, in place. Errors: OP_ECORRUPT. */
OP_MUST_CHECK struct op_error *op_symtab_view(const void *bytes, size_t size,
					      struct op_symtab *table);

/* NULL if nothing covers `offset`. */
const struct op_symtab_piece *op_symtab_find(const struct op_symtab *table,
					     struct op_file_offset offset);
const char *op_symtab_name(const struct op_symtab *table, const struct op_symtab_piece *piece);

#endif
