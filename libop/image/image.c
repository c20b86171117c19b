#include "libop/image/image.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/pool.h"
#include "libop/image/elf_section.h"
#include "libop/image/layout.h"

struct op_image {
	struct op_image_info info;
	char *path;
	struct op_bytes embedded; /* a mapping */
	Elf *elf;
};

static struct op_error *not_elf(const struct op_image *image)
{
	return op_error_new(OP_ECORRUPT, "%s is not a valid ELF image", image->path);
}

static struct op_error *identify(struct op_image *image)
{
	struct op_identity *identity = &image->info.identity;
	struct stat status;

	if (fstat(image->info.source.fd, &status))
		return op_error_errno("cannot examine %s", image->path);
	identity->container_size = (uint64_t)status.st_size;
	identity->container_mtime_ns = op_timespec_ns(status.st_mtim);
	identity->container_ctime_ns = op_timespec_ns(status.st_ctim);
	image->info.device = status.st_dev;
	if (!image->info.source.embedded_offset && !image->info.source.size)
		image->info.source.size = identity->container_size;
	return NULL;
}

/* libelf reads a descriptor only from its start. A private mapping lets it convert in place. */
static struct op_error *load_embedded(struct op_image *image, enum op_image_access access)
{
	struct op_image_source *source = &image->info.source;
	uint64_t container_size = image->info.identity.container_size;
	const char *problem =
		source->embedded_offset < container_size
			? op_elf_measure(op_bytes_in_file(&source->fd, source->embedded_offset),
					 container_size - source->embedded_offset, &source->size)
			: "is past the end of the file";

	if (problem)
		return op_error_new(OP_ECORRUPT, "the image at 0x%" PRIx64 " in %s %s",
				    source->embedded_offset, image->path, problem);
	bool is_mapped = access == OP_IMAGE_MAP;
	size_t before = is_mapped ? source->embedded_offset % (uint64_t)getpagesize() : 0;
	void *bytes =
		mmap(NULL, before + source->size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | (is_mapped ? 0 : MAP_ANONYMOUS), is_mapped ? source->fd : -1,
		     is_mapped ? (off_t)(source->embedded_offset - before) : 0);
	if (bytes == MAP_FAILED)
		return op_error_errno("cannot read %s", image->path);
	image->embedded = (struct op_bytes){ bytes, before + source->size };
	if (is_mapped || op_image_read(image, (struct op_file_offset){ 0 }, bytes, source->size))
		image->elf = elf_memory((char *)bytes + before, source->size);
	return NULL;
}

static struct op_error *begin_elf(struct op_image *image, enum op_image_access access)
{
	elf_version(EV_CURRENT);
	if (image->info.source.embedded_offset)
		OP_TRY(load_embedded(image, access));
	else
		image->elf = elf_begin(image->info.source.fd,
				       access == OP_IMAGE_MAP ? ELF_C_READ_MMAP : ELF_C_READ, NULL);
	return image->elf && elf_kind(image->elf) == ELF_K_ELF ? NULL : not_elf(image);
}

static struct op_error *take_code_sections(struct op_image *image)
{
	GElf_Shdr code;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &code) && code.sh_flags & SHF_EXECINSTR &&
		    code.sh_type != SHT_NOBITS && code.sh_size <= UINT64_MAX - code.sh_offset)
			OP_TRY(op_vec_push(&image->info.segments,
					   (struct op_segment){ { code.sh_offset,
								  code.sh_offset + code.sh_size },
								code.sh_addr }));
	return NULL;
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
	info->is_cut_short = header.e_shoff >= info->source.size;
	info->is_relocatable = header.e_type == ET_REL;

	for (size_t i = 0; i < count; i++) {
		GElf_Phdr load;

		if (!gelf_getphdr(image->elf, (int)i, &load))
			return not_elf(image);
		if (load.p_type != PT_LOAD || load.p_filesz > UINT64_MAX - load.p_offset)
			continue;
		struct op_segment segment = { { load.p_offset, load.p_offset + load.p_filesz },
					      load.p_vaddr };
		OP_TRY(op_vec_push(&info->loads, segment));
		if (load.p_flags & PF_X)
			OP_TRY(op_vec_push(&info->segments, segment));
	}
	if (!info->segments.count)
		OP_TRY(take_code_sections(image));

	ssize_t size = dwelf_elf_gnu_build_id(image->elf, &build_id);
	if (size > 0)
		info->identity.build_id = op_build_id_from_bytes(build_id, (size_t)size);
	return NULL;
}

struct op_error *op_image_open_container(struct op_image_source source, struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = calloc(1, sizeof(*image));

	if (!image) {
		close(source.fd);
		return op_error_nomem();
	}
	image->info.source = source;
	OP_TRY_ALLOC(image->info.source.path = image->path = strdup(source.path));
	OP_TRY(identify(image));
	*out = OP_TAKE(image);
	return NULL;
}

struct op_error *op_image_open(struct op_image_source source, enum op_image_access access,
			       struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	OP_TRY(op_image_open_container(source, &image));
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
	op_vec_free(&image->info.loads);
	if (image->embedded.at)
		munmap((void *)image->embedded.at, image->embedded.size);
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
	return op_elf_section(image->elf, name, header);
}

const char *op_image_section_name_at(const struct op_image *image, struct op_image_addr address)
{
	GElf_Shdr header;
	size_t names;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR &&
		    address.value - header.sh_addr < header.sh_size &&
		    !elf_getshdrstrndx(image->elf, &names))
			return elf_strptr(image->elf, names, header.sh_name);
	return NULL;
}

const char *op_image_soname(const struct op_image *image)
{
	GElf_Shdr header = { 0 };
	GElf_Dyn entry;
	Elf_Data *dynamic = elf_getdata(op_image_section(image, ".dynamic", &header), NULL);

	for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return elf_strptr(image->elf, header.sh_link, entry.d_un.d_val) ?: "";
	return "";
}

bool op_image_read(const struct op_image *image, struct op_file_offset offset, void *bytes,
		   size_t size)
{
	const struct op_image_source *source = &image->info.source;

	return offset.value <= source->size && size <= source->size - offset.value &&
	       op_file_read_at(source->fd, source->embedded_offset + offset.value, bytes, size);
}
