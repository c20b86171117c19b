#include "config.h" /* bfd.h insists on it */

#include "libop/image/plt.h"

#include <bfd.h>
#include <stdarg.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "libop/base/cursor.h"

/* The usual size. Where stubs are shorter, the next one's start cuts in. */
enum {
	STUB_SIZE = 16
};

OP_DEFINE_AUTO(bfd *, bfd_close);

/*
 * The image as libbfd is shown it. To name stubs it loads and sorts every dynamic relocation, and
 * in a large library nearly all are relative ones, which name nothing. That took two thirds of the
 * time to read libLLVM's symbols. So the header of .rela.dyn is shown without them.
 */
struct stream {
	const struct op_image *image;
	file_ptr patched_at; /* 0 for nowhere */
	Elf64_Shdr patch;
};

/* Linkers put them first, and say how many there are. */
static uint64_t count_relative_relocations(const struct op_image *image)
{
	GElf_Shdr header;
	GElf_Dyn entry;
	Elf_Data *dynamic = elf_getdata(op_image_section(image, ".dynamic", &header), NULL);

	for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
		if (entry.d_tag == DT_RELACOUNT)
			return entry.d_un.d_val;
	return 0;
}

static struct stream stream_over(const struct op_image *image)
{
	const struct op_image_info *info = op_image_info(image);
	uint64_t skipped = count_relative_relocations(image) * sizeof(Elf64_Rela);
	struct stream stream = { image };
	Elf_Scn *section = op_image_section(image, ".rela.dyn", &stream.patch);
	GElf_Ehdr file;

	if (info->word_size != 8 || info->big_endian != OP_HOST_IS_BIG_ENDIAN || !section ||
	    skipped >= stream.patch.sh_size || !gelf_getehdr(op_image_elf(image), &file))
		return stream;
	stream.patched_at = (file_ptr)(file.e_shoff + elf_ndxscn(section) * file.e_shentsize);
	stream.patch.sh_addr += skipped;
	stream.patch.sh_offset += skipped;
	stream.patch.sh_size -= skipped;
	return stream;
}

static void *stream_open(bfd *file, void *stream)
{
	(void)file;
	return stream;
}

static file_ptr stream_size(const struct stream *stream)
{
	return (file_ptr)op_image_info(stream->image)->source.size;
}

static file_ptr stream_read(bfd *file, void *context, void *bytes, file_ptr size, file_ptr offset)
{
	const struct stream *stream = context;
	file_ptr into = stream->patched_at - offset;

	(void)file;
	size = MAX(MIN(size, stream_size(stream) - offset), 0);
	if (!op_image_read(stream->image, (struct op_file_offset){ (uint64_t)offset }, bytes,
			   (size_t)size))
		return -1;
	if (stream->patched_at && into >= 0 && into <= size - (file_ptr)sizeof(stream->patch))
		memcpy((char *)bytes + into, &stream->patch, sizeof(stream->patch));
	return size;
}

static int stream_stat(bfd *file, void *stream, struct stat *status)
{
	(void)file;
	*status = (struct stat){ .st_size = stream_size(stream) };
	return 0;
}

static void stay_quiet(const char *format, va_list arguments)
{
	(void)format;
	(void)arguments;
}

/* Here libbfd 2.40 passes over the handler, and prints names from a damaged file as they are. */
static bool is_object(bfd *file)
{
	static FILE *nowhere;

	nowhere = nowhere ?: fopencookie(NULL, "w", (cookie_io_functions_t){ 0 });
	FILE *errors = OP_EXCHANGE(stderr, nowhere ?: stderr);
	bool is_known = bfd_check_format(file, bfd_object);

	stderr = errors;
	return is_known;
}

static bfd *open_bfd(struct stream *stream)
{
	bfd_init();
	bfd_set_error_handler(stay_quiet);
	return bfd_openr_iovec(op_image_info(stream->image)->source.path, NULL, stream_open, stream,
			       stream_read, NULL, stream_stat);
}

/* libbfd calls a stub for one of the image's own IFUNCs "*ABS*+0xRESOLVER@plt". */
static const char *stub_target(const char *name, asymbol *const *dynamic, long dynamic_count)
{
	static const char prefix[] = "*ABS*+0x";
	const char *best = NULL;

	if (strncmp(name, prefix, strlen(prefix)) != 0)
		return name;
	bfd_vma resolver = strtoull(name + strlen(prefix), NULL, 16);
	for (long i = 0; i < dynamic_count; i++)
		if ((dynamic[i]->flags & BSF_GNU_INDIRECT_FUNCTION) &&
		    bfd_asymbol_value(dynamic[i]) == resolver &&
		    (!best || strspn(dynamic[i]->name, "_") < strspn(best, "_")))
			best = dynamic[i]->name;
	return best;
}

struct op_error *op_plt_read(const struct op_image *image, struct op_pool *pool,
			     op_plt_stub_vec *stubs)
{
	struct stream stream = stream_over(image);
	OP_AUTO(bfd_close) bfd *file = open_bfd(&stream);

	if (!file || !is_object(file))
		return NULL;
	long room = bfd_get_dynamic_symtab_upper_bound(file);
	if (room <= 0)
		return NULL;

	OP_AUTO_FREE asymbol **dynamic = malloc((size_t)room);
	OP_AUTO_FREE asymbol *made = NULL;
	OP_TRY_ALLOC(dynamic);
	long dynamic_count = bfd_canonicalize_dynamic_symtab(file, dynamic);
	long count = bfd_get_synthetic_symtab(file, 0, NULL, dynamic_count, dynamic, &made);
	for (long i = 0; i < count; i++) {
		const char *target = stub_target(made[i].name, dynamic, dynamic_count);
		const asection *section = made[i].section;
		uint64_t start = bfd_asymbol_value(&made[i]);
		uint64_t section_end = bfd_section_vma(section) + bfd_section_size(section);
		struct op_plt_stub stub = { { start, MIN(start + STUB_SIZE, section_end) }, NULL };

		if (!target)
			continue;
		OP_TRY_ALLOC(stub.name = op_pool_printf(pool, "%.*s@plt", (int)strcspn(target, "@"),
							target));
		OP_TRY(op_vec_push(stubs, stub));
	}
	return NULL;
}

bool op_plt_holds(const struct op_image *image, struct op_image_addr address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		GElf_Shdr header;

		if (op_image_section(image, names[i], &header) &&
		    address.value - header.sh_addr < header.sh_size)
			return true;
	}
	return false;
}
