#include "libpp/archive.h"

#include <elfutils/libdwelf.h>

#include "libop/base/file.h"
#include "libop/image/debug_search.h"
#include "libop/image/kept.h"
#include "libop/session/lookup.h"
#include "libop/session/pack.h"
#include "libpp/places.h"

/* Many files may be missing for one reason, so only the first is told of. */
struct absences {
	size_t count;
	const char *first;
};

struct archiving {
	const struct op_session *session;
	const struct op_archive_request *request;
	const struct op_member_sink *sink;
	struct op_archive_summary *summary;
	struct op_selection selection;
	struct op_pool text;
	struct op_index_map names; /* interned, of the members that have been dealt with */
	struct absences images, debug_files, sources;
};

static void archiving_free(struct archiving *archiving)
{
	op_selection_free(&archiving->selection);
	op_index_map_free(&archiving->names);
	op_pool_free(&archiving->text);
}

/* Takes `reason`. */
static struct op_error *note_absence(struct archiving *archiving, struct absences *absences,
				     uint32_t image, struct op_error *reason)
{
	const char *label = op_image_label(&archiving->session->images.at[image].header, true,
					   &archiving->text);

	if (reason->code == OP_ENOMEM)
		return reason;
	if (label && !absences->count++)
		absences->first =
			op_pool_printf(&archiving->text, "%s: %s", label, reason->message);
	op_error_free(reason);
	return absences->first ? NULL : op_error_nomem();
}

static void tell_absences(const struct archiving *archiving, const struct absences *absences,
			  const char *one, const char *many)
{
	if (absences->count == 1)
		op_explain(&archiving->request->warnings, "the archive lacks %s %s", one,
			   absences->first);
	else if (absences->count)
		op_explain(&archiving->request->warnings, "the archive lacks %zu %s, such as %s %s",
			   absences->count, many, one, absences->first);
}

static struct op_error *claim(struct archiving *archiving, const char *name, bool *is_new)
{
	uint32_t *seen;

	OP_TRY_ALLOC(name);
	OP_TRY(op_index_map_slot(&archiving->names, (uintptr_t)name, false, &seen));
	*is_new = !OP_EXCHANGE(*seen, true);
	return NULL;
}

static bool has_compressed_dwarf(const struct op_image *image)
{
	GElf_Shdr header;

	return op_image_section(image, ".debug_info", &header) && header.sh_flags & SHF_COMPRESSED;
}

/* The session's own copies go by their names in it. */
static bool is_own(const struct op_image *image, const char *name)
{
	return !strcmp(op_image_info(image)->source.path, name);
}

static struct op_error *put_elf(struct archiving *archiving, const struct op_image *image,
				const char *name, const char *system_path, size_t *total)
{
	const struct op_image_info *info = op_image_info(image);
	OP_AUTO_VEC op_range_vec parts = { 0 };
	struct op_member member = {
		.name = name,
		.fd = info->source.fd,
		.start = info->source.embedded_offset,
		.size = info->source.size,
		.mtime_ns = info->identity.container_mtime_ns,
		.is_compressed =
			has_compressed_dwarf(image) && !op_image_meets(image, OP_NEED_CODE),
	};
	bool is_new;

	OP_TRY(claim(archiving, name, &is_new));
	if (!is_new)
		return NULL;
	if (!is_own(image, name)) {
		OP_TRY(op_image_kept_parts(image, &parts));
		OP_TRY(op_ranges_sort(&parts));
		member.parts = &parts;
		member.origin = info->source.path;
		member.system_path = system_path;
	}
	++*total;
	OP_TRY(archiving->sink->put(archiving->sink->context, &member));
	if (op_succeeded(op_image_check_unchanged(image, &info->identity)))
		return NULL;
	return op_error_remedy(
		op_error_new(OP_EREFUSED, "%s changed while it was copied", info->source.path),
		"try again");
}

/* Where a reader of the tree will look for it: only by its link does it look beside an image. */
static const char *debug_system_path(struct archiving *archiving, const char *image_path,
				     const struct op_image *image)
{
	GElf_Word crc;
	const char *link = image_path ? dwelf_elf_gnu_debuglink(op_image_elf(image), &crc) : NULL;

	return link ? op_pool_printf(&archiving->text, "%.*s.debug/%s",
				     (int)(op_path_base(image_path) - image_path), image_path, link)
		    : NULL;
}

static struct op_error *put_source(struct archiving *archiving, uint32_t image,
				   const struct op_source_frame *frame)
{
	OP_AUTO_CLEAR(op_source_text_free) struct op_source_text source = { 0 };
	const char *path = op_source_path(frame->folder, frame->file, &archiving->text);
	const char *name = path ? op_session_source_name(image, path, &archiving->text) : NULL;
	bool is_new;

	OP_TRY(claim(archiving, name, &is_new));
	if (!is_new)
		return NULL;
	struct op_error *reason =
		op_session_read_source(archiving->session, image, NULL, path, &source);
	if (reason)
		return note_absence(archiving, &archiving->sources, image, reason);
	archiving->summary->sources++;
	return op_member_put_bytes(
		archiving->sink,
		(struct op_member){ name, source.path, .mtime_ns = source.mtime_ns },
		(struct op_bytes){ source.bytes.bytes, source.bytes.size });
}

/* Those of each function that was hit, with all that is inlined in it. */
static struct op_error *put_sources(struct archiving *archiving, uint32_t image,
				    struct op_lines *lines)
{
	const struct op_sample_file *file = &archiving->session->images.at[image];
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map seen = { 0 };
	OP_AUTO_VEC op_source_frame_vec frames = { 0 };
	OP_AUTO_VEC op_range_vec changes = { 0 };
	struct op_image_addr start;
	uint32_t *is_seen;

	op_vec_each(symbol, &file->symbols) {
		struct op_range offsets = symbol->offsets;

		if (!op_segments_address(&file->segments, (struct op_file_offset){ offsets.start },
					 &start))
			continue;
		OP_TRY(op_lines_changes(
			lines,
			(struct op_range){ start.value, start.value + offsets.end - offsets.start },
			&changes));
	}
	op_vec_each(change, &changes) {
		OP_TRY(op_lines_find(lines, (struct op_image_addr){ change->start }, &frames));
		op_vec_each(frame, &frames) {
			OP_TRY(op_index_map_slot(&seen, (uintptr_t)frame->file, false, &is_seen));
			if (frame->file && !OP_EXCHANGE(*is_seen, true))
				OP_TRY(put_source(archiving, image, frame));
		}
	}
	return NULL;
}

static struct op_error *put_debug_file(struct archiving *archiving, uint32_t id,
				       const struct op_image *file, const char *system_path)
{
	const struct op_build_id *build_id = &op_image_info(file)->identity.build_id;

	return put_elf(archiving, file, op_session_debug_name(id, build_id, &archiving->text),
		       system_path, &archiving->summary->debug_files);
}

/* `image` is NULL if it is missing. */
static struct op_error *put_debug_files(struct archiving *archiving, uint32_t id,
					const struct op_image *image, const char *system_path)
{
	const struct op_sample_file *stored = &archiving->session->images.at[id];
	OP_AUTO_CLEAR(op_debug_files_close) struct op_debug_files files = { 0 };
	OP_AUTO(op_lines_close) struct op_lines *lines = NULL;
	struct op_error *reason = op_session_open_debug_files(archiving->session, id, &files);

	if (reason && image && stored->header.kind == OP_IMAGE_FILE)
		OP_TRY(note_absence(archiving, &archiving->debug_files, id, reason));
	else
		op_error_free(reason);
	if (files.main && !op_image_meets(image, OP_NEED_LINES))
		OP_TRY(put_debug_file(archiving, id, files.main,
				      debug_system_path(archiving, system_path, image)));
	if (files.shared)
		OP_TRY(put_debug_file(archiving, id, files.shared, NULL));
	if (reason || !archiving->request->with_sources)
		return NULL;
	reason = op_lines_open(&files, &lines);
	return reason ? note_absence(archiving, &archiving->sources, id, reason)
		      : put_sources(archiving, id, lines);
}

static struct op_error *put_image(struct archiving *archiving, uint32_t id)
{
	const struct op_sample_file *stored = &archiving->session->images.at[id];
	const struct op_image_header *header = &stored->header;
	const char *name = op_session_image_name(archiving->session, id, &archiving->text);
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	const char *system_path = NULL;

	OP_TRY_ALLOC(name);
	if (stored->contents.size)
		return NULL;
	struct op_error *reason = op_session_open_image(archiving->session, id, &image);
	if (reason && reason->code == OP_EUNSUPPORTED) {
		op_error_free(reason);
		return NULL;
	}
	if (reason) {
		OP_TRY(note_absence(archiving, &archiving->images, id, reason));
	} else {
		if (header->kind == OP_IMAGE_FILE && !header->is_kept && !is_own(image, name) &&
		    op_image_info(image)->source.embedded_offset == header->embedded_offset)
			system_path = header->path;
		OP_TRY(put_elf(archiving, image, name, system_path, &archiving->summary->images));
	}
	return put_debug_files(archiving, id, image, system_path);
}

static bool takes(const void *context, uint32_t image, const struct op_count *count)
{
	const struct archiving *archiving = context;
	struct op_hit hit = { count->thread, count->cpu, count->event, { image, count->offset } };

	return op_selection_takes(&archiving->selection, &hit) &&
	       (!archiving->request->programs_only ||
		op_hit_is_in_program(archiving->session, &hit));
}

static bool keeps_samples(const struct archiving *archiving, uint32_t image)
{
	op_vec_each(count, &archiving->session->images.at[image].counts) {
		if (takes(archiving, image, count))
			return true;
	}
	return false;
}

static struct op_error *check_filter(const struct archiving *archiving)
{
	const struct op_selector *selector = &archiving->request->selector;

	if (op_selector_has(selector, OP_TAG_TIME) || op_selector_needs_regions(selector))
		return op_error_remedy(
			op_error_new(OP_EUSAGE, "an archive cannot be cut by time or region"),
			"archive all of it, and filter the reports");
	for (uint32_t image = 0; image < archiving->session->images.count; image++)
		if (keeps_samples(archiving, image))
			return NULL;
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "the filters match no sample"),
			       "'opsis report --images' shows what there is");
}

struct op_error *op_archive_write(const struct op_session *session,
				  const struct op_archive_request *request,
				  const struct op_member_sink *sink,
				  struct op_archive_summary *summary)
{
	OP_AUTO_CLEAR(archiving_free)
	struct archiving archiving = { session, request, sink, summary };
	struct op_pack_filter filter = { &archiving, takes };
	bool is_filtered = request->programs_only;

	for (enum op_tag tag = 0; tag < OP_TAGS; tag++)
		is_filtered |= op_selector_has(&request->selector, tag);
	OP_TRY(op_selection_init(&archiving.selection, &request->selector, session));
	if (is_filtered)
		OP_TRY(check_filter(&archiving));
	OP_TRY(op_session_pack(session, is_filtered ? &filter : NULL, sink));
	for (uint32_t image = 0; image < session->images.count; image++)
		if (!is_filtered || keeps_samples(&archiving, image))
			OP_TRY(put_image(&archiving, image));
	tell_absences(&archiving, &archiving.images, "the code of", "images");
	tell_absences(&archiving, &archiving.debug_files, "the lines of", "debug files");
	tell_absences(&archiving, &archiving.sources, "a source of", "sources");
	return NULL;
}
