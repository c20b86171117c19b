#include "libop/session/zip_writer.h"

#include <sys/stat.h>
#include <zip.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/session/zip_reader.h"

/* A member near 4 GiB may pass that when it is deflated. */
#define ZIP64_FROM (UINT64_C(3) << 30)

enum {
	MADE_ON_UNIX = 3 << 8, /* so that unzip heeds the mode */
	MEMORY_LEVEL = 8,
};

struct op_zip_writer {
	int fd;
	zipFile zip;
};

static struct op_error *failed(void)
{
	return op_error_errno("cannot build the archive");
}

static struct op_error *check_size(const char *what, uint64_t size)
{
	if (size <= OP_ZIP_SIZE_LIMIT)
		return NULL;
	return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
					    "%s has 4 GiB or more, too much for a zip file", what),
			       "make a folder with oparchive instead");
}

struct op_error *op_zip_writer_open(struct op_zip_writer **out)
{
	OP_AUTO(op_zip_writer_close) struct op_zip_writer *writer = calloc(1, sizeof(*writer));
	char path[32];

	OP_TRY_ALLOC(writer);
	writer->fd = -1;
	OP_TRY(op_file_from_bytes("", 0, &writer->fd));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", writer->fd);
	if (!(writer->zip = zipOpen64(path, APPEND_STATUS_CREATE)))
		return failed();
	*out = OP_TAKE(writer);
	return NULL;
}

void op_zip_writer_close(struct op_zip_writer *writer)
{
	if (!writer)
		return;
	zipClose(writer->zip, NULL);
	op_close(&writer->fd);
	free(writer);
}

static zip_fileinfo describe(time_t mtime)
{
	zip_fileinfo info = { .external_fa = (uLong)(S_IFREG | S_IRUSR | S_IWUSR) << 16 };
	struct tm date = { 0 };

	/* The fields' types differ between versions of minizip. */
#define COPY(field) info.tmz_date.field = (__typeof__(info.tmz_date.field))date.field
	localtime_r(&mtime, &date);
	COPY(tm_sec), COPY(tm_min), COPY(tm_hour), COPY(tm_mday), COPY(tm_mon), COPY(tm_year);
	return info;
}

static struct op_error *write_chunk(void *zip, struct op_bytes chunk)
{
	return zipWriteInFileInZip(zip, chunk.at, (unsigned)chunk.size) ? failed() : NULL;
}

struct op_error *op_zip_writer_put(void *context, const struct op_member *member)
{
	const struct op_zip_writer *writer = context;
	OP_AUTO_BUFFER struct op_buffer field = { 0 };
	uint64_t mtime = member->mtime_ns / OP_SECOND;
	zip_fileinfo info = describe((time_t)mtime);

	OP_TRY(check_size(member->origin ?: member->name, member->size));
	op_buffer_uint(&field, OP_ZIP_TIME_FIELD, sizeof(uint16_t));
	op_buffer_uint(&field, sizeof(uint8_t) + sizeof(uint32_t), sizeof(uint16_t));
	op_buffer_uint(&field, OP_ZIP_HAS_MTIME, sizeof(uint8_t));
	op_buffer_uint(&field, mtime, sizeof(uint32_t));
	OP_TRY(op_buffer_check(&field));
	if (zipOpenNewFileInZip4_64(writer->zip, member->name, &info, field.bytes, (uInt)field.size,
				    field.bytes, (uInt)field.size, NULL,
				    member->is_compressed ? 0 : Z_DEFLATED, Z_BEST_SPEED, false,
				    -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY, NULL, 0,
				    MADE_ON_UNIX, 0, member->size >= ZIP64_FROM))
		return failed();
	OP_TRY(op_member_read(member, write_chunk, writer->zip));
	return zipCloseFileInZip(writer->zip) ? failed() : NULL;
}

struct op_error *op_zip_writer_finish(struct op_zip_writer *writer, struct op_member *whole)
{
	struct stat status;

	if (zipClose(OP_TAKE(writer->zip), NULL) || fstat(writer->fd, &status))
		return failed();
	*whole = (struct op_member){ "the archive", .fd = writer->fd,
				     .size = (uint64_t)status.st_size };
	return check_size(whole->name, whole->size);
}
