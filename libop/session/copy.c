#include "libop/session/copy.h"

#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/session/block.h"

/* How much the writer may hold at once. */
enum {
	ROWS_IN_AN_EPOCH = 500000,
	ROWS_FOR_AN_OPEN_FILE = ROWS_IN_AN_EPOCH / 100,
};

/* Each vector gives the new id for an old one. */
struct copying {
	const struct op_session *session;
	struct op_writer *writer;
	op_id_vec events, runs, processes, threads, region_names, images, frames, stacks;
	uint64_t rows;
};

static void copying_free(struct copying *copying)
{
	op_id_vec *all[] = { &copying->events,	&copying->runs,		&copying->processes,
			     &copying->threads, &copying->region_names, &copying->images,
			     &copying->frames,	&copying->stacks };

	for (size_t i = 0; i < OP_COUNT_OF(all); i++)
		op_vec_free(all[i]);
}

/* OP_NONE stays what it is. */
static uint32_t new_id(const op_id_vec *ids, uint32_t old)
{
	return old < ids->count ? ids->at[old] : OP_NONE;
}

static struct op_error *flush(struct copying *copying)
{
	copying->rows = 0;
	return op_writer_flush(copying->writer, (struct op_range){ 0 });
}

static struct op_error *count_rows(struct copying *copying, uint64_t rows)
{
	return (copying->rows += rows) < ROWS_IN_AN_EPOCH ? NULL : flush(copying);
}

/* Store `row` as a new one, and note its id. */
#define PUT_NEW(copying, ids, put, row)                                                            \
	({                                                                                         \
		(row).id = OP_NONE;                                                                \
		put((copying)->writer, &(row)) ?: op_vec_push(&(copying)->ids, (row).id);          \
	})

static struct op_error *copy_runs(struct copying *copying)
{
	const struct op_session *session = copying->session;

	op_vec_each(old, &session->events) {
		struct op_event event = *old;

		OP_TRY(PUT_NEW(copying, events, op_writer_put_event, event));
	}
	op_vec_each(old, &session->runs) {
		struct op_quality quality = { 0 };
		struct op_run run = *old;

		OP_TRY(PUT_NEW(copying, runs, op_writer_put_run, run));
		if (old->id < session->qualities.count)
			quality = session->qualities.at[old->id];
		quality.id = run.id;
		OP_TRY(op_writer_put_quality(copying->writer, &quality));
	}
	op_vec_each(old, &session->samplings) {
		struct op_sampling sampling = *old;

		sampling.id = OP_NONE;
		sampling.run = new_id(&copying->runs, old->run);
		sampling.event = new_id(&copying->events, old->event);
		OP_TRY(op_writer_put_sampling(copying->writer, &sampling));
	}
	return NULL;
}

static struct op_error *copy_tasks(struct copying *copying)
{
	const struct op_session *session = copying->session;

	/* A parent may come after its child, so ids are taken first. */
	op_vec_each(old, &session->processes) {
		struct op_process process = { .parent = OP_NONE };

		OP_TRY(PUT_NEW(copying, processes, op_writer_put_process, process));
	}
	op_vec_each(old, &session->processes) {
		struct op_process process = *old;

		process.id = new_id(&copying->processes, old->id);
		process.run = new_id(&copying->runs, old->run);
		process.parent = new_id(&copying->processes, old->parent);
		OP_TRY(op_writer_put_process(copying->writer, &process));
	}
	op_vec_each(old, &session->threads) {
		struct op_thread thread = *old;

		thread.process = new_id(&copying->processes, old->process);
		OP_TRY(PUT_NEW(copying, threads, op_writer_put_thread, thread));
	}
	op_vec_each(old, &session->region_names) {
		struct op_region_name name = *old;

		OP_TRY(PUT_NEW(copying, region_names, op_writer_put_region_name, name));
	}
	return NULL;
}

/* Without its ELF file an image lacks only lines, as it did before. */
static struct op_error *copy_elf(struct copying *copying, uint32_t image)
{
	const struct op_image_header *header = &copying->session->images.at[image].header;
	struct op_file_name name = op_session_elf_name(image, header->kind);
	op_range_vec parts = { 0 };
	OP_AUTO_CLOSE int fd = -1;
	struct stat status;

	if (!op_succeeded(*header->found_at
				  ? op_file_open_regular(header->found_at, &fd)
				  : op_session_open_own_file(copying->session, name.text, &fd)) ||
	    fd < 0 || fstat(fd, &status) || !status.st_size)
		return NULL;
	OP_TRY(op_vec_push(&parts, (struct op_range){ 0, (uint64_t)status.st_size }));
	op_writer_put_elf(
		copying->writer, new_id(&copying->images, image),
		(struct op_elf_copy){ OP_TAKE_FD(fd), 0, (uint64_t)status.st_size, parts });
	return count_rows(copying, ROWS_FOR_AN_OPEN_FILE);
}

/* Whether its identity vouches for its names, so that it may be one with others like it. */
static bool is_identified(const struct op_image_header *header)
{
	return (*header->identity.build_id.hex || header->identity.container_mtime_ns) &&
	       !*header->problem;
}

static struct op_error *copy_image(struct copying *copying, uint32_t image)
{
	const struct op_sample_file *file = &copying->session->images.at[image];
	struct op_image_header header = file->header;
	bool has_elf = header.is_kept || header.kind == OP_IMAGE_GENERATED;
	uint32_t id;

	if (has_elf)
		header.found_at = "";
	OP_TRY((is_identified(&header) ? op_writer_put_image : op_writer_add_image)(
		copying->writer, &header, &file->segments,
		file->contents.size ? file->contents : (struct op_bytes){ "", 0 }, &id));
	OP_TRY(op_vec_push(&copying->images, id));
	op_vec_each(symbol, &file->symbols)
		OP_TRY(op_writer_add_symbol(copying->writer, id, *symbol));
	op_vec_each(old, &file->counts) {
		struct op_count count = *old;

		/* Samples bring the other counts with them. */
		if (op_session_run_of(copying->session, old->thread)->scope != OP_SCOPE_IMPORT)
			continue;
		count.thread = new_id(&copying->threads, old->thread);
		count.event = new_id(&copying->events, old->event);
		OP_TRY(op_writer_add_count(copying->writer, id, count));
	}
	if (has_elf)
		OP_TRY(copy_elf(copying, image));
	return count_rows(copying, file->counts.count);
}

static struct op_frame moved(const struct copying *copying, struct op_frame frame)
{
	return (struct op_frame){ new_id(&copying->images, frame.image), frame.offset };
}

static struct op_error *copy_stacks(struct copying *copying)
{
	const struct op_session *session = copying->session;
	uint32_t id;

	op_vec_each(frame, &session->frames) {
		OP_TRY(op_writer_frame(copying->writer, moved(copying, *frame), &id));
		OP_TRY(op_vec_push(&copying->frames, id));
	}
	for (uint32_t old = 0; old < session->stacks.count; old++) {
		struct op_stack stack = session->stacks.at[old];

		id = old;
		if (old >= OP_FIRST_STACK)
			OP_TRY(op_writer_stack(copying->writer,
					       new_id(&copying->stacks, stack.parent),
					       new_id(&copying->frames, stack.frame), &id));
		OP_TRY(op_vec_push(&copying->stacks, id));
		OP_TRY(count_rows(copying, 1));
	}
	op_vec_each(old, &session->arcs) {
		struct op_arc arc = { moved(copying, old->caller),
				      moved(copying, old->callee),
				      new_id(&copying->threads, old->thread),
				      old->cpu,
				      new_id(&copying->events, old->event),
				      old->samples };

		OP_TRY(op_writer_add_arc(copying->writer, &arc));
		OP_TRY(count_rows(copying, 1));
	}
	return NULL;
}

static struct op_error *copy_sample(void *context, const struct op_sample *old)
{
	struct copying *copying = context;
	const struct op_session *session = copying->session;
	struct op_frame leaf = session->frames.at[session->stacks.at[old->stack].frame];
	struct op_sample sample = *old;

	sample.thread = new_id(&copying->threads, old->thread);
	sample.event = new_id(&copying->events, old->event);
	sample.stack = new_id(&copying->stacks, old->stack);
	OP_TRY(op_writer_add_sample(copying->writer, &sample, moved(copying, leaf)));
	return count_rows(copying, 1);
}

static struct op_error *copy_region(void *context, const struct op_region *old)
{
	struct copying *copying = context;
	struct op_region region = *old;

	region.thread = new_id(&copying->threads, old->thread);
	region.name = new_id(&copying->region_names, old->name);
	OP_TRY(op_writer_add_region(copying->writer, &region));
	return count_rows(copying, 1);
}

static struct op_error *copy_instant(void *context, const struct op_instant *old)
{
	struct copying *copying = context;
	struct op_instant instant = *old;

	instant.thread = new_id(&copying->threads, old->thread);
	instant.name = new_id(&copying->region_names, old->name);
	OP_TRY(op_writer_add_instant(copying->writer, &instant));
	return count_rows(copying, 1);
}

struct op_error *op_session_copy(const struct op_session *session, struct op_writer *writer)
{
	OP_AUTO_CLEAR(copying_free) struct copying copying = { session, writer };

	OP_TRY(copy_runs(&copying));
	OP_TRY(copy_tasks(&copying));
	for (uint32_t image = 0; image < session->images.count; image++)
		OP_TRY(copy_image(&copying, image));
	OP_TRY(copy_stacks(&copying));
	OP_TRY(op_session_each_sample(session, copy_sample, &copying));
	OP_TRY(op_session_each_region(
		session, &(struct op_region_visitor){ &copying, copy_region, copy_instant }));
	return flush(&copying);
}
