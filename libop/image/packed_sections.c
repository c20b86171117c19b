#include "libop/image/packed_sections.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
	COMPRESSED_WITH_ZSTD = 2, /* glibc names it from 2.37 on */
	/* Deflate's limit. Debug information stays below 30. */
	GREATEST_RATIO = 1032,
};

OP_DEFINE_AUTO(struct libdeflate_decompressor *, libdeflate_free_decompressor);

static bool is_needed(const char *name)
{
	static const char *const needed[] = { "abbrev",	     "addr",   "info",	   "line",
					      "line_str",    "ranges", "rnglists", "str",
					      "str_offsets", "types" };

	for (size_t i = 0; i < OP_COUNT_OF(needed); i++)
		if (!strcmp(name, needed[i]))
			return true;
	return false;
}

static bool unpack(unsigned method, struct op_bytes packed, void *bytes, size_t size)
{
	if (method == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(bytes, size, packed.at, packed.size) == size;

	OP_AUTO(libdeflate_free_decompressor)
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	return inflater &&
	       !libdeflate_zlib_decompress(inflater, packed.at, packed.size, bytes, size, NULL);
}

static struct op_error *unpack_section(const struct op_image *image, Elf_Scn *section,
				       Elf_Data *data, struct op_pool *pool)
{
	const char *path = op_image_info(image)->source.path;
	size_t skipped = gelf_fsize(op_image_elf(image), ELF_T_CHDR, 1, EV_CURRENT);
	GElf_Chdr header;

	if (!gelf_getchdr(section, &header) || header.ch_size / GREATEST_RATIO > data->d_size)
		return op_error_new(OP_ECORRUPT, "a debug section of %s has a bad header", path);
	if (header.ch_type != ELFCOMPRESS_ZLIB && header.ch_type != COMPRESSED_WITH_ZSTD)
		return op_error_new(OP_EUNSUPPORTED,
				    "%s is compressed by method %u, and not with zlib or zstd",
				    path, header.ch_type);

	struct op_bytes packed = { (const char *)data->d_buf + skipped, data->d_size - skipped };
	void *bytes = op_pool_alloc(pool, header.ch_size);
	if (!bytes)
		return op_error_new(OP_EUNSUPPORTED, "%s does not fit in memory, unpacked", path);
	if (!unpack(header.ch_type, packed, bytes, header.ch_size))
		return op_error_new(OP_ECORRUPT, "a debug section of %s cannot be unpacked", path);
	data->d_buf = bytes;
	data->d_size = header.ch_size;
	return NULL;
}

struct op_error *op_image_unpack_line_sections(struct op_image *image, struct op_pool *pool)
{
	static const char prefix[] = ".debug_";
	Elf *elf = op_image_elf(image);
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		const char *name = elf_strptr(elf, names, header.sh_name);
		Elf_Data *data = elf_getdata(section, NULL);
		if (!name || !data || strncmp(name, prefix, strlen(prefix)) != 0)
			continue;
		if (is_needed(name + strlen(prefix)))
			OP_TRY(unpack_section(image, section, data, pool));
		else
			data->d_size = 0;
		data->d_type = ELF_T_BYTE;
		header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
		header.sh_size = data->d_size;
		gelf_update_shdr(section, &header);
	}
	return NULL;
}
