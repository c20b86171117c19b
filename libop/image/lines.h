/* Source lines and inlined calls, from DWARF. */
#ifndef OP_IMAGE_LINES_H
#define OP_IMAGE_LINES_H

#include "libop/base/parse.h"
#include "libop/image/image.h"

struct op_source_frame {
	const char *function; /* mangled where DWARF has that form; NULL in the outermost frame */
	const char *file;     /* NULL if unknown */
	const char *folder;   /* what a relative `file` is relative to, or NULL */
	uint32_t line;	      /* 0 if unknown */
};
typedef OP_VEC(struct op_source_frame) op_source_frame_vec;

struct Dwarf;
struct op_lines;

struct op_debug_files {
	struct op_image *main;	 /* the image itself, or its debug file */
	struct op_image *shared; /* what dwz moved out of that, or NULL */
};
void op_debug_files_close(struct op_debug_files *files);

/* It takes what `files` holds. See op_session_open_lines() for finding them. */
OP_MUST_CHECK struct op_error *op_lines_open(struct op_debug_files *files, struct op_lines **lines);

/* The same from debug information that is open already. It borrows `dwarf`. */
OP_MUST_CHECK struct op_error *op_lines_open_dwarf(struct Dwarf *dwarf, struct op_lines **lines);
void op_lines_close(struct op_lines *lines);
OP_DEFINE_AUTO(struct op_lines *, op_lines_close);

/*
 * Replace `frames` with the function at `address` and the calls inlined there, outermost first.
 * Each has the line that it had reached. There is always at least one. The strings live as long
 * as `lines`. Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_lines_find(struct op_lines *lines, struct op_image_addr address,
					     op_source_frame_vec *frames);

/* The same by offset. `lines` may be NULL. Overlays share addresses, so they have no lines. */
OP_MUST_CHECK struct op_error *op_lines_find_offset(struct op_lines *lines,
						    const op_segment_vec *segments,
						    struct op_file_offset offset,
						    op_source_frame_vec *frames);

/* Append the addresses within `addresses` at which the line may change, in order. */
OP_MUST_CHECK struct op_error *op_lines_changes(struct op_lines *lines, struct op_range addresses,
						op_range_vec *changes);

#endif
