#include "daemon/pipeline/locate.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/resource.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/guard.h"

/* Older kernel headers lack these. */
#define BCACHEFS_TYPE 0xca451a4e
#define CEPH_TYPE 0x00c36400

enum {
	VDSO_LIMIT = 1 << 20
};

static struct op_error *replaced(void)
{
	return op_error_new(OP_EREFUSED,
			    "the file was replaced or changed before it could be read");
}

/* These give stat() another device than a mapping has. */
static bool hides_device(int fd)
{
	static const uint32_t types[] = { OVERLAYFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, BCACHEFS_TYPE,
					  CEPH_TYPE };

	return op_guard_is_on(fd, types, OP_COUNT_OF(types));
}

/*
 * Without a build id: the same inode, unchanged since it was mapped. Removing a file sets its
 * ctime, so then only its mtime tells.
 */
static bool is_same_inode(const struct op_host *host, const struct op_record *record, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || status.st_ino != record->map.inode ||
	    (record->map.device && status.st_dev != record->map.device && !hides_device(fd)))
		return false;
	uint64_t changed = op_timespec_ns(status.st_nlink ? status.st_ctim : status.st_mtim);
	/* A time in the future is from a file server's clock, and tells nothing. */
	return changed <= record->time + host->time_to_1970 ||
	       changed > op_clock_read(CLOCK_REALTIME);
}

struct op_error *op_locate_open(int fd, const char *path, struct op_image **image)
{
	struct op_image_source source = { fd, .path = path };
	char magic[SELFMAG];

	if (op_file_read_at(fd, 0, magic, SELFMAG) && !memcmp(magic, ELFMAG, SELFMAG))
		return op_image_open(source, OP_IMAGE_COPY, image);
	return op_image_open_container(source, image);
}

static struct op_error *try_path(const struct op_host *host, const struct op_record *record,
				 const char *candidate, const char *path, struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	const char *build_id = record->map.build_id.hex;
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_guard_open(AT_FDCWD, candidate, OP_OWN_CHOICE, &fd));
	if (!*build_id && !is_same_inode(host, record, fd))
		return replaced();
	OP_TRY(op_locate_open(OP_TAKE_FD(fd), path, &image));
	if (*build_id && strcmp(build_id, op_image_info(image)->identity.build_id.hex) != 0)
		return replaced();
	*out = OP_TAKE(image);
	return NULL;
}

/* Without privilege, this is the only way to a library that has no name. */
static bool try_descriptors(const struct op_host *host, const struct op_record *record,
			    const char *path, struct op_image **image)
{
	char link[PATH_MAX], target[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/%u/fd", record->tid);
	OP_AUTO(closedir) DIR *listing = opendir(link);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		ssize_t length =
			readlinkat(dirfd(listing), entry->d_name, target, sizeof(target) - 1);

		target[length < 0 ? 0 : length] = '\0';
		target[op_path_length_before_deleted(target)] = '\0';
		snprintf(link, sizeof(link), "/proc/%u/fd/%s", record->tid, entry->d_name);
		if (!strcmp(op_path_base(target), op_path_base(path)) &&
		    op_succeeded(try_path(host, record, link, path, image)))
			return true;
	}
	return false;
}

struct op_error *op_locate_file(const struct op_host *host, const struct op_record *record,
				const char *path, struct op_image **image)
{
	char candidates[4][PATH_MAX + 32];
	struct op_range addresses = record->map.addresses;
	struct op_error *reason = NULL;
	size_t count = 0;

	if (host->find_file)
		return host->find_file(host->context, record, path, image);
	/* Its own root comes first: it may be in a chroot or another mount namespace. */
	if (host->is_live)
		snprintf(candidates[count++], sizeof(*candidates), "/proc/%u/root%s", record->tid,
			 path);
	size_t plain = count;
	snprintf(candidates[count++], sizeof(*candidates), "%s", path);
	/* These reach a file that was deleted; the second needs privilege. */
	if (host->is_live) {
		snprintf(candidates[count++], sizeof(*candidates), "/proc/%u/exe", record->tid);
		snprintf(candidates[count++], sizeof(*candidates),
			 "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, record->tid, addresses.start,
			 addresses.end);
	}

	for (size_t i = 0; i < count; i++) {
		struct op_error *error = try_path(host, record, candidates[i], path, image);

		if (!error) {
			op_error_free(reason);
			return NULL;
		}
		op_error_free(i == plain ? OP_EXCHANGE(reason, error) : error);
	}
	if (host->is_live && try_descriptors(host, record, path, image))
		op_error_free(OP_TAKE(reason));
	return reason;
}

struct op_error *op_locate_vdso(const struct op_host *host, const struct op_record *record,
				struct op_pool *pool, struct op_bytes *contents,
				struct op_image **image)
{
	struct op_range addresses = record->map.addresses;
	struct op_image_source source = { .path = record->text };
	uint64_t size = addresses.end - addresses.start;

	*contents = host->vdso;
	if (host->find_vdso) {
		OP_TRY(host->find_vdso(host->context, record, contents));
	} else if (addresses.start <= UINT32_MAX || !contents->size) {
		OP_AUTO_FREE void *copy = size <= VDSO_LIMIT ? malloc(size) : NULL;
		struct op_runtime_addr start = { addresses.start };

		*contents = (struct op_bytes){ 0 };
		if (!copy || !op_host_read_all(host, record->tid, start, copy, size))
			return op_error_new(OP_EREFUSED, "the process's memory could not be read");
		OP_TRY_ALLOC(contents->at = op_pool_intern(pool, copy, size));
		contents->size = size;
	}
	OP_TRY(op_file_from_bytes(contents->at, contents->size, &source.fd));
	return op_image_open(source, OP_IMAGE_COPY, image);
}

void op_locate_set_limits(struct op_host *host, size_t in_use)
{
	/* For the session's files, and for looking at an image before it is kept. */
	enum {
		SPARE_DESCRIPTORS = 64
	};
	size_t taken = in_use + SPARE_DESCRIPTORS;
	struct rlimit descriptors = { 0 };
	struct stat root = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	stat("/", &root);
	host->root_device = root.st_dev;
	host->image_limit = descriptors.rlim_cur > taken ? descriptors.rlim_cur - taken : 0;
}
