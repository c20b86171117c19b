#include "daemon/pipeline/namer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "daemon/pipeline/symbol_helper.h"
#include "libjit/convert/synthetic.h"
#include "libop/image/debug_search.h"
#include "libop/image/kept.h"
#include "libop/image/symtab.h"

enum {
	KEPT_LIMIT = 512 << 20
};

struct op_naming {
	struct op_module *module;
	uint32_t image; /* its id in the session, or OP_NONE until that has a hit in it */
	bool awaits_table, is_fleeting;
	OP_VEC(struct op_file_offset) waiting;
	struct op_bytes mapped;
	struct op_symtab table;
	bool *stored; /* for each piece of the table */
};

struct op_namer {
	struct op_writer *writer;
	const char *kallsyms_path;
	struct op_symbol_helper helper;
	OP_VEC(struct op_naming *) all;
	OP_VEC(struct op_naming *) jobs; /* unanswered, oldest first */
	size_t jobs_sent;
	bool pins_file_system;
};

struct op_error *op_namer_open(struct op_writer *writer, const char *kallsyms_path,
			       struct op_namer **out)
{
	OP_AUTO_FREE struct op_namer *namer = calloc(1, sizeof(*namer));

	OP_TRY_ALLOC(namer);
	namer->writer = writer;
	namer->kallsyms_path = kallsyms_path;
	OP_TRY(op_symbol_helper_start(&namer->helper, kallsyms_path));
	*out = OP_TAKE(namer);
	return NULL;
}

static void free_naming(struct op_naming *naming)
{
	if (naming->mapped.at)
		munmap((void *)naming->mapped.at, naming->mapped.size);
	naming->module->naming = NULL;
	op_vec_free(&naming->waiting);
	free(naming->stored);
	free(naming);
}

void op_namer_renew(struct op_namer *namer, struct op_writer *writer)
{
	size_t kept = 0;

	namer->writer = writer;
	op_vec_each(each, &namer->all) {
		struct op_naming *naming = *each;

		if (!naming->module->goes_on || !naming->stored) {
			free_naming(naming);
			continue;
		}
		naming->image = OP_NONE;
		naming->is_fleeting = false;
		memset(naming->stored, 0, naming->table.count * sizeof(*naming->stored));
		namer->all.at[kept++] = naming;
	}
	namer->all.count = kept;
}

void op_namer_close(struct op_namer *namer)
{
	if (!namer)
		return;
	op_symbol_helper_stop(&namer->helper);
	op_vec_each(naming, &namer->all)
		free_naming(*naming);
	op_vec_free(&namer->all);
	op_vec_free(&namer->jobs);
	free(namer);
}

static struct op_error *store_header(struct op_namer *namer, struct op_naming *naming,
				     const char *problem)
{
	const struct op_module *module = naming->module;
	struct op_image_header header = module->header;
	struct op_segment only = op_synthetic_segment;
	op_segment_vec synthetic = { &only, 1 };
	const op_segment_vec *segments =
		module->image ? &op_image_info(module->image)->segments : NULL;

	header.problem = problem ?: naming->module->shortfall;
	return op_writer_put_image(namer->writer, &header,
				   header.kind == OP_IMAGE_GENERATED ? &synthetic : segments,
				   module->contents, &naming->image);
}

static void send_jobs(struct op_namer *namer)
{
	for (; namer->jobs_sent < namer->jobs.count; namer->jobs_sent++) {
		const struct op_module *module = namer->jobs.at[namer->jobs_sent]->module;
		const struct op_image_header *header = &module->header;
		struct op_symbol_job job;

		memset(&job, 0, sizeof(job));
		job.kind = header->kind;
		job.embedded_offset = header->embedded_offset;
		job.size = header->size;
		job.identity = header->identity;
		job.addresses = module->addresses;
		job.mapper = module->mapper;
		snprintf(job.path, sizeof(job.path), "%s", header->path);
		if (!op_symbol_helper_send(&namer->helper, &job,
					   module->image ? op_image_info(module->image)->source.fd
							 : -1))
			return;
	}
}

/* As in a container, which may be gone before anybody asks for lines. */
static bool has_lines_out_of_reach(const struct op_module *module)
{
	const struct op_image_source *source = &op_image_info(module->image)->source;
	struct stat ours, named;

	return !fstat(source->fd, &ours) &&
	       (stat(source->path, &named) || named.st_dev != ours.st_dev ||
		named.st_ino != ours.st_ino) &&
	       op_image_meets(module->image, OP_NEED_LINES);
}

/* Names need no file, but lines and disassembly do. */
static struct op_error *keep_if_fleeting(struct op_namer *namer, struct op_naming *naming,
					 bool is_new)
{
	struct op_module *module = naming->module;
	OP_AUTO_VEC op_range_vec parts = { 0 };
	uint64_t size = 0;
	struct stat status = { 0 };

	if (!module->image || module->header.kind != OP_IMAGE_FILE || naming->is_fleeting ||
	    naming->image == OP_NONE)
		return NULL;
	const struct op_image_source *source = &op_image_info(module->image)->source;
	naming->is_fleeting = (!fstat(source->fd, &status) && !status.st_nlink) ||
			      (is_new && has_lines_out_of_reach(module));
	/* One that was rewritten first is another program by now. */
	if (!naming->is_fleeting ||
	    !op_succeeded(op_image_check_unchanged(module->image,
						   &op_image_info(module->image)->identity)) ||
	    !op_succeeded(op_image_kept_parts(module->image, &parts)))
		return NULL;
	op_vec_each(part, &parts)
		size += part->end - part->start;
	int fd = size <= KEPT_LIMIT ? fcntl(source->fd, F_DUPFD_CLOEXEC, 0) : -1;
	if (fd < 0)
		return NULL;
	op_writer_put_elf(namer->writer, naming->image,
			  (struct op_elf_copy){ fd, source->embedded_offset, source->size, parts });
	parts.at = NULL;
	module->header.is_kept = true;
	namer->pins_file_system |= is_new && module->is_removable && status.st_nlink;
	return store_header(namer, naming, module->header.problem);
}

struct op_error *op_namer_keep_deleted(struct op_namer *namer)
{
	op_vec_each(naming, &namer->all)
		OP_TRY(keep_if_fleeting(namer, *naming, false));
	return NULL;
}

bool op_namer_wants_flush(struct op_namer *namer)
{
	return OP_EXCHANGE(namer->pins_file_system, false);
}

static struct op_error *begin_naming(struct op_namer *namer, struct op_module *module)
{
	OP_TRY(op_vec_reserve(&namer->all, namer->all.count + 1));
	struct op_naming *naming = module->naming = calloc(1, sizeof(*naming));
	OP_TRY_ALLOC(naming);
	namer->all.at[namer->all.count++] = naming;

	naming->module = module;
	naming->image = OP_NONE;
	/* Generated methods get their symbols as they are placed. */
	naming->awaits_table = !module->header.problem && module->header.kind != OP_IMAGE_GENERATED;
	if (naming->awaits_table) {
		OP_TRY(op_vec_push(&namer->jobs, naming));
		module->users++;
		send_jobs(namer);
	}
	return NULL;
}

static struct op_error *store_symbol(struct op_namer *namer, struct op_naming *naming,
				     struct op_file_offset offset)
{
	const struct op_symtab_piece *piece = op_symtab_find(&naming->table, offset);

	if (!piece || OP_EXCHANGE(naming->stored[piece - naming->table.at], true))
		return NULL;
	return op_writer_add_symbol(namer->writer, naming->image,
				    (struct op_symbol){ piece->offsets, piece->into_function,
							op_symtab_name(&naming->table, piece) });
}

struct op_frame op_namer_frame(const struct op_site *site)
{
	return (struct op_frame){ site->module->naming->image, site->offset };
}

bool op_namer_function(const struct op_site *site, struct op_range *offsets)
{
	const struct op_naming *naming = site->module->naming;
	const struct op_symtab_piece *piece =
		naming ? op_symtab_find(&naming->table, site->offset) : NULL;

	if (piece)
		*offsets = (struct op_range){ piece->offsets.start - piece->into_function,
					      piece->offsets.end };
	return piece;
}

struct op_error *op_namer_image(struct op_namer *namer, struct op_module *module, uint32_t *image)
{
	if (!module->naming)
		OP_TRY(begin_naming(namer, module));
	if (module->naming->image == OP_NONE) {
		OP_TRY(store_header(namer, module->naming, module->header.problem));
		OP_TRY(keep_if_fleeting(namer, module->naming, true));
	}
	*image = module->naming->image;
	return NULL;
}

bool op_namer_has_read(const struct op_module *module)
{
	return module->naming && !module->naming->awaits_table;
}

struct op_error *op_namer_read(struct op_namer *namer, struct op_module *module)
{
	uint32_t unused;

	OP_TRY(op_namer_image(namer, module, &unused));
	return op_namer_collect(namer, true);
}

struct op_error *op_namer_add(struct op_namer *namer, struct op_site *site)
{
	struct op_frame frame = { .offset = site->offset };

	OP_TRY(op_namer_image(namer, site->module, &frame.image));
	OP_TRY(op_writer_frame(namer->writer, frame, &site->frame));

	struct op_naming *naming = site->module->naming;
	return naming->awaits_table ? op_vec_push(&naming->waiting, site->offset)
				    : store_symbol(namer, naming, site->offset);
}

static struct op_error *adopt_table(struct op_namer *namer, struct op_naming *naming, int table)
{
	struct stat status;
	void *bytes = fstat(table, &status)
			      ? MAP_FAILED
			      : mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, table, 0);

	if (bytes == MAP_FAILED)
		return op_error_errno("cannot map the symbols of %s", naming->module->header.path);
	naming->mapped = (struct op_bytes){ bytes, (size_t)status.st_size };
	OP_TRY(op_symtab_view(bytes, naming->mapped.size, &naming->table));
	OP_TRY_ALLOC(naming->stored = calloc(naming->table.count + 1, sizeof(*naming->stored)));
	op_vec_each(offset, &naming->waiting)
		OP_TRY(store_symbol(namer, naming, *offset));
	op_vec_free(&naming->waiting);
	return NULL;
}

struct op_error *op_namer_collect(struct op_namer *namer, bool wait)
{
	while (namer->jobs.count) {
		struct op_naming *oldest = namer->jobs.at[0];
		struct op_symbol_reply reply;

		send_jobs(namer);
		enum op_helper_news news =
			op_symbol_helper_receive(&namer->helper, wait && namer->jobs_sent, &reply);
		if (news == OP_HELPER_BUSY)
			return NULL;

		OP_AUTO_CLOSE int table = reply.table;
		oldest->awaits_table = false;
		oldest->module->users--;
		op_vec_drop_front(&namer->jobs, 1);
		if (news == OP_HELPER_DIED) {
			namer->jobs_sent = 0;
			op_symbol_helper_stop(&namer->helper);
			OP_TRY(op_symbol_helper_start(&namer->helper, namer->kallsyms_path));
			OP_TRY(store_header(namer, oldest,
					    "reading its symbols crashed or took too long"));
			continue;
		}
		namer->jobs_sent--;
		OP_TRY(table >= 0 ? adopt_table(namer, oldest, table)
				  : store_header(namer, oldest, reply.problem));
	}
	return NULL;
}
