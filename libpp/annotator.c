#include "libpp/annotator.h"

#include <sys/param.h>

#include "libop/base/clock.h"

void op_annotator_free(struct op_annotator *annotator)
{
	op_vec_each(code, &annotator->images) {
		op_labels_free(&code->labels);
		op_disassembler_close(code->disassembler);
		op_lines_close(code->lines);
		op_image_close(code->image);
	}
	op_vec_each(file, &annotator->files) {
		op_source_text_free(&(*file)->text);
		op_vec_free(&(*file)->lines);
	}
	op_vec_free(&annotator->images);
	op_vec_free(&annotator->files);
	op_vec_free(&annotator->frames);
	op_place_map_free(&annotator->file_by_parts);
	op_place_map_free(&annotator->file_by_path);
	op_pool_free(&annotator->pool);
}

/* Takes `error`, which may be NULL. */
static struct op_error *keep_problem(struct op_annotator *annotator, struct op_error *error,
				     const char **problem)
{
	if (!error || error->code == OP_ENOMEM)
		return error;
	*problem = op_pool_printf(&annotator->pool, "%s%s%s", error->message,
				  error->remedy ? "; " : "", error->remedy ?: "");
	op_error_free(error);
	return *problem ? NULL : op_error_nomem();
}

static struct op_error *code_of(struct op_annotator *annotator, uint32_t image,
				struct op_image_code **code)
{
	OP_TRY(op_vec_extend(&annotator->images, annotator->session->images.count));
	*code = &annotator->images.at[image];
	return NULL;
}

static struct op_error *open_code(struct op_annotator *annotator, uint32_t image,
				  struct op_image_code *code)
{
	OP_TRY(op_session_open_image(annotator->session, image, &code->image));
	code->labels.image = code->image;
	return op_disassembler_open(op_image_info(code->image), annotator->disassembler_options,
				    &code->disassembler);
}

struct op_error *op_annotator_open_code(struct op_annotator *annotator, uint32_t image,
					struct op_image_code **code)
{
	OP_TRY(code_of(annotator, image, code));
	if ((*code)->disassembler || (*code)->code_problem)
		return NULL;
	return keep_problem(annotator, open_code(annotator, image, *code), &(*code)->code_problem);
}

static struct op_error *open_lines(const struct op_session *session, uint32_t image,
				   struct op_lines **lines)
{
	enum op_image_kind kind = session->images.at[image].header.kind;

	if (kind != OP_IMAGE_FILE && kind != OP_IMAGE_GENERATED)
		return op_error_new(OP_EUNSUPPORTED, "it is in no file with debug information");
	return op_session_open_lines(session, image, lines);
}

struct op_error *op_annotator_open_lines(struct op_annotator *annotator, uint32_t image,
					 struct op_image_code **code)
{
	OP_TRY(code_of(annotator, image, code));
	if ((*code)->lines || (*code)->lines_problem)
		return NULL;
	return keep_problem(annotator, open_lines(annotator->session, image, &(*code)->lines),
			    &(*code)->lines_problem);
}

struct op_error *op_annotator_find_frames(struct op_annotator *annotator, struct op_frame frame)
{
	struct op_image_code *code;

	OP_TRY(op_annotator_open_lines(annotator, frame.image, &code));
	return op_lines_find_offset(code->lines,
				    &annotator->session->images.at[frame.image].segments,
				    frame.offset, &annotator->frames);
}

static struct op_error *add_file(struct op_annotator *annotator, uint32_t image,
				 const struct op_source_frame *frame, uint32_t *id)
{
	const char *path = op_source_path(frame->folder, frame->file, &annotator->pool);
	struct op_source_file *file;
	uint32_t *known;

	OP_TRY_ALLOC(path);
	OP_TRY(op_place_map_slot(&annotator->file_by_path, (struct op_place_key){ (uintptr_t)path },
				 (uint32_t)annotator->files.count, &known));
	*id = *known;
	if (*id < annotator->files.count)
		return NULL;
	OP_TRY_ALLOC(file = op_pool_alloc(&annotator->pool, sizeof(*file)));
	*file = (struct op_source_file){ path, frame->folder, frame->file, image };
	return op_vec_push(&annotator->files, file);
}

struct op_error *op_annotator_find_file(struct op_annotator *annotator, uint32_t image,
					const struct op_source_frame *frame,
					struct op_source_file **file)
{
	struct op_place_key parts = { (uintptr_t)frame->folder, (uintptr_t)frame->file };
	uint32_t *id;

	*file = NULL;
	if (!frame->file)
		return NULL;
	OP_TRY(op_place_map_slot(&annotator->file_by_parts, parts, OP_NONE, &id));
	if (*id == OP_NONE)
		OP_TRY(add_file(annotator, image, frame, id));
	*file = annotator->files.at[*id];
	return NULL;
}

static struct op_error *split_lines(struct op_source_file *file)
{
	char *line = (char *)file->text.bytes.bytes, *end = line + file->text.bytes.size;

	while (line < end) {
		char *newline = memchr(line, '\n', (size_t)(end - line)) ?: end;

		*newline = '\0';
		if (newline > line && newline[-1] == '\r')
			newline[-1] = '\0';
		OP_TRY(op_vec_push(&file->lines, line));
		line = newline + 1;
	}
	return NULL;
}

/* Since 1970, or 0. Code with no file of its own was made by the end of the recording. */
static uint64_t time_of_image(const struct op_session *session, uint32_t image)
{
	const struct op_image_header *header = &session->images.at[image].header;
	uint64_t time = header->identity.container_mtime_ns;

	if (header->kind == OP_IMAGE_FILE && time)
		/* OProfile, and some file systems, keep whole seconds. */
		return time % OP_SECOND ? time : time + OP_SECOND - 1;
	time = 0;
	op_vec_each(run, &session->runs)
		time = MAX(time, run->start_since_1970 + run->wall_ns);
	return time;
}

struct op_error *op_annotator_read_file(struct op_annotator *annotator, struct op_source_file *file,
					const char *path)
{
	if (file->text.path || file->problem)
		return NULL;
	OP_TRY(keep_problem(annotator,
			    op_session_read_source(annotator->session, file->image,
						   path ? NULL : file->folder, path ?: file->name,
						   &file->text),
			    &file->problem));
	if (file->problem)
		return NULL;

	uint64_t built = time_of_image(annotator->session, file->image);
	file->is_newer = built && file->text.mtime_ns > built;
	return split_lines(file);
}
