/* The files that annotation reads: images, their lines, and sources. Each is opened once. */
#ifndef OP_PP_ANNOTATOR_H
#define OP_PP_ANNOTATOR_H

#include "libop/image/disassembler.h"
#include "libop/image/labels.h"
#include "libop/session/lookup.h"
#include "libpp/places.h"

struct op_image_code {
	struct op_image *image;		      /* NULL unless it is the very one that ran */
	struct op_disassembler *disassembler; /* NULL if there is a `code_problem` */
	struct op_labels labels;
	struct op_lines *lines; /* NULL if there is a `lines_problem` */
	const char *code_problem, *lines_problem;
};

struct op_source_file {
	const char *path;	   /* as the debug information has it */
	const char *folder, *name; /* the parts of that */
	uint32_t image;		   /* the first that named it */

	/* Once it has been read: */
	struct op_source_text text;
	OP_VEC(const char *) lines; /* raw bytes, without their ends */
	const char *problem;	    /* why there are none */
	bool is_newer;		    /* than the image, so its lines may have moved */
};

/* Set the first two, and zero the rest. It borrows them. */
struct op_annotator {
	const struct op_session *session;
	const char *disassembler_options;

	OP_VEC(struct op_image_code) images;
	OP_VEC(struct op_source_file *) files;
	struct op_place_map file_by_parts, file_by_path;
	op_source_frame_vec frames;
	struct op_pool pool;
};

void op_annotator_free(struct op_annotator *annotator);

/* A file that is missing is a "problem" in the result. The only error of these is OP_ENOMEM. */

OP_MUST_CHECK struct op_error *op_annotator_open_code(struct op_annotator *annotator,
						      uint32_t image, struct op_image_code **code);
OP_MUST_CHECK struct op_error *op_annotator_open_lines(struct op_annotator *annotator,
						       uint32_t image, struct op_image_code **code);

/* Set `annotator->frames` as op_lines_find() does. Without lines, there is one empty frame. */
OP_MUST_CHECK struct op_error *op_annotator_find_frames(struct op_annotator *annotator,
							struct op_frame frame);

/* The file of `frame`, not yet read, or NULL. It lasts as long as the annotator. */
OP_MUST_CHECK struct op_error *op_annotator_find_file(struct op_annotator *annotator,
						      uint32_t image,
						      const struct op_source_frame *frame,
						      struct op_source_file **file);

/* Read it, unless that has been tried: from `path`, or if NULL from where the session finds it. */
OP_MUST_CHECK struct op_error *op_annotator_read_file(struct op_annotator *annotator,
						      struct op_source_file *file,
						      const char *path);

/* NULL if the file has no such line. */
static inline const char *op_source_file_line(const struct op_source_file *file, uint32_t number)
{
	return number && number <= file->lines.count ? file->lines.at[number - 1] : NULL;
}

#endif
