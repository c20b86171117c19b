#include "daemon/pipeline/embedded/probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <xxhash.h>

#include "daemon/pipeline/containers.h"
#include "daemon/pipeline/maps.h"
#include "libop/base/file.h"
#include "libop/image/kept.h"
#include "libop/image/scan.h"
#include "libop/image/snapshot.h"
#include "libop/journal/event.h"

enum {
	PAGE = 4096,
	COMPARED_BYTES = 1024,
	HEADER_REACH = 64 << 20,
	/* Below the mapping lie only the image's header and tables, and then other things. */
	REACH_BELOW_MAPPING = 8 << 20,
	UNTOUCHED_REACH = 256 << 10,
};

static bool read_process(void *context, uint64_t address, void *to, size_t size)
{
	const struct op_probe *probe = context;

	return op_host_read_all(probe->modules->host, probe->tid,
				(struct op_runtime_addr){ address }, to, size);
}

static enum op_likeness compare(const struct op_probe *probe, const struct op_mapping *overlay,
				struct op_range addresses, bool has_same_build_id)
{
	uint8_t ours[COMPARED_BYTES], theirs[COMPARED_BYTES];
	size_t size = (size_t)MIN(addresses.end - addresses.start, sizeof(ours));

	if (!overlay->module->image ||
	    !read_process((void *)probe, addresses.start, theirs, size) ||
	    !op_image_read(overlay->module->image,
			   op_mapping_offset(overlay, (struct op_runtime_addr){ addresses.start }),
			   ours, size))
		return OP_CODE_UNREADABLE;
	size_t different = 0;
	for (size_t i = 0; i < size; i++)
		different += ours[i] != theirs[i];
	return op_code_is_alike(size, different, has_same_build_id) ? OP_CODE_SAME
								    : OP_CODE_DIFFERENT;
}

/* Two builds can share their code and not their names, so the build id is compared too. */
static enum op_likeness compare_build_ids(const struct op_probe *probe,
					  const struct op_mapping *overlay)
{
	const struct op_image *image = overlay->module->image;
	GElf_Shdr note;

	if (!image || !op_image_section(image, ".note.gnu.build-id", &note))
		return OP_CODE_UNREADABLE;
	uint64_t start = note.sh_offset - overlay->offset_less_address;
	struct op_range header = { start, start + sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU) };
	return compare(probe, overlay, header, false) == OP_CODE_SAME
		       ? compare(probe, overlay, (struct op_range){ start, start + note.sh_size },
				 false)
		       : OP_CODE_UNREADABLE;
}

enum op_likeness op_probe_compare(const struct op_probe *probe, const struct op_mapping *overlay)
{
	enum op_likeness id = compare_build_ids(probe, overlay);
	struct op_range around = overlay->addresses;

	around.start += probe->address.value - around.start -
			MIN(probe->address.value - around.start, COMPARED_BYTES / 2);
	/* Loaders change the ELF header, and so does a snapshot. */
	uint64_t offset = around.start + overlay->offset_less_address;
	if (offset < sizeof(Elf64_Ehdr))
		around.start = MIN(around.start + sizeof(Elf64_Ehdr) - offset, around.end);
	return id == OP_CODE_DIFFERENT ? id : compare(probe, overlay, around, id == OP_CODE_SAME);
}

/* The probe's address is at `offset` in `module`: cover the segment there, or the whole of a broken
 * image. */
static void cover(const struct op_probe *probe, struct op_module *module, uint64_t offset,
		  struct op_mapping *overlay)
{
	struct op_range offsets = { 0, module->image ? 0 : UINT64_MAX },
			mapped = probe->mapping->addresses;
	uint64_t address = probe->address.value;

	for (size_t i = 0; module->image && i < op_image_info(module->image)->segments.count; i++) {
		struct op_range code = op_image_info(module->image)->segments.at[i].offsets;

		if (offset >= code.start && offset < code.end)
			offsets = code;
	}
	if (offset >= offsets.end)
		return;
	*overlay = (struct op_mapping){
		{ address - MIN(offset - offsets.start, address - mapped.start),
		  address + MIN(offsets.end - offset, mapped.end - address) },
		offset - address,
		.module = module
	};
}

static bool is_in_own_text(const struct op_module *module, uint64_t offset)
{
	GElf_Shdr text;

	return module->image && op_image_section(module->image, ".text", &text) &&
	       offset - text.sh_offset < text.sh_size;
}

struct op_error *op_probe_container(const struct op_probe *probe, struct op_mapping *overlay)
{
	struct op_module *container = probe->mapping->module, *inner = NULL;
	uint64_t offset = op_mapping_offset(probe->mapping, probe->address).value;

	if (!is_in_own_text(container, offset))
		OP_TRY(op_container_find(probe->modules, container, offset, OP_LARGEST_INNER_IMAGE,
					 &inner));
	if (inner)
		cover(probe, inner, offset - inner->header.embedded_offset, overlay);
	/* A private mapping may have been written over. */
	if (overlay->module && op_probe_compare(probe, overlay) == OP_CODE_DIFFERENT)
		overlay->module = NULL;
	return NULL;
}

static struct op_error *try_neighbour(const struct op_probe *probe, const struct op_record *line,
				      struct op_mapping *overlay)
{
	struct op_mapping neighbour;
	struct op_file_offset offset;

	if (!line->text || overlay->module)
		return NULL;
	OP_TRY(op_modules_mapping(probe->modules, line, &neighbour));
	const struct op_image_info *info =
		neighbour.module->image ? op_image_info(neighbour.module->image) : NULL;

	/* Two segments may share a page of the file, so each is tried. */
	for (size_t i = 0; info && i < info->loads.count && !overlay->module; i++) {
		const struct op_segment *load = &info->loads.at[i];
		struct op_image_addr linked = {
			op_mapping_offset(&neighbour, probe->address).value - load->offsets.start +
			load->address
		};

		if (line->map.file_offset >= load->offsets.end ||
		    line->map.file_offset + PAGE <= load->offsets.start ||
		    !op_segments_offset(&info->segments, linked, &offset))
			continue;
		cover(probe, neighbour.module, offset.value, overlay);
		if (overlay->module && op_probe_compare(probe, overlay) != OP_CODE_SAME)
			overlay->module = NULL;
	}
	return NULL;
}

/* The caller frees it. NULL if they cannot be read. */
static char *maps_of(const struct op_probe *probe)
{
	char *maps = NULL;

	if (probe->modules->host->is_live)
		op_error_free(op_file_read_text(&maps, "/proc/%u/maps", probe->tid));
	return maps;
}

struct op_error *op_probe_neighbours(const struct op_probe *probe, struct op_mapping *overlay)
{
	struct op_record line = { OP_RECORD_MAP, probe->tid, probe->tid, .time = probe->time },
			 below = { 0 }, above = { 0 };
	OP_AUTO_FREE char *maps = maps_of(probe);

	for (char *rest = maps; rest && !above.text;) {
		if (!op_maps_parse(strsep(&rest, "\n"), &line) || !line.map.inode)
			continue;
		if (line.map.addresses.end <= probe->address.value)
			below = line;
		else if (line.map.addresses.start > probe->address.value)
			above = line;
	}
	OP_TRY(try_neighbour(probe, &below, overlay));
	return try_neighbour(probe, &above, overlay);
}

static struct op_error *hash_kept_parts(const struct op_image *image, const struct op_buffer *file,
					uint64_t *hash)
{
	OP_AUTO_VEC op_range_vec parts = { 0 };

	*hash = 0;
	OP_TRY(op_image_kept_parts(image, &parts));
	op_vec_each(part, &parts) {
		if (part->end <= file->size)
			*hash = XXH3_64bits_withSeed(file->bytes + part->start,
						     (size_t)(part->end - part->start), *hash);
	}
	return NULL;
}

/* `*module` is NULL unless `file` is an image with the `expected` build id, which may be "". */
static struct op_error *adopt(const struct op_probe *probe, const struct op_buffer *file,
			      const char *expected, struct op_module **module)
{
	struct op_image_source source = { .path = "memory" };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	uint64_t hash;

	*module = NULL;
	if (!file->size || !op_succeeded(op_file_from_bytes(file->bytes, file->size, &source.fd)) ||
	    !op_succeeded(op_image_open(source, OP_IMAGE_COPY, &image)) ||
	    !op_succeeded(hash_kept_parts(image, file, &hash)) ||
	    (*expected && strcmp(expected, op_image_info(image)->identity.build_id.hex) != 0))
		return NULL;
	return op_modules_from_memory(probe->modules, OP_TAKE(image), hash, probe->mapping->module,
				      module);
}

struct op_error *op_probe_spare(const struct op_probe *probe, uint64_t inode,
				struct op_module **module)
{
	OP_AUTO_FREE char *maps = maps_of(probe);
	OP_AUTO_BUFFER struct op_buffer file = { 0 };
	struct op_record line = { 0 };

	for (char *rest = maps; rest && !file.size;)
		if (op_maps_parse(strsep(&rest, "\n"), &line) == OP_MAPS_DATA &&
		    line.map.inode == inode && !line.map.file_offset &&
		    op_path_length_before_deleted(line.text) < strlen(line.text))
			OP_TRY(op_snapshot_take_file(
				(struct op_byte_source){ (void *)probe, line.map.addresses.start,
							 read_process },
				line.map.addresses.end - line.map.addresses.start, &file));
	return adopt(probe, &file, "", module);
}

static struct op_error *try_header(const struct op_probe *probe, uint64_t header,
				   struct op_mapping *overlay)
{
	const struct op_module *mapped = probe->mapping->module;
	OP_AUTO_BUFFER struct op_buffer file = { 0 };
	struct op_module *module;
	uint64_t offset;

	OP_TRY(op_snapshot_take((struct op_byte_source){ (void *)probe, header, read_process },
				probe->address.value - header, &file, &offset));
	/* The kernel may have told us what was mapped, before the file was rewritten in place. */
	bool is_claimed = !mapped->image && header == -probe->mapping->offset_less_address;
	OP_TRY(adopt(probe, &file, is_claimed ? mapped->header.identity.build_id.hex : "",
		     &module));
	if (module)
		cover(probe, module, offset, overlay);
	return NULL;
}

/* Reading a page of shared memory that was never touched would allocate it. */
static bool may_read(const struct op_probe *probe, int page_map, uint64_t page)
{
	const uint64_t present_or_swapped = UINT64_C(3) << 62;
	uint64_t start = probe->mapping->addresses.start, entry;

	/* The header of a mapped file need not have been touched. */
	if (probe->mapping->module->header.kind == OP_IMAGE_FILE &&
	    (page == -probe->mapping->offset_less_address ||
	     page + UNTOUCHED_REACH - start <= UNTOUCHED_REACH))
		return true;
	return !op_file_read_at(page_map, page / (uint64_t)getpagesize() * sizeof(entry), &entry,
				sizeof(entry)) ||
	       entry & present_or_swapped;
}

struct op_error *op_probe_memory(const struct op_probe *probe, struct op_mapping *overlay)
{
	uint64_t start = probe->mapping->addresses.start, top = probe->address.value / PAGE * PAGE;
	uint64_t bottom =
		MAX(start - MIN(start, REACH_BELOW_MAPPING), top - MIN(top, HEADER_REACH));
	uint8_t bytes[PAGE + SELFMAG - 1] = { 0 };
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/pagemap", probe->tid);
	OP_AUTO_CLOSE int page_map =
		probe->modules->host->is_live ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	for (uint64_t page = top; page && page >= bottom && !overlay->module; page -= PAGE) {
		memcpy(bytes + PAGE, bytes, SELFMAG - 1);
		/* A loader may leave gaps between segments. */
		if (!may_read(probe, page_map, page) ||
		    !read_process((void *)probe, page, bytes, PAGE)) {
			if (page == top)
				break;
			continue;
		}
		for (const uint8_t *at = bytes;
		     !overlay->module && (at = op_find_elf_magic(at, bytes + sizeof(bytes))); at++)
			if (page + (uint64_t)(at - bytes) < probe->address.value)
				OP_TRY(try_header(probe, page + (uint64_t)(at - bytes), overlay));
	}
	return NULL;
}
