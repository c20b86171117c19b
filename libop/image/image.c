#include "libop/image/image.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"

struct op_image {
	struct op_image_info info;
	char *path;
	char *embedded_bytes; /* libelf reads a descriptor only from its start */
	Elf *elf;
};

static struct op_error *not_elf(const struct op_image *image)
{
	return op_error_new(OP_ECORRUPT, "%s is not a valid ELF image", image->path);
}

static struct op_error *begin_elf(struct op_image *image, enum op_image_access access)
{
	struct op_image_source *source = &image->info.source;
	struct stat status;

	if (fstat(source->fd, &status))
		return op_error_errno("cannot examine %s", image->path);
	uint64_t container_size = (uint64_t)status.st_size;
	image->info.identity.container_size = container_size;
	image->info.identity.container_mtime_ns = op_timespec_ns(status.st_mtim);
	image->info.identity.container_ctime_ns = op_timespec_ns(status.st_ctim);
	image->info.device = status.st_dev;
	if (source->embedded_offset >= container_size ||
	    source->size > container_size - source->embedded_offset)
		return not_elf(image);
	if (!source->size)
		source->size = container_size - source->embedded_offset;

	elf_version(EV_CURRENT);
	if (source->embedded_offset) {
		OP_TRY_ALLOC(image->embedded_bytes = malloc(source->size));
		if (op_image_read(image, (struct op_file_offset){ 0 }, image->embedded_bytes,
				  source->size))
			image->elf = elf_memory(image->embedded_bytes, source->size);
	} else {
		image->elf = elf_begin(source->fd,
				       access == OP_IMAGE_MAP ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	}
	return image->elf && elf_kind(image->elf) == ELF_K_ELF ? NULL : not_elf(image);
}

static struct op_error *read_headers(struct op_image *image)
{
	struct op_image_info *info = &image->info;
	const void *build_id;
	GElf_Ehdr header;
	size_t count;

	if (!gelf_getehdr(image->elf, &header) || elf_getphdrnum(image->elf, &count))
		return not_elf(image);
	info->machine = header.e_machine;
	info->word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	info->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	info->entry.value = header.e_entry;

	for (size_t i = 0; i < count; i++) {
		GElf_Phdr load;

		if (!gelf_getphdr(image->elf, (int)i, &load))
			return not_elf(image);
		if (load.p_type != PT_LOAD || !(load.p_flags & PF_X) ||
		    load.p_filesz > UINT64_MAX - load.p_offset)
			continue;
		struct op_segment segment = { { load.p_offset, load.p_offset + load.p_filesz },
					      load.p_vaddr };
		OP_TRY(op_vec_push(&info->segments, segment));
	}

	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &build_id);
	if (size > 0)
		info->identity.build_id = op_build_id_from_bytes(build_id, (size_t)size);
	return NULL;
}

struct op_error *op_image_open(struct op_image_source source, enum op_image_access access,
			       struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = calloc(1, sizeof(*image));

	if (!image) {
		close(source.fd);
		return op_error_nomem();
	}
	image->info.source = source;
	OP_TRY_ALLOC(image->info.source.path = image->path = strdup(source.path));
	OP_TRY(begin_elf(image, access));
	OP_TRY(read_headers(image));
	*out = OP_TAKE(image);
	return NULL;
}

struct op_error *op_image_open_path(const char *path, enum op_image_access access,
				    struct op_image **image)
{
	struct op_image_source source = { .path = path };

	OP_TRY(op_file_open_regular(path, &source.fd));
	return op_image_open(source, access, image);
}

void op_image_close(struct op_image *image)
{
	if (!image)
		return;
	elf_end(image->elf);
	op_close(&image->info.source.fd);
	op_vec_free(&image->info.segments);
	free(image->embedded_bytes);
	free(image->path);
	free(image);
}

const struct op_image_info *op_image_info(const struct op_image *image)
{
	return &image->info;
}

Elf *op_image_elf(const struct op_image *image)
{
	return image->elf;
}

struct op_error *op_image_check_unchanged(const struct op_image *image,
					  const struct op_identity *identity)
{
	struct stat status;

	if (fstat(image->info.source.fd, &status))
		return op_error_errno("cannot examine %s", image->path);
	if ((uint64_t)status.st_size != identity->container_size ||
	    op_timespec_ns(status.st_mtim) != identity->container_mtime_ns)
		return op_error_new(OP_EREFUSED, "the file was rewritten while it was in use");
	return NULL;
}

bool op_image_is_untouched(const struct op_image *image)
{
	struct stat status;

	return !fstat(image->info.source.fd, &status) &&
	       op_timespec_ns(status.st_ctim) == image->info.identity.container_ctime_ns;
}

Elf_Scn *op_image_section(const struct op_image *image, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
			continue;
		const char *found = elf_strptr(image->elf, names, header->sh_name);
		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

bool op_image_read(const struct op_image *image, struct op_file_offset offset, void *bytes,
		   size_t size)
{
	const struct op_image_source *source = &image->info.source;

	return offset.value <= source->size && size <= source->size - offset.value &&
	       op_file_read_at(source->fd, source->embedded_offset + offset.value, bytes, size);
}
