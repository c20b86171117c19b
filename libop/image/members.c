#include "libop/image/members.h"

#include <limits.h>
#include <tar.h>
#include <unzip.h>

#include "libop/base/file.h"

OP_DEFINE_AUTO(unzFile, unzClose);
OP_DEFINE_AUTO(Elf *, elf_end);

void op_members_free(struct op_members *members)
{
	op_index_map_free(&members->by_offset);
	op_vec_free(&members->names);
	op_pool_free(&members->text);
	members->is_read = false;
}

/* The first name for an offset stands. */
static struct op_error *add(struct op_members *members, uint64_t offset, const char *name)
{
	uint32_t *index;

	OP_TRY(op_index_map_slot(&members->by_offset, offset, (uint32_t)members->names.count,
				 &index));
	if (*index < members->names.count)
		return NULL;
	OP_TRY_ALLOC(name = op_pool_copy(&members->text, name, strlen(name)));
	return op_vec_push(&members->names, name);
}

static struct op_error *add_zip_members(struct op_members *members, int fd)
{
	char name[PATH_MAX];
	unz_file_info64 entry;

	snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
	OP_AUTO(unzClose) unzFile zip = unzOpen64(name);
	for (int status = unzGoToFirstFile(zip); status == UNZ_OK; status = unzGoToNextFile(zip)) {
		if (unzGetCurrentFileInfo64(zip, &entry, name, sizeof(name) - 1, NULL, 0, NULL,
					    0) ||
		    entry.compression_method || entry.size_filename >= sizeof(name) - 1 ||
		    unzOpenCurrentFile(zip))
			continue;
		uint64_t offset = unzGetCurrentFileZStreamPos64(zip);
		unzCloseCurrentFile(zip);
		OP_TRY(add(members, offset, name));
	}
	return NULL;
}

static struct op_error *add_ar_members(struct op_members *members, Elf *archive, int fd)
{
	for (Elf_Cmd command = ELF_C_READ; command != ELF_C_NULL;) {
		OP_AUTO(elf_end) Elf *member = elf_begin(fd, command, archive);
		const Elf_Arhdr *header = member ? elf_getarhdr(member) : NULL;

		if (header)
			OP_TRY(add(members, (uint64_t)elf_getbase(member), header->ar_name));
		command = elf_next(member);
	}
	return NULL;
}

static bool holds_magic(int fd, uint64_t offset)
{
	char bytes[SELFMAG];

	return op_file_read_at(fd, offset, bytes, SELFMAG) && !memcmp(bytes, ELFMAG, SELFMAG);
}

/* What `ld -b binary` and .incbin leave is a label, or an array of some size. */
static struct op_error *add_labels(struct op_members *members, Elf *elf, Elf_Scn *table,
				   size_t names, int fd)
{
	Elf_Data *data = elf_getdata(table, NULL);
	GElf_Shdr section;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);

		if ((type != STT_NOTYPE && type != STT_OBJECT) ||
		    (symbol.st_size && symbol.st_size < sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr)) ||
		    !symbol.st_shndx || !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section))
			continue;
		uint64_t offset = symbol.st_value - section.sh_addr + section.sh_offset;
		const char *name =
			holds_magic(fd, offset) ? elf_strptr(elf, names, symbol.st_name) : NULL;
		/* The end of one image is often the start of the next. */
		if (name && *name && offset && *name != '$' && !strcasestr(name, "_end") &&
		    !strcasestr(name, "_stop"))
			OP_TRY(add(members, offset, name));
	}
	return NULL;
}

static struct op_error *read_container(struct op_members *members, int fd)
{
	OP_AUTO(elf_end) Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr header;

	OP_TRY(add_zip_members(members, fd));
	if (elf_kind(elf) == ELF_K_AR)
		return add_ar_members(members, elf, fd);
	for (Elf_Scn *section = NULL;
	     elf_kind(elf) == ELF_K_ELF && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			OP_TRY(add_labels(members, elf, section, header.sh_link, fd));
	return NULL;
}

static struct op_bytes spu_name(const struct op_image *image)
{
	static const char owner[] = "SPUNAME";
	size_t name_at, text_at;
	GElf_Shdr header;
	GElf_Nhdr note;
	Elf_Data *data = elf_getdata(op_image_section(image, ".note.spu_name", &header), NULL);

	if (!data || !gelf_getnote(data, 0, &note, &name_at, &text_at) ||
	    note.n_namesz != sizeof(owner) ||
	    memcmp((const char *)data->d_buf + name_at, owner, sizeof(owner)) != 0)
		return (struct op_bytes){ 0 };
	const char *text = (const char *)data->d_buf + text_at;
	return (struct op_bytes){ text, strnlen(text, note.n_descsz) };
}

/* A member's header is the block before it, and starts with its name. */
static struct op_bytes tar_name(const struct op_image_source *source, char block[512])
{
	enum {
		BLOCK = 512,
		NAME_SIZE = 100,
		MAGIC_AT = 257
	};

	if (source->embedded_offset % BLOCK || !source->embedded_offset ||
	    !op_file_read_at(source->fd, source->embedded_offset - BLOCK, block, BLOCK) ||
	    memcmp(block + MAGIC_AT, TMAGIC, strlen(TMAGIC)) != 0)
		return (struct op_bytes){ 0 };
	return (struct op_bytes){ block, strnlen(block, NAME_SIZE) };
}

struct op_error *op_members_name(struct op_members *members, const struct op_image *image,
				 const char **name)
{
	const struct op_image_source *source = &op_image_info(image)->source;
	struct op_bytes found = spu_name(image);
	char block[512];

	if (!found.size && source->embedded_offset) {
		if (!OP_EXCHANGE(members->is_read, true))
			OP_TRY(read_container(members, source->fd));
		const uint32_t *index =
			op_index_map_find(&members->by_offset, source->embedded_offset);
		if (index) {
			*name = members->names.at[*index];
			return NULL;
		}
		found = tar_name(source, block);
	}
	OP_TRY_ALLOC(*name = found.size ? op_pool_copy(&members->text, found.at, found.size)
					: op_pool_string(&members->text, op_image_soname(image)));
	return NULL;
}
