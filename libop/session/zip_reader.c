#include "libop/session/zip_reader.h"

#include <limits.h>
#include <sys/stat.h>
#include <unzip.h>

#include "libop/base/cursor.h"
#include "libop/base/file.h"
#include "libop/base/pool.h"

enum {
	CHUNK = 256 << 10
};

OP_MAP_WITH(member_map, struct op_bytes, unz64_file_pos, OP_HASH_SPAN, OP_EQUAL_SPAN);

struct op_zip_reader {
	unzFile zip;
	struct member_map members; /* unzLocateFile() would read the whole list each time */
	struct op_pool names;
};
OP_DEFINE_AUTO(struct op_zip_reader *, op_zip_reader_close);

static struct op_error *not_an_archive(const char *path)
{
	return op_error_remedy(
		op_error_new(OP_ECORRUPT, "%s is not an opsis archive, or is cut short", path),
		"copy it again, or if it is a perf.data, use 'opsis import'");
}

static struct op_error *list_members(struct op_zip_reader *reader, const char *path)
{
	int status = unzGoToFirstFile(reader->zip);

	for (; status == UNZ_OK; status = unzGoToNextFile(reader->zip)) {
		char name[PATH_MAX] = "";
		unz64_file_pos position, *slot;

		if (unzGetCurrentFileInfo64(reader->zip, NULL, name, sizeof(name) - 1, NULL, 0,
					    NULL, 0) ||
		    unzGetFilePos64(reader->zip, &position))
			break;
		struct op_bytes key = { op_pool_copy(&reader->names, name, strlen(name)),
					strlen(name) };
		OP_TRY_ALLOC(key.at);
		OP_TRY(member_map_slot(&reader->members, key, position, &slot));
	}
	return status == UNZ_END_OF_LIST_OF_FILE ? NULL : not_an_archive(path);
}

struct op_error *op_zip_reader_open(const char *path, struct op_zip_reader **out)
{
	OP_AUTO(op_zip_reader_close) struct op_zip_reader *reader = calloc(1, sizeof(*reader));

	OP_TRY_ALLOC(reader);
	if (access(path, R_OK))
		return op_error_errno("cannot read %s", path);
	reader->zip = unzOpen64(path);
	OP_TRY(reader->zip ? list_members(reader, path) : not_an_archive(path));
	*out = OP_TAKE(reader);
	return NULL;
}

void op_zip_reader_close(struct op_zip_reader *reader)
{
	if (!reader)
		return;
	unzClose(reader->zip);
	member_map_free(&reader->members);
	op_pool_free(&reader->names);
	free(reader);
}

static time_t mtime_in(const void *extra_fields, size_t size)
{
	struct op_cursor in = op_cursor_over(extra_fields, size, "extra fields");

	while (op_cursor_left(&in) && !in.failed) {
		uint16_t type = op_cursor_u16(&in);
		struct op_cursor field = op_cursor_slice(&in, op_cursor_u16(&in));

		if (type == OP_ZIP_TIME_FIELD && op_cursor_u8(&field) & OP_ZIP_HAS_MTIME)
			return op_cursor_u32(&field);
	}
	return 0;
}

static struct op_error *damaged(const char *name)
{
	return op_error_remedy(op_error_new(OP_ECORRUPT, "%s is damaged in the archive", name),
			       "copy the archive again");
}

static struct op_error *copy_current(unzFile zip, const char *name, int fd)
{
	OP_AUTO_FREE char *chunk = malloc(CHUNK);
	int got;

	OP_TRY_ALLOC(chunk);
	if (unzOpenCurrentFile(zip))
		return damaged(name);
	while ((got = unzReadCurrentFile(zip, chunk, CHUNK)) > 0) {
		/* What was left out of an image is zeros, which need take no memory. */
		if (!*chunk && !memcmp(chunk, chunk + 1, (size_t)got - 1))
			lseek(fd, got, SEEK_CUR);
		else
			OP_TRY(op_file_write(fd, "a file in memory", chunk, (size_t)got));
	}
	return unzCloseCurrentFile(zip) || got < 0 ? damaged(name) : NULL;
}

struct op_error *op_zip_reader_unpack(struct op_zip_reader *reader, const char *name, int *out)
{
	const unz64_file_pos *position =
		member_map_find(&reader->members, (struct op_bytes){ name, strlen(name) });
	uint8_t extra_fields[128] = { 0 };
	OP_AUTO_CLOSE int fd = -1;
	unz_file_info64 member;

	*out = -1;
	if (!position)
		return NULL;
	if (unzGoToFilePos64(reader->zip, position) ||
	    unzGetCurrentFileInfo64(reader->zip, &member, NULL, 0, extra_fields,
				    sizeof(extra_fields), NULL, 0))
		return damaged(name);
	if (member.uncompressed_size > OP_ZIP_SIZE_LIMIT)
		return op_error_new(OP_EUNSUPPORTED, "%s in the archive has 4 GiB or more", name);
	OP_TRY(op_file_from_bytes("", 0, &fd));
	OP_TRY(copy_current(reader->zip, name, fd));

	/* minizip checks the CRC only of a member that has its stated size. */
	off_t size = lseek(fd, 0, SEEK_CUR);
	struct timespec mtime = { mtime_in(extra_fields, sizeof(extra_fields)) };
	if ((uint64_t)size != member.uncompressed_size)
		return damaged(name);
	if (ftruncate(fd, size) || futimens(fd, (struct timespec[]){ mtime, mtime }) ||
	    lseek(fd, 0, SEEK_SET))
		return op_error_errno("cannot unpack %s", name);
	*out = OP_TAKE_FD(fd);
	return NULL;
}
