#include "libop/image/scan.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/image/layout.h"

enum {
	PIECE = 256 << 10,
	BLOCK = 128,
	/* A header that starts in a piece is read with it. */
	OVERLAP = sizeof(Elf64_Ehdr),
	FREE_TABLE_BYTES = 256 << 20,
};

struct scan {
	int fd;
	uint64_t file_size, table_bytes;
};

static bool read_counted(void *context, uint64_t position, void *to, size_t size)
{
	struct scan *scan = context;

	scan->table_bytes += size;
	return op_bytes_read(op_bytes_in_file(&scan->fd, position), 0, to, size);
}

static struct op_found_image judge(struct scan *scan, uint64_t offset, const uint8_t *bytes,
				   size_t size)
{
	struct op_found_image found = { offset, 0, "has no valid ELF header" };
	struct op_elf_layout header = { 0 };

	if (op_elf_layout_begin(&header, bytes, size))
		found.problem =
			op_elf_measure((struct op_byte_source){ scan, offset, read_counted },
				       scan->file_size - offset, &found.size);
	return found;
}

/* Compilers turn the inner loop into vector code, which is several times faster than memmem(). */
const uint8_t *op_find_elf_magic(const uint8_t *at, const uint8_t *end)
{
	for (; end - at >= BLOCK + SELFMAG; at += BLOCK) {
		uint8_t has_start = 0;

		for (size_t i = 0; i < BLOCK; i++)
			has_start |= (at[i] == ELFMAG0) & (at[i + 1] == ELFMAG1) &
				     (at[i + 3] == ELFMAG3);
		const uint8_t *found =
			has_start ? memmem(at, BLOCK + SELFMAG - 1, ELFMAG, SELFMAG) : NULL;
		if (found)
			return found;
	}
	return memmem(at, (size_t)(end - at), ELFMAG, SELFMAG);
}

struct op_error *op_scan_images(int fd, const char *path, struct op_range offsets,
				op_found_visitor *visit, void *context)
{
	OP_AUTO_FREE uint8_t *piece = malloc(PIECE + OVERLAP);
	struct stat status;

	OP_TRY_ALLOC(piece);
	if (fstat(fd, &status))
		return op_error_errno("cannot examine %s", path);
	struct scan scan = { fd, (uint64_t)status.st_size };
	offsets.end = MIN(offsets.end, scan.file_size);

	for (uint64_t start = offsets.start; start < offsets.end; start += PIECE) {
		size_t size = (size_t)MIN(PIECE + OVERLAP, scan.file_size - start);
		size_t searched = (size_t)MIN(size, MIN(PIECE, offsets.end - start) + SELFMAG - 1);
		off_t data = lseek(fd, (off_t)start, SEEK_DATA);

		if (data < 0 ? errno == ENXIO : (uint64_t)data >= start + PIECE)
			continue;
		errno = EIO;
		if (!op_file_read_at(fd, start, piece, size))
			return op_error_errno("cannot read %s", path);
		for (const uint8_t *at = piece; (at = op_find_elf_magic(at, piece + searched));
		     at += SELFMAG) {
			size_t into = (size_t)(at - piece);
			struct op_found_image found = judge(&scan, start + into, at, size - into);

			if (scan.table_bytes > FREE_TABLE_BYTES + 4 * (start + into))
				return op_error_new(OP_EUNSUPPORTED,
						    "the ELF headers in %s claim far more tables "
						    "than it has room for",
						    path);
			OP_TRY(visit(context, &found));
		}
	}
	return NULL;
}
