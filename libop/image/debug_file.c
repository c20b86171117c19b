#include "libop/image/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <lzma.h>

#include "libop/base/file.h"
#include "libop/base/guard.h"

enum {
	OUR_ROOT = -1,
	MINI_DEBUG_LIMIT = 256 << 20,
	CHUNK = 256 << 10
};

static bool has_crc(const struct op_image *image, uint32_t expected)
{
	uint64_t size = op_image_info(image)->source.size;
	OP_AUTO_FREE uint8_t *chunk = malloc(CHUNK);
	uint32_t crc = 0;

	for (struct op_file_offset at = { 0 }; at.value < size; at.value += CHUNK) {
		size_t length = size - at.value < CHUNK ? size - at.value : CHUNK;

		if (!chunk || !op_image_read(image, at, chunk, length))
			return false;
		crc = lzma_crc32(chunk, length, crc);
	}
	return crc == expected;
}

/* The build id decides where there is one: a checksum means reading the whole file. */
static struct op_image *open_match(int root, const char *path, const struct op_build_id *id,
				   uint32_t crc, enum op_image_access access)
{
	OP_AUTO(op_image_close) struct op_image *candidate = NULL;
	struct op_image_source source = { .path = path };
	struct op_error *error = root == OUR_ROOT
					 ? op_guard_open(AT_FDCWD, path, OP_OWN_CHOICE, &source.fd)
					 : op_guard_open_under(root, path, &source.fd);

	if (!op_succeeded(error ?: op_image_open(source, access, &candidate)))
		return NULL;
	bool matches = *id->hex ? !strcmp(id->hex, op_image_info(candidate)->identity.build_id.hex)
				: has_crc(candidate, crc);
	return matches ? OP_TAKE(candidate) : NULL;
}

struct op_image *op_debug_file_open(const char *path, const struct op_build_id *id, uint32_t crc,
				    enum op_image_access access)
{
	return open_match(OUR_ROOT, path, id, crc, access);
}

static struct op_image *find_by_id(int root, const struct op_build_id *id,
				   enum op_image_access access)
{
	char path[PATH_MAX];

	if (strlen(id->hex) <= 2)
		return NULL;
	snprintf(path, sizeof(path), OP_DEBUG_ROOT "/.build-id/%.2s/%s.debug", id->hex,
		 id->hex + 2);
	return open_match(root, path, id, 0, access);
}

static struct op_image *find_by_link(int root, const struct op_image *image,
				     enum op_image_access access)
{
	static const struct {
		const char *before_folder, *after_folder;
	} places[] = { { "", ".debug/" }, { OP_DEBUG_ROOT, "" }, { "", "" } };
	const struct op_image_info *info = op_image_info(image);
	struct op_image *found = NULL;
	int folder_length = (int)(op_path_base(info->source.path) - info->source.path);
	GElf_Word crc;
	const char *link = dwelf_elf_gnu_debuglink(op_image_elf(image), &crc);

	for (size_t i = 0; link && !found && i < OP_COUNT_OF(places); i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s%.*s%s%s", places[i].before_folder, folder_length,
			 info->source.path, places[i].after_folder, link);
		if (strcmp(path, info->source.path) != 0)
			found = open_match(root, path, &info->identity.build_id, crc, access);
	}
	return found;
}

struct op_image *op_debug_file_by_link(const struct op_image *image, enum op_image_access access)
{
	return find_by_link(OUR_ROOT, image, access);
}

struct op_image *op_debug_file_find_under(int root, const struct op_image *image,
					  enum op_image_access access)
{
	return find_by_id(root, &op_image_info(image)->identity.build_id, access)
		       ?: find_by_link(root, image, access);
}

struct op_image *op_debug_file_find(const struct op_image *image, enum op_image_access access)
{
	return op_debug_file_find_under(OUR_ROOT, image, access);
}

static bool unpack_xz(const Elf_Data *packed, struct op_buffer *out)
{
	lzma_stream stream = { .next_in = packed->d_buf, .avail_in = packed->d_size };
	lzma_ret result = lzma_stream_decoder(&stream, MINI_DEBUG_LIMIT, 0);

	while (result == LZMA_OK && out->size < MINI_DEBUG_LIMIT &&
	       (stream.next_out = op_buffer_room(out, CHUNK))) {
		stream.avail_out = CHUNK;
		result = lzma_code(&stream, LZMA_FINISH);
		out->size = stream.total_out;
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END;
}

struct op_image *op_debug_file_unpack_mini(const struct op_image *image)
{
	struct op_image_source source = { .path = ".gnu_debugdata" };
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_image *mini;
	GElf_Shdr header;
	Elf_Data *packed = elf_rawdata(op_image_section(image, source.path, &header), NULL);

	if (packed && unpack_xz(packed, &bytes) &&
	    op_succeeded(op_file_from_bytes(bytes.bytes, bytes.size, &source.fd)) &&
	    op_succeeded(op_image_open(source, OP_IMAGE_MAP, &mini)))
		return mini;
	return NULL;
}
