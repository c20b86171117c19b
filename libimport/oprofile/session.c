#include "libimport/oprofile/session.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "libimport/oprofile/cpu_types.h"
#include "libimport/oprofile/images.h"
#include "libimport/oprofile/listing.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"

#define HIGHEST_MHZ 1e6

struct key {
	uint64_t first, second;
};
OP_MAP(id_map, struct key, uint32_t);

struct reading {
	struct op_session *session;
	struct op_odb_listing listing;
	struct op_odb_images images;
	struct id_map events, processes, threads;
	struct id_map used_images; /* by the paths of a program and an image */
	struct id_map returns; /* a set: each caller's image, and its key plus its range's start */
	struct op_index_map variants; /* by an event's name: with how many settings it was used */
	struct op_buffer bytes;
};

static void reading_free(struct reading *reading)
{
	op_odb_listing_free(&reading->listing);
	op_odb_images_free(&reading->images);
	id_map_free(&reading->events);
	id_map_free(&reading->processes);
	id_map_free(&reading->threads);
	id_map_free(&reading->used_images);
	id_map_free(&reading->returns);
	op_index_map_free(&reading->variants);
	op_buffer_free(&reading->bytes);
}

bool op_oprofile_session_is_at(const char *folder)
{
	OP_AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return !faccessat(fd, "{root}", F_OK, 0) || !faccessat(fd, "{kern}", F_OK, 0);
}

/* Each event has the sampling with its id. */
static struct op_error *find_event(struct reading *reading, const struct op_odb_name *name,
				   uint32_t *id)
{
	struct op_session *session = reading->session;
	struct key key = { (uintptr_t)name->event, op_pair(name->count, name->unit_mask) };
	const char *unit = strcmp(name->event, "CPU_CLOCK") ? "events" : OP_UNIT_NANOSECONDS;
	uint32_t *slot;

	OP_TRY(id_map_slot(&reading->events, key, (uint32_t)session->events.count, &slot));
	*id = *slot;
	if (*id < session->events.count)
		return NULL;
	OP_TRY(op_index_map_slot(&reading->variants, (uintptr_t)name->event, 0, &slot));
	++*slot;
	OP_TRY(op_vec_push(&session->events, (struct op_event){ *id, name->event, unit }));
	return op_vec_push(&session->samplings,
			   (struct op_sampling){ *id, 0, *id, .period = name->count, .user = true,
						 .pmus = "", .unit_mask = name->unit_mask });
}

/* Sessions tell events apart by name. */
static struct op_error *spell_out_events(struct reading *reading)
{
	op_vec_each(event, &reading->session->events) {
		const struct op_sampling *sampling = &reading->session->samplings.at[event->id];
		const uint32_t *variants =
			op_index_map_find(&reading->variants, (uintptr_t)event->name);

		if (sampling->unit_mask || (variants && *variants > 1))
			OP_TRY_ALLOC(event->name =
					     op_pool_printf(op_session_text(reading->session),
							    "%s:%" PRIu64 ":%" PRIu64, event->name,
							    sampling->period, sampling->unit_mask));
	}
	return NULL;
}

static struct op_error *find_thread(struct reading *reading, const struct op_odb_name *name,
				    uint32_t *id)
{
	struct op_session *session = reading->session;
	const char *short_name = op_path_base(name->program);
	uint32_t *process, *thread;

	OP_TRY(id_map_slot(&reading->processes, (struct key){ (uintptr_t)name->program, name->pid },
			   (uint32_t)session->processes.count, &process));
	if (*process == session->processes.count)
		OP_TRY(op_vec_push(&session->processes,
				   (struct op_process){ *process, 0, name->pid, OP_NONE, short_name,
							name->program }));
	OP_TRY(id_map_slot(&reading->threads, (struct key){ *process, name->tid },
			   (uint32_t)session->threads.count, &thread));
	*id = *thread;
	if (*id < session->threads.count)
		return NULL;
	return op_vec_push(&session->threads,
			   (struct op_thread){ *id, *process, name->tid, short_name });
}

static void describe_run(struct op_run *run, const struct op_odb_name *name,
			 const struct op_odb_header *header)
{
	run->separates_threads |= name->pid != OP_NONE || name->tid != OP_NONE;
	run->separates_cpus |= name->cpu != OP_NONE;
	if (!*run->cpu_type) {
		struct op_odb_cpu cpu = op_odb_cpu_of(header);

		run->cpu_type = cpu.type;
		run->cpu_name = cpu.name;
	}
	if (!run->cpu_khz && header->cpu_mhz > 0 && header->cpu_mhz < HIGHEST_MHZ)
		run->cpu_khz = (uint32_t)(header->cpu_mhz * 2000 + 1) / 2;
}

/* `count` gets the thread, the CPU and the event of the file. */
static struct op_error *open_entry(struct reading *reading, const struct op_odb_entry *entry,
				   struct op_odb *odb, uint32_t *image, struct op_count *count)
{
	const struct op_odb_header *header = &odb->header;

	OP_TRY(op_odb_read(entry->path, &reading->bytes, odb));
	describe_run(&reading->session->runs.at[0], &entry->name, header);
	count->cpu = entry->name.cpu;
	OP_TRY(find_event(reading, &entry->name, &count->event));
	OP_TRY(find_thread(reading, &entry->name, &count->thread));
	reading->session->samplings.at[count->event].kernel |= header->is_kernel;
	return op_odb_images_find(&reading->images,
				  (struct op_odb_image_key){ entry->name.image, header->mtime,
							     header->embedded_offset,
							     header->is_kernel, header->is_spu },
				  image);
}

static struct key use_of(const struct op_odb_name *name, struct op_odb_image_name image)
{
	return (struct key){ (uintptr_t)name->program, (uintptr_t)image.path };
}

/* No mtime is stored for it, and another program may have used another build at that path. */
static struct op_error *find_callee(struct reading *reading, const struct op_odb_name *name,
				    bool is_kernel, uint32_t *image)
{
	const uint32_t *used = id_map_find(&reading->used_images, use_of(name, name->callee));

	if (!used)
		return op_odb_images_find_by_path(
			&reading->images,
			(struct op_odb_image_key){ name->callee, .is_kernel = is_kernel }, image);
	*image = *used;
	return NULL;
}

static struct op_error *note_returns(struct reading *reading, uint32_t image, struct op_odb *odb)
{
	struct op_odb_node node;
	uint32_t *unused;

	while (op_odb_next(odb, &node))
		OP_TRY(id_map_slot(
			&reading->returns,
			(struct key){ image, odb->header.anonymous_start + (node.key >> 32) }, 0,
			&unused));
	return NULL;
}

/*
 * A return address stands for the call before it, which may be its function's last instruction.
 * A caller always is one. A callee is one if it is also a caller, and else was sampled.
 */
static struct op_error *place_end(struct reading *reading, uint32_t image, uint64_t anonymous_start,
				  uint32_t key, struct op_frame *place)
{
	bool returns =
		key && id_map_find(&reading->returns, (struct key){ image, anonymous_start + key });

	return op_odb_images_place(&reading->images, image, anonymous_start, key - returns, place);
}

/* A file of arcs only adds its callers, whose image's mtime a callee of that path then takes. */
static struct op_error *read_counts(struct reading *reading, const struct op_odb_entry *entry)
{
	struct op_session *session = reading->session;
	struct op_odb_node node;
	struct op_frame place;
	struct op_count count;
	struct op_odb odb;
	uint32_t *unused;

	OP_TRY(open_entry(reading, entry, &odb, &place.image, &count));
	OP_TRY(id_map_slot(&reading->used_images, use_of(&entry->name, entry->name.image),
			   place.image, &unused));
	if (entry->name.callee.path)
		return note_returns(reading, place.image, &odb);

	struct op_sampling *sampling = &session->samplings.at[count.event];
	while (op_odb_next(&odb, &node)) {
		if (!node.samples)
			continue;
		OP_TRY(op_odb_images_place(&reading->images, place.image,
					   odb.header.anonymous_start, node.key, &place));
		count.offset = place.offset;
		count.samples = node.samples;
		/* The timer's count is 0. */
		count.weight = count.samples * (sampling->period ?: 1);
		if (count.weight > INT64_MAX - sampling->weight)
			return op_error_new(OP_ECORRUPT,
					    "%s is damaged: it counts over 2^63 events",
					    entry->path);
		OP_TRY(op_vec_push(&session->images.at[place.image].counts, count));
		sampling->samples += count.samples;
		sampling->weight += count.weight;
		session->qualities.at[0].endings[OP_END_NOT_RECORDED] += count.samples;
	}
	return NULL;
}

static struct op_error *read_arcs(struct reading *reading, const struct op_odb_entry *entry)
{
	struct op_odb_node node;
	struct op_count whose;
	uint32_t caller, callee;
	struct op_odb odb;

	OP_TRY(open_entry(reading, entry, &odb, &caller, &whose));
	OP_TRY(find_callee(reading, &entry->name, odb.header.callee_is_kernel, &callee));
	while (op_odb_next(&odb, &node)) {
		struct op_arc arc = {
			.thread = whose.thread, whose.cpu, whose.event, node.samples
		};

		OP_TRY(place_end(reading, caller, odb.header.anonymous_start,
				 (uint32_t)(node.key >> 32), &arc.caller));
		OP_TRY(place_end(reading, callee, odb.header.callee_anonymous_start,
				 (uint32_t)node.key, &arc.callee));
		if (arc.samples)
			OP_TRY(op_vec_push(&reading->session->arcs, arc));
	}
	return NULL;
}

/* If a program is still where it was sampled, this is that machine. */
static bool is_from_this_boot(struct reading *reading)
{
	uint64_t boot = op_clock_read(CLOCK_REALTIME) - op_clock_read(CLOCK_BOOTTIME);
	bool has_live_program = false;
	struct stat status;

	op_vec_each(image, &reading->session->images)
		has_live_program |= image->header.kind == OP_IMAGE_FILE &&
				    !*image->header.problem && !*image->header.found_at;
	op_vec_each(entry, &reading->listing.entries) {
		if (stat(entry->path, &status) || op_timespec_ns(status.st_mtim) < boot)
			return false;
	}
	return has_live_program;
}

static bool is_named_by_kallsyms(const struct op_odb_entry *entry)
{
	return !strcmp(entry->name.image.path, OP_ODB_KALLSYMS);
}

static struct op_error *read_entries(struct reading *reading, bool with_arcs)
{
	bool has_kallsyms = false;

	op_vec_each(entry, &reading->listing.entries) {
		has_kallsyms |= is_named_by_kallsyms(entry);
		if (!is_named_by_kallsyms(entry) && (with_arcs || !entry->name.callee.path))
			OP_TRY(read_counts(reading, entry));
	}
	reading->images.is_from_this_boot = has_kallsyms && is_from_this_boot(reading);
	op_vec_each(entry, &reading->listing.entries) {
		if (is_named_by_kallsyms(entry) && (with_arcs || !entry->name.callee.path))
			OP_TRY(read_counts(reading, entry));
	}
	op_vec_each(entry, &reading->listing.entries) {
		if (with_arcs && entry->name.callee.path)
			OP_TRY(read_arcs(reading, entry));
	}
	return spell_out_events(reading);
}

static struct op_error *read_session(struct reading *reading, enum op_session_detail detail)
{
	struct op_session *session = reading->session;

	OP_TRY(op_odb_list(session->path, op_session_text(session), &reading->listing));
	session->qualities.at[0].lost = reading->listing.lost;
	OP_TRY(read_entries(reading, detail >= OP_READ_TIMELINE));
	return op_session_sort_symbols(session);
}

struct op_error *op_oprofile_session_open(const char *folder, struct op_search *search,
					  enum op_session_detail detail, struct op_session **out)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	OP_AUTO_FREE char *real = realpath(folder, NULL);

	if (!real)
		return op_error_errno("cannot read the session %s", folder);
	OP_TRY(op_session_new_import(real, folder, &session));

	OP_AUTO_CLEAR(reading_free)
	struct reading reading = { session, .images = { session, search, session->path } };
	struct op_error *error = read_session(&reading, detail);
	if (error && error->code == OP_ECORRUPT && !error->remedy)
		return op_error_remedy(error, "move that file away to read the rest");
	if (!error)
		*out = OP_TAKE(session);
	return error;
}
