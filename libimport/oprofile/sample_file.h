/* OProfile's sample files, of releases 0.9 to 1.5, in any byte order and word size. */
#ifndef OP_IMPORT_OPROFILE_SAMPLE_FILE_H
#define OP_IMPORT_OPROFILE_SAMPLE_FILE_H

#include "libop/base/buffer.h"
#include "libop/base/cursor.h"

struct op_odb_header {
	uint32_t version, cpu_type;
	uint32_t event_code, unit_mask, count;
	double cpu_mhz;
	uint64_t mtime; /* of the sampled file or the caller, in seconds; 0 if it is not known */
	bool is_kernel, callee_is_kernel, is_spu;
	uint64_t embedded_offset; /* 0 unless `is_spu` */
	uint64_t anonymous_start, callee_anonymous_start;
};

struct op_odb {
	struct op_odb_header header;
	size_t header_size;
	bool is_native; /* laid out as this machine would */
	struct op_cursor nodes;
};

/* A key may come several times. In a file of arcs, the caller is its high half. */
struct op_odb_node {
	uint64_t key;
	uint32_t samples;
};

/* Whether `path` is a regular file that starts as one. */
bool op_odb_is_at(const char *path);

/* `odb` borrows `bytes` and `name`. Errors name the file: OP_ECORRUPT, OP_EUNSUPPORTED. */
OP_MUST_CHECK struct op_error *op_odb_parse(const void *bytes, size_t size, const char *name,
					    struct op_odb *odb);

/* The same for the file at `path`, whose bytes replace those in `storage`. */
OP_MUST_CHECK struct op_error *op_odb_read(const char *path, struct op_buffer *storage,
					   struct op_odb *odb);

/* False at the end. */
bool op_odb_next(struct op_odb *odb, struct op_odb_node *node);

/* Append the file to `out` as this machine lays out that version. */
OP_MUST_CHECK struct op_error *op_odb_write_native(struct op_odb odb, struct op_buffer *out);

#endif
