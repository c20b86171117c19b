#include "libop/image/debug_search.h"

#include <elfutils/libdwelf.h>

#include "libop/base/cursor.h"
#include "libop/base/file.h"
#include "libop/image/debug_file.h"

static bool has_code(const struct op_image *image)
{
	GElf_Shdr header;

	/* A debug file has the headers of the code's sections, without their bytes. */
	for (Elf_Scn *section = NULL; (section = elf_nextscn(op_image_elf(image), section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			return header.sh_type != SHT_NOBITS;
	return op_image_info(image)->segments.count;
}

bool op_image_meets(const struct op_image *image, enum op_debug_need need)
{
	GElf_Shdr header;

	if (!image)
		return false;
	switch (need) {
	case OP_NEED_SYMBOLS:
		return op_image_section(image, ".symtab", &header);
	case OP_NEED_LINES:
		return op_image_section(image, ".debug_info", &header) ||
		       op_image_section(image, ".zdebug_info", &header);
	case OP_NEED_CODE:
		return has_code(image);
	default:
		return true;
	}
}

static struct op_image *keep_if_it_serves(struct op_image *image,
					  const struct op_debug_query *query)
{
	if (op_image_meets(image, query->need))
		return image;
	op_image_close(image);
	return NULL;
}

static const char *link_of(const struct op_debug_query *query, uint32_t *crc)
{
	*crc = 0;
	return query->image && query->need != OP_NEED_CODE
		       ? dwelf_elf_gnu_debuglink(op_image_elf(query->image), crc)
		       : NULL;
}

OP_PRINTF(2, 3)
static struct op_image *try_path(const struct op_debug_query *query, const char *format, ...)
{
	va_list arguments;
	uint32_t crc;

	if (!link_of(query, &crc) && !*query->id.hex)
		return NULL;
	va_start(arguments, format);
	OP_AUTO_FREE char *path = op_vformat(format, arguments);
	va_end(arguments);
	return path ? keep_if_it_serves(op_debug_file_open(path, &query->id, crc, OP_IMAGE_MAP),
					query)
		    : NULL;
}

/* The usual names in a tree of debug files, which spare us reading all of it. */
static struct op_image *try_tree(const struct op_debug_query *query, const char *root,
				 const char *tree)
{
	const char *hex = query->id.hex;
	int folder_length = (int)(op_path_base(query->path) - query->path);
	struct op_image *found = NULL;
	uint32_t crc;
	const char *link = link_of(query, &crc);

	if (strlen(hex) > 2)
		found = try_path(query, "%s%s/.build-id/%.2s/%s%s", root, tree, hex, hex + 2,
				 query->need == OP_NEED_CODE ? "" : ".debug");
	if (!found && link)
		found = try_path(query, "%s%s/%.*s%s", root, tree, folder_length, query->path,
				 link);
	return found;
}

static struct op_error *index_file(void *context, const char *path)
{
	struct op_search *search = context;
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	if (!op_succeeded(op_image_open_path(path, OP_IMAGE_MAP, &image)))
		return NULL;
	OP_TRY_ALLOC(path = op_pool_copy(&search->text, path, strlen(path)));
	return op_vec_push(
		&search->debug_files,
		(struct op_listed_file){ path, op_image_info(image)->identity.build_id });
}

/* A single file may stand in for a folder. */
static struct op_error *index_folder(struct op_search *search, const char *folder)
{
	OP_TRY(index_file(search, folder));
	return op_file_walk(folder, OP_WALK_READABLE, index_file, search);
}

static struct op_image *try_listed(struct op_search *search, const struct op_debug_query *query)
{
	struct op_image *found = NULL;
	uint32_t crc;
	const char *link = link_of(query, &crc);

	if (!link && !*query->id.hex)
		return NULL;
	if (!OP_EXCHANGE(search->has_listed_debug_files, true))
		op_vec_each(folder, &search->debug_folders)
			op_error_free(index_folder(search, *folder));
	op_vec_each(file, &search->debug_files) {
		if (!found && (*query->id.hex ? !strcmp(query->id.hex, file->id.hex)
					      : !strcmp(link, op_path_base(file->path))))
			found = try_path(query, "%s", file->path);
	}
	return found;
}

struct op_image *op_debug_search_local(struct op_search *search, const struct op_debug_query *query)
{
	struct op_image *found = NULL;

	op_vec_each(folder, &search->debug_folders)
		found = found ?: try_tree(query, "", *folder);
	if (!found && search->root)
		found = try_tree(query, search->root, OP_DEBUG_ROOT);
	found = found ?: try_tree(query, "", OP_DEBUG_ROOT);
	if (!found && query->image && query->need != OP_NEED_CODE)
		found = keep_if_it_serves(op_debug_file_by_link(query->image, OP_IMAGE_MAP), query);
	if (!found && query->need == OP_NEED_SHARED_PART)
		found = try_path(query, "%s%s", search->root ?: "", query->path)
				?: try_path(query, "%s", query->path);
	return found ?: try_listed(search, query);
}

struct op_image *op_debug_search_remote(struct op_search *search,
					const struct op_debug_query *query)
{
	OP_AUTO_FREE char *path = op_debuginfod_fetch(
		&search->servers,
		query->need == OP_NEED_CODE ? OP_DOWNLOAD_IMAGE : OP_DOWNLOAD_DEBUG_FILE,
		&query->id, op_path_base(query->path));

	return path ? try_path(query, "%s", path) : NULL;
}

const char *op_debug_search_places(const struct op_search *search, struct op_pool *pool)
{
	const char *places = "";

	op_vec_each(folder, &search->debug_folders)
		places = places ? op_pool_printf(pool, "%s%s, ", places, *folder) : NULL;
	if (places && search->root)
		places = op_pool_printf(pool, "%s%s" OP_DEBUG_ROOT ", ", places, search->root);
	if (!places)
		return NULL;
	const char *failure = search->servers.failure;
	if (!search->servers.urls)
		return op_pool_printf(pool, "%s" OP_DEBUG_ROOT, places);
	return op_pool_printf(pool, "%s" OP_DEBUG_ROOT ", debuginfod%s%s%s", places,
			      failure ? " (" : "", failure ?: "", failure ? ")" : "");
}

bool op_image_shared_part(const struct op_image *image, struct op_debug_query *query)
{
	static const char name[] = ".gnu_debugaltlink";
	GElf_Shdr header;
	const Elf_Data *link = elf_rawdata(op_image_section(image, name, &header), NULL);

	if (!link)
		return false;
	struct op_cursor in = op_cursor_over(link->d_buf, link->d_size, name);
	const char *path = op_cursor_string(&in);
	size_t size = op_cursor_left(&in);
	const void *id = op_cursor_bytes(&in, size);

	if (in.failed)
		return false;
	*query = (struct op_debug_query){ OP_NEED_SHARED_PART, op_build_id_from_bytes(id, size),
					  path };
	return true;
}
