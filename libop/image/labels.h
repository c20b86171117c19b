/* Names for the addresses that instructions refer to: functions, stubs and variables. */
#ifndef OP_IMAGE_LABELS_H
#define OP_IMAGE_LABELS_H

#include "libop/image/image.h"
#include "libop/image/symtab.h"

struct op_label {
	const char *symbol; /* mangled; NULL if nothing is known to be there */
	int64_t distance;   /* from its start */
};

struct op_variable {
	struct op_range addresses;
	const char *symbol;
};

/* Set `image`, which must outlive it, and zero the rest. Each table is read when first needed. */
struct op_labels {
	const struct op_image *image;
	bool has_functions, has_variables;
	struct op_buffer function_bytes;
	struct op_symtab functions;
	OP_VEC(struct op_variable) variables;
};

/* The name lasts as long as `labels`. This runs libbfd: see plt.h. Errors: OP_ENOMEM. */
OP_MUST_CHECK struct op_error *op_labels_find(struct op_labels *labels,
					      struct op_image_addr address, struct op_label *label);
void op_labels_free(struct op_labels *labels);

#endif
