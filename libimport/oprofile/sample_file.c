#include "libimport/oprofile/sample_file.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "libop/base/file.h"

#define MAGIC "DAE\n"
#define BIT(number) (1U << (number))

enum {
	MAGIC_SIZE = 4,
	OLDEST_VERSION = 0x10,
	NEWEST_VERSION = 0x13,
	DESCRIPTOR_SIZE = 32,
	NODE_SIZE = 16,
	BUCKET_SIZE = 4,
	LEAST_NODES = 128,
	LARGEST_FILE = 1 << 30,
};

enum abi {
	ABI_64 = BIT(0),
	ABI_32 = BIT(1), /* aligns 64-bit numbers to 8 bytes, as PowerPC and ARM do */
	ABI_I386 = BIT(2),
#if defined(__i386__)
	HOST_ABI = ABI_I386,
#elif UINTPTR_MAX == UINT32_MAX
	HOST_ABI = ABI_32,
#else
	HOST_ABI = ABI_64,
#endif
};

/* Where a header's later fields are. The flag for the callee follows the mtime. */
static const struct layout {
	uint32_t versions; /* a bit for each */
	unsigned abis;
	uint8_t speed, mtime_size, spu, embedded_offset, anonymous_start, size;
} layouts[] = {
	{ BIT(0x13), ABI_64 | ABI_32, 32, 8, 0, 0, 56, 72 },
	{ BIT(0x13), ABI_I386, 28, 8, 0, 0, 48, 64 },
	{ BIT(0x12), ABI_64 | ABI_32, 32, 8, 52, 56, 64, 88 },
	{ BIT(0x12), ABI_I386, 28, 8, 48, 52, 60, 80 },
	{ BIT(0x11) | BIT(0x10), ABI_64, 32, 8, 52, 56, 64, 88 },
	{ BIT(0x11) | BIT(0x10), ABI_32, 32, 4, 48, 56, 64, 88 },
	{ BIT(0x11) | BIT(0x10), ABI_I386, 28, 4, 44, 48, 56, 76 },
	/* Before release 0.9.3. */
	{ BIT(0x10), ABI_64, 32, 8, 0, 0, 56, 80 },
	{ BIT(0x10), ABI_32, 32, 4, 0, 0, 48, 72 },
	{ BIT(0x10), ABI_I386, 28, 4, 0, 0, 44, 64 },
};

static uint64_t field(struct op_cursor file, size_t offset, size_t size)
{
	op_cursor_bytes(&file, offset);
	return op_cursor_uint(&file, size);
}

static size_t mtime_at(const struct layout *layout)
{
	return layout->speed + sizeof(double);
}

static uint64_t size_of_file(const struct layout *layout, uint64_t capacity)
{
	return (uint64_t)layout->size + DESCRIPTOR_SIZE + capacity * (NODE_SIZE + BUCKET_SIZE);
}

/*
 * The length tells the layouts apart, but for two of 88 bytes. Where a 32-bit mtime and the flag
 * after it are read as one number, that is no time that a file could have.
 */
static bool fits(const struct layout *layout, struct op_cursor file)
{
	uint64_t capacity = field(file, layout->size, 4);
	uint64_t mtime = field(file, mtime_at(layout), layout->mtime_size);
	bool may_be_two_fields = layout->versions & BIT(0x11) && layout->abis == ABI_64;

	return capacity && !(capacity & (capacity - 1)) &&
	       size_of_file(layout, capacity) == file.size &&
	       !(may_be_two_fields && (mtime == 1 || mtime > UINT32_MAX));
}

static struct op_odb_header read_header(struct op_cursor file, const struct layout *layout)
{
	uint64_t speed = field(file, layout->speed, 8);
	struct op_odb_header header = {
		.mtime = field(file, mtime_at(layout), layout->mtime_size),
		.callee_is_kernel = field(file, mtime_at(layout) + layout->mtime_size, 4),
		.is_spu = layout->spu && field(file, layout->spu, 4) == 1,
		.anonymous_start = field(file, layout->anonymous_start, 8),
		.callee_anonymous_start = field(file, layout->anonymous_start + 8U, 8),
	};

	memcpy(&header.cpu_mhz, &speed, sizeof(speed));
	/* In other files the old daemon stores all ones there. */
	if (header.is_spu)
		header.embedded_offset = field(file, layout->embedded_offset, 8);
	op_cursor_bytes(&file, MAGIC_SIZE);
	header.version = op_cursor_u32(&file);
	header.cpu_type = op_cursor_u32(&file);
	header.event_code = op_cursor_u32(&file);
	header.unit_mask = op_cursor_u32(&file);
	header.count = op_cursor_u32(&file);
	header.is_kernel = op_cursor_u32(&file);
	return header;
}

static struct op_error *read_as(struct op_cursor file, const struct layout *layout,
				struct op_odb *odb)
{
	odb->header = read_header(file, layout);
	odb->header_size = layout->size;
	odb->is_native = layout->abis & HOST_ABI && file.big_endian == OP_HOST_IS_BIG_ENDIAN;

	op_cursor_bytes(&file, layout->size);
	struct op_cursor descriptor = op_cursor_slice(&file, DESCRIPTOR_SIZE);
	uint32_t capacity = op_cursor_u32(&descriptor), used = op_cursor_u32(&descriptor);
	if (used > capacity)
		return op_error_new(OP_ECORRUPT,
				    "%s is damaged: it claims %" PRIu32
				    " entries, and has room for %" PRIu32,
				    file.name, used, capacity);
	odb->nodes = op_cursor_slice(&file, (uint64_t)used * NODE_SIZE);
	/* The first is never used. */
	op_cursor_bytes(&odb->nodes, NODE_SIZE);
	return op_cursor_check(&file);
}

bool op_odb_is_at(const char *path)
{
	OP_AUTO_CLOSE int fd = -1;
	char start[MAGIC_SIZE];

	return op_succeeded(op_file_open_regular(path, &fd)) &&
	       op_file_read_at(fd, 0, start, sizeof(start)) && !memcmp(start, MAGIC, sizeof(start));
}

struct op_error *op_odb_parse(const void *bytes, size_t size, const char *name, struct op_odb *odb)
{
	struct op_cursor file = op_cursor_over(bytes, size, name);

	if (size < MAGIC_SIZE + sizeof(uint32_t))
		return op_error_new(OP_ECORRUPT, "%s is cut short: it has %zu bytes", name, size);
	if (memcmp(bytes, MAGIC, MAGIC_SIZE) != 0)
		return op_error_new(OP_ECORRUPT, "%s is not an OProfile sample file", name);
	file.big_endian = field(file, MAGIC_SIZE, 4) > UINT16_MAX;

	uint64_t version = field(file, MAGIC_SIZE, 4);
	if (version < OLDEST_VERSION || version > NEWEST_VERSION)
		return op_error_new(OP_EUNSUPPORTED,
				    "%s has sample format 0x%" PRIx64
				    ", and opsis reads 0x10 to 0x13 (OProfile 0.9 to 1.5)",
				    name, version);
	for (size_t i = 0; i < OP_COUNT_OF(layouts); i++)
		if (layouts[i].versions & BIT(version) && fits(&layouts[i], file))
			return read_as(file, &layouts[i], odb);
	return op_error_new(
		OP_ECORRUPT,
		"%s is cut short or damaged: its %zu bytes do not match its table's size", name,
		size);
}

struct op_error *op_odb_read(const char *path, struct op_buffer *storage, struct op_odb *odb)
{
	OP_AUTO_CLOSE int fd = -1;
	struct stat status;

	OP_TRY(op_file_open_regular(path, &fd));
	if (fstat(fd, &status))
		return op_error_errno("cannot examine %s", path);
	if (status.st_size > LARGEST_FILE)
		return op_error_new(OP_EUNSUPPORTED,
				    "%s is over 1 GiB, too large for a sample file", path);
	storage->size = 0;
	OP_TRY_ALLOC(op_buffer_room(storage, (size_t)status.st_size + 1));
	if (!op_file_read_at(fd, 0, storage->bytes, (size_t)status.st_size))
		return op_error_new(OP_ECORRUPT, "cannot read all of %s", path);
	return op_odb_parse(storage->bytes, (size_t)status.st_size, path, odb);
}

bool op_odb_next(struct op_odb *odb, struct op_odb_node *node)
{
	if (op_cursor_left(&odb->nodes) < NODE_SIZE)
		return false;
	node->key = op_cursor_u64(&odb->nodes);
	node->samples = op_cursor_u32(&odb->nodes);
	op_cursor_u32(&odb->nodes);
	return true;
}

static void put(uint8_t *at, uint64_t value, size_t size)
{
	uint32_t narrow = (uint32_t)value;

	memcpy(at, size == sizeof(value) ? (void *)&value : &narrow, size);
}

static void put_header(uint8_t *file, const struct op_odb_header *header,
		       const struct layout *layout)
{
	const uint32_t words[] = { header->version,   header->cpu_type, header->event_code,
				   header->unit_mask, header->count,	header->is_kernel };

	memcpy(file, MAGIC, MAGIC_SIZE);
	memcpy(file + MAGIC_SIZE, words, sizeof(words));
	memcpy(file + layout->speed, &header->cpu_mhz, sizeof(header->cpu_mhz));
	put(file + mtime_at(layout), header->mtime, layout->mtime_size);
	put(file + mtime_at(layout) + layout->mtime_size, header->callee_is_kernel, 4);
	if (layout->spu) {
		put(file + layout->spu, header->is_spu, 4);
		put(file + layout->embedded_offset, header->embedded_offset, 8);
	}
	put(file + layout->anonymous_start, header->anonymous_start, 8);
	put(file + layout->anonymous_start + 8, header->callee_anonymous_start, 8);
}

struct op_error *op_odb_write_native(struct op_odb odb, struct op_buffer *out)
{
	const struct layout *layout = layouts;
	size_t used = op_cursor_left(&odb.nodes) / NODE_SIZE + 1, capacity = LEAST_NODES;
	struct op_odb_node node;

	while (!(layout->versions & BIT(odb.header.version) && layout->abis & HOST_ABI))
		layout++;
	while (capacity < used)
		capacity *= 2;
	size_t size = (size_t)size_of_file(layout, capacity);
	uint8_t *file = op_buffer_room(out, size);
	OP_TRY_ALLOC(file);
	memset(file, 0, size);
	out->size += size;
	put_header(file, &odb.header, layout);
	put(file + layout->size, capacity, 4);
	put(file + layout->size + 4, used, 4);

	uint8_t *nodes = file + layout->size + DESCRIPTOR_SIZE;
	for (size_t index = 1; op_odb_next(&odb, &node); index++) {
		uint32_t hash = (uint32_t)(node.key >> 32 ^ node.key);
		uint8_t *at = nodes + index * NODE_SIZE;
		uint8_t *bucket = nodes + capacity * NODE_SIZE +
				  ((hash ^ hash >> 8) & (capacity - 1)) * BUCKET_SIZE;

		put(at, node.key, 8);
		put(at + 8, node.samples, 4);
		memcpy(at + 12, bucket, BUCKET_SIZE);
		put(bucket, index, BUCKET_SIZE);
	}
	return NULL;
}
