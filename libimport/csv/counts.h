/* Samples by image and address, with no times or stacks, on their way into a session. */
#ifndef OP_IMPORT_CSV_COUNTS_H
#define OP_IMPORT_CSV_COUNTS_H

#include "libop/base/explainer.h"
#include "libop/session/writer.h"

OP_MAP(op_address_counts, uint64_t, uint64_t);

struct op_counted_image {
	const char *path; /* absolute and interned */
	uint64_t embedded_offset;
	struct op_address_counts samples;
};

struct op_counted_key {
	uint64_t path, embedded_offset;
};
OP_MAP(op_counted_map, struct op_counted_key, uint32_t);

/* Set `warnings`, which hears of each image whose samples cannot be named, and zero the rest. */
struct op_counts {
	struct op_explainer warnings;
	struct op_pool text;
	OP_VEC(struct op_counted_image) images;
	struct op_counted_map ids;
	const char *inputs; /* their names, for the session */
	uint64_t samples;
};

void op_counts_free(struct op_counts *counts);

/* Note a file that counts are taken from. */
OP_MUST_CHECK struct op_error *op_counts_add_input(struct op_counts *counts, const char *path);

/* `path` is absolute, and interned in `counts->text`. Errors: OP_EUNSUPPORTED past 2^53 samples. */
OP_MUST_CHECK struct op_error *op_counts_add(struct op_counts *counts, const char *path,
					     uint64_t embedded_offset, struct op_image_addr address,
					     uint64_t samples);

/* Name the addresses, opening each image once, and write them as one more run. */
OP_MUST_CHECK struct op_error *op_counts_store(struct op_counts *counts, struct op_writer *writer);

#endif
