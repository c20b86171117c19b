#include "libimport/perf/kernel.h"

#include <sys/utsname.h>

#include "daemon/pipeline/this_kernel.h"
#include "libop/base/file.h"
#include "libop/image/image.h"
#include "libop/image/kallsyms.h"

/* In a mapping, the name of a symbol follows, whose address is the mapping's offset. */
#define KERNEL "[kernel.kallsyms]"

/* perf writes one. Each may cost a reading of all of /proc/kallsyms. */
enum {
	KERNEL_MAPPING_LIMIT = 4
};

static struct utsname this_system(void)
{
	struct utsname system = { 0 };

	uname(&system);
	return system;
}

bool op_perf_kernel_is_elsewhere(const struct op_perf_origin *origin)
{
	const char *host = origin->file->facts.host;
	struct utsname system = this_system();

	return host && strcmp(host, system.nodename) != 0;
}

static bool has_our_release(const struct op_perf_origin *origin)
{
	const char *release = origin->file->facts.kernel_release;
	struct utsname system = this_system();

	return release && !strcmp(release, system.release) && !op_perf_kernel_is_elsewhere(origin);
}

/* With no build id, it must lie exactly where ours does. perf has ended it at either symbol. */
static bool lies_as_ours(const struct op_perf_origin *origin, struct op_range addresses)
{
	return (!origin->file->facts.kernel_release || has_our_release(origin)) &&
	       (addresses.end == op_kallsyms_address(OP_KALLSYMS_PATH, "_etext") ||
		addresses.end == op_kallsyms_address(OP_KALLSYMS_PATH, "_edata"));
}

static struct op_error *keep_record(void *queue, const struct op_record *record)
{
	return op_queue_push(queue, record);
}

static struct op_error *map_text(struct op_perf_origin *origin, struct op_record *record)
{
	struct op_map_record *map = &record->map;
	const char *symbol = record->text + strlen(KERNEL);
	struct op_build_id our_id = op_this_kernel_build_id();
	uint64_t in_list = op_kallsyms_address(OP_KALLSYMS_PATH, symbol);
	bool is_in_place = in_list == map->file_offset;

	if (!*map->build_id.hex)
		map->build_id = op_perf_facts_build_id(&origin->file->facts, KERNEL);
	origin->is_our_build = *map->build_id.hex
				       ? op_perf_id_matches(&map->build_id, &our_id)
				       : is_in_place && lies_as_ours(origin, map->addresses);
	origin->is_our_boot = origin->is_our_build && is_in_place;
	origin->kallsyms_path = origin->is_our_build && in_list
					? OP_KALLSYMS_PATH
					: op_perf_cached(origin, &map->build_id, "kallsyms");

	uint64_t text = 0;
	if (origin->kallsyms_path && (in_list = op_kallsyms_address(origin->kallsyms_path, symbol)))
		text = op_kallsyms_address(origin->kallsyms_path, "_stext");
	record->text = OP_KERNEL_PATH;
	map->addresses.end = UINT64_MAX;
	if (text) {
		map->to_kallsyms = in_list - map->file_offset;
		map->addresses.start = text - map->to_kallsyms;
	} else {
		map->problem =
			origin->is_our_build || !op_kallsyms_address(OP_KALLSYMS_PATH, symbol)
				? "/proc/kallsyms hides its addresses; import it as root"
				: "it is not known to be the kernel that runs here, and "
				  "perf's cache has no list of its names";
	}
	if (!origin->is_our_boot)
		return NULL;
	OP_AUTO_CLEAR(op_kernel_modules_free) struct op_kernel_modules modules = { 0 };
	return op_this_kernel_describe((struct op_record_sink){ keep_record, &origin->our_kernel },
				       &modules);
}

/* perf gives a module's path, or its name in brackets. Errors: NULL. */
static const char *module_name(struct op_pool *pool, const char *path)
{
	const char *base = op_path_base(path) + (*path == '[');
	char *name = op_pool_copy(pool, base, strcspn(base, ".]"));

	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* A list gives the names of a module only where it lay when the list was made. */
static struct op_error *map_module(struct op_perf_origin *origin, struct op_record *record)
{
	struct op_map_record *map = &record->map;

	if (!*map->build_id.hex)
		map->build_id = op_perf_facts_build_id(&origin->file->facts, record->text);
	OP_TRY_ALLOC(record->text = module_name(&origin->text, record->text));
	map->problem = "it is not loaded here as it was in the recording; import it before the "
		       "next boot, as root";
	op_vec_each(item, &origin->our_kernel.items) {
		const struct op_map_record *ours = &item->record->map;

		if (!strcmp(item->record->text, record->text) &&
		    ours->addresses.start == map->addresses.start &&
		    (!*map->build_id.hex || op_perf_id_matches(&map->build_id, &ours->build_id)))
			map->problem = NULL;
	}
	return NULL;
}

struct op_error *op_perf_kernel_map(struct op_perf_origin *origin, struct op_record *record)
{
	const struct op_range *addresses = &record->map.addresses;
	bool is_text = !strncmp(record->text, KERNEL, strlen(KERNEL));

	if (addresses->start && addresses->start < addresses->end &&
	    !(is_text &&
	      (origin->kallsyms_path || ++origin->kernel_mappings > KERNEL_MAPPING_LIMIT))) {
		OP_TRY(is_text ? map_text(origin, record) : map_module(origin, record));
		if (addresses->start < addresses->end)
			return NULL;
	}
	record->kind = OP_RECORD_IGNORED;
	return NULL;
}

static bool has_id(struct op_bytes contents, const struct op_build_id *id)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_image_source source = { .path = "[vdso]" };

	return op_succeeded(op_file_from_bytes(contents.at, contents.size, &source.fd)) &&
	       op_succeeded(op_image_open(source, OP_IMAGE_COPY, &image)) &&
	       op_perf_id_matches(id, &op_image_info(image)->identity.build_id);
}

static struct op_error *read_whole(const char *path, struct op_pool *pool,
				   struct op_bytes *contents)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_file_open_regular(path, &fd));
	OP_TRY(op_file_read_rest(fd, path, &bytes));
	contents->size = bytes.size;
	OP_TRY_ALLOC(contents->at = op_pool_intern(pool, bytes.bytes, bytes.size));
	return NULL;
}

struct op_error *op_perf_kernel_vdso(struct op_perf_origin *origin, const struct op_record *record,
				     struct op_bytes *contents)
{
	bool is_32_bit = record->map.addresses.start <= UINT32_MAX;
	struct op_perf_facts *facts = &origin->file->facts;
	struct op_build_id id = op_perf_facts_build_id(facts, is_32_bit ? "[vdso32]" : "[vdso]");
	const char *copy = op_perf_cached(origin, &id, "vdso");

	*contents = op_this_kernel_vdso();
	if (*id.hex ? has_id(*contents, &id)
		    : !is_32_bit && (origin->is_our_build || has_our_release(origin)))
		return NULL;
	if (copy)
		OP_TRY(read_whole(copy, &origin->text, contents));
	if (copy && has_id(*contents, &id))
		return NULL;
	return op_error_new(OP_ENOTFOUND,
			    "it is not known to be that of the kernel that runs here, "
			    "and perf's cache has no copy");
}
