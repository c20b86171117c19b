/* Writing a session. Rows gather in memory, and reach the disk an epoch at a time. One thread. */
#ifndef OP_SESSION_WRITER_H
#define OP_SESSION_WRITER_H

#include "libop/base/parse.h"
#include "libop/session/model.h"
#include "libop/session/store.h"

struct op_writer;

/*
 * Prepare to write in `store`, which must outlive the writer: after its current session with
 * `append`, else in place of it. Nothing on disk changes before the first flush.
 */
OP_MUST_CHECK struct op_error *op_writer_open(struct op_store *store, bool append,
					      struct op_writer **writer);

/* Rows that were not flushed are dropped. */
void op_writer_close(struct op_writer *writer);
OP_DEFINE_AUTO(struct op_writer *, op_writer_close);

/*
 * Store a row, and copy its text. One whose id is OP_NONE is new, and gets its id; any other
 * replaces the row with that id. An event is matched by name, so that runs share it.
 */
OP_MUST_CHECK struct op_error *op_writer_put_event(struct op_writer *writer,
						   struct op_event *event);
OP_MUST_CHECK struct op_error *op_writer_put_run(struct op_writer *writer, struct op_run *run);
OP_MUST_CHECK struct op_error *op_writer_put_sampling(struct op_writer *writer,
						      struct op_sampling *sampling);
OP_MUST_CHECK struct op_error *op_writer_put_quality(struct op_writer *writer,
						     struct op_quality *quality);
OP_MUST_CHECK struct op_error *op_writer_put_process(struct op_writer *writer,
						     struct op_process *process);
OP_MUST_CHECK struct op_error *op_writer_put_thread(struct op_writer *writer,
						    struct op_thread *thread);
OP_MUST_CHECK struct op_error *op_writer_put_region_name(struct op_writer *writer,
							 struct op_region_name *name);

/* Store an image, or update the one with its path, place and identity. `segments` may be NULL. */
OP_MUST_CHECK struct op_error *op_writer_put_image(struct op_writer *writer,
						   const struct op_image_header *header,
						   const op_segment_vec *segments,
						   struct op_bytes contents, uint32_t *id);
/* The same for one that is to stay apart from all others. */
OP_MUST_CHECK struct op_error *op_writer_add_image(struct op_writer *writer,
						   const struct op_image_header *header,
						   const op_segment_vec *segments,
						   struct op_bytes contents, uint32_t *id);
OP_MUST_CHECK struct op_error *op_writer_add_symbol(struct op_writer *writer, uint32_t image,
						    struct op_symbol symbol);

/* `size` bytes at `start` in `fd`, of which all but `parts` are left as zeros. */
struct op_elf_copy {
	int fd;
	uint64_t start, size;
	op_range_vec parts;
};

/* Set the ELF file of an image that is generated or kept. It takes `fd` and `parts`. */
void op_writer_put_elf(struct op_writer *writer, uint32_t image, struct op_elf_copy elf);

/* Have readers take all that is stored at `place`, before and after this, as being at `frame`. */
OP_MUST_CHECK struct op_error *op_writer_bind(struct op_writer *writer, struct op_frame place,
					      struct op_frame frame);

/* The id of a frame, and of the stack that is `parent` (a stack or an ending) plus `frame`. */
OP_MUST_CHECK struct op_error *op_writer_frame(struct op_writer *writer, struct op_frame frame,
					       uint32_t *id);
OP_MUST_CHECK struct op_error *op_writer_stack(struct op_writer *writer, uint32_t parent,
					       uint32_t frame, uint32_t *id);

/* Replace `*stack` by the stack of only its `kept` innermost frames, with another ending. */
OP_MUST_CHECK struct op_error *op_writer_cut_stack(struct op_writer *writer, size_t kept,
						   enum op_ending ending, uint32_t *stack);

/* Add to the timeline, and to the counts of `leaf`, the last frame of the sample's stack. */
OP_MUST_CHECK struct op_error *op_writer_add_sample(struct op_writer *writer,
						    const struct op_sample *sample,
						    struct op_frame leaf);
/* For samples that have no times or stacks. */
OP_MUST_CHECK struct op_error *op_writer_add_count(struct op_writer *writer, uint32_t image,
						   struct op_count count);
OP_MUST_CHECK struct op_error *op_writer_add_arc(struct op_writer *writer,
						 const struct op_arc *arc);
OP_MUST_CHECK struct op_error *op_writer_add_loss(struct op_writer *writer, struct op_loss loss);
OP_MUST_CHECK struct op_error *op_writer_add_region(struct op_writer *writer,
						    const struct op_region *region);
OP_MUST_CHECK struct op_error *op_writer_add_instant(struct op_writer *writer,
						     const struct op_instant *instant);

/* Write an epoch that covers `times`. After an error the earlier epochs stand: close the writer. */
OP_MUST_CHECK struct op_error *op_writer_flush(struct op_writer *writer, struct op_range times);

#endif
