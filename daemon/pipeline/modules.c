#include "daemon/pipeline/modules.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/pipeline/containers.h"
#include "daemon/pipeline/locate.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/image/snapshot.h"

#define RECHECK_INTERVAL (20 * OP_MILLISECOND)

struct op_error *op_modules_add(struct op_modules *modules, enum op_image_kind kind,
				const char *path, const char *problem, struct op_module **module)
{
	OP_TRY_ALLOC(path = op_pool_string(&modules->pool, path));
	OP_TRY(op_vec_reserve(&modules->all, modules->all.count + 1));
	OP_TRY_ALLOC(*module = malloc(sizeof(**module)));
	**module =
		(struct op_module){ .header = { .kind = kind, .path = path, .problem = problem } };
	modules->all.at[modules->all.count++] = *module;
	return NULL;
}

struct op_error *op_modules_init(struct op_modules *modules, const struct op_host *host)
{
	modules->host = host;
	OP_TRY(op_modules_add(modules, OP_IMAGE_ANONYMOUS, "[anon]",
			      "its code was generated at run time, and nobody announced it; "
			      "doc/generated-code.md says how a runtime can",
			      &modules->anonymous));
	OP_TRY(op_modules_add(modules, OP_IMAGE_UNMAPPED, "[unmapped]",
			      "the record of its mapping was lost or never made",
			      &modules->unmapped));
	OP_TRY(op_modules_add(modules, OP_IMAGE_UNMAPPED, "[skipped]",
			      "frame pointers pass over the caller of a function that has no frame",
			      &modules->skipped));
	return op_modules_add(modules, OP_IMAGE_UNMAPPED, OP_KERNEL_PATH,
			      "/proc/kallsyms hides these addresses, or lacked them at the time; "
			      "record as root, with kernel.kptr_restrict below 2",
			      &modules->unknown_kernel);
}

void op_modules_close_image(struct op_modules *modules, struct op_module *module)
{
	modules->open_removable -= op_module_file(module) && module->is_removable;
	op_image_close(OP_TAKE(module->container));
	op_cfi_close(OP_TAKE(module->cfi));
	op_image_close(OP_TAKE(module->image));
}

void op_module_forget_sites(struct op_module *module)
{
	op_site_map_free(&module->sites);
	op_map_each(at, &module->prologues)
		op_prologue_free(&op_map_value(&module->prologues, at));
	op_prologue_map_free(&module->prologues);
}

void op_modules_free_one(struct op_modules *modules, struct op_module *module)
{
	op_modules_close_image(modules, module);
	op_contents_free(module->inner);
	op_module_forget_sites(module);
	op_vec_free(&module->functions);
	free(module);
}

void op_modules_free(struct op_modules *modules)
{
	op_vec_each(module, &modules->all)
		op_modules_free_one(modules, *module);
	op_vec_free(&modules->all);
	op_vec_free(&modules->open);
	op_module_map_free(&modules->by_claim);
	op_module_map_free(&modules->by_hash);
	op_buffer_free(&modules->claim);
	op_pool_free(&modules->pool);
}

struct op_error *op_modules_set_problem(struct op_modules *modules, struct op_module *module,
					struct op_error *reason)
{
	module->header.problem = op_pool_string(&modules->pool, reason->message);
	op_error_free(reason);
	OP_TRY_ALLOC(module->header.problem);
	return NULL;
}

static bool is_namesake(const struct op_module *module, const char *path)
{
	size_t length = strlen(path);

	return module->namesake && !strncmp(module->header.path, path, length) &&
	       module->header.path[length] == (module->namesake > 1 ? '#' : '\0');
}

/* Any number of memfds can have one name, so those with other contents become NAME#2 and so on. */
static struct op_error *number_memfd(struct op_modules *modules, struct op_module *module)
{
	struct op_image_header *header = &module->header;
	const char *id = header->identity.build_id.hex;
	uint32_t number = 1;

	if (module->namesake || !module->image || header->embedded_offset ||
	    strncmp(header->path, "/memfd:", strlen("/memfd:")) != 0)
		return NULL;
	op_vec_each(each, &modules->all) {
		const struct op_module *other = *each;

		if (!is_namesake(other, header->path))
			continue;
		if (*id && !strcmp(id, other->header.identity.build_id.hex)) {
			number = other->namesake;
			break;
		}
		number = MAX(number, other->namesake + 1);
	}
	module->namesake = number;
	if (number > 1)
		OP_TRY_ALLOC(header->path =
				     op_pool_printf(&modules->pool, "%s#%u", header->path, number));
	return NULL;
}

struct op_error *op_modules_set_image(struct op_modules *modules, struct op_module *module,
				      struct op_image *image)
{
	const struct op_image_info *info = op_image_info(image);

	module->is_parked = false;
	module->is_removable =
		module->header.kind == OP_IMAGE_FILE && info->device != modules->host->root_device;
	modules->open_removable += module->is_removable;
	*(op_image_elf(image) ? &module->image : &module->container) = image;
	if (module->container)
		module->header.problem =
			"it is not an ELF file, and holds no ELF image at that place";
	if (info->is_cut_short)
		module->shortfall = "it is cut short";
	module->header.identity = info->identity;
	module->header.embedded_offset = info->source.embedded_offset;
	module->header.size = info->source.size;
	module->header.machine = info->machine;
	OP_TRY(number_memfd(modules, module));
	return op_vec_push(&modules->open, module);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//", "/anon_hugepage", "/dev/zero", "/SYSV" };

	for (size_t i = 0; i < OP_COUNT_OF(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return *path != '/';
}

/* What a record claims of its file, as the key to the module that last met the claim. */
static struct op_error *claim_slot(struct op_modules *modules, const struct op_record *record,
				   enum op_image_kind kind, struct op_module ***slot)
{
	const struct op_map_record *map = &record->map;
	bool is_compat = kind == OP_IMAGE_VDSO && map->addresses.start <= UINT32_MAX;
	uint64_t numbers[] = { map->device, map->inode, map->generation, is_compat };
	struct op_buffer *key = &modules->claim;

	key->size = 0;
	op_buffer_bytes(key, numbers, sizeof(numbers));
	op_buffer_bytes(key, map->build_id.hex, strlen(map->build_id.hex) + 1);
	op_buffer_bytes(key, record->text, strlen(record->text));
	OP_TRY(op_buffer_check(key));

	const void *claim = op_pool_intern(&modules->pool, key->bytes, key->size);
	OP_TRY_ALLOC(claim);
	return op_module_map_slot(&modules->by_claim, (uintptr_t)claim, NULL, slot);
}

static struct op_error *open_mapped(struct op_modules *modules, const struct op_record *record,
				    enum op_image_kind kind, const char *path,
				    struct op_bytes *contents, struct op_image **image)
{
	if (modules->open.count >= modules->host->image_limit)
		return op_error_new(OP_EREFUSED, "too many files were open; raise 'ulimit -Hn'");
	if (kind == OP_IMAGE_VDSO)
		return op_locate_vdso(modules->host, record, &modules->pool, contents, image);
	return op_locate_file(modules->host, record, path, image);
}

bool op_module_is_file(const struct op_module *module, const struct op_identity *file)
{
	struct op_identity own = op_identity_essence(&module->header.identity);
	struct op_identity other = op_identity_essence(file);

	return op_identity_equal(&own, &other) &&
	       own.container_ctime_ns == other.container_ctime_ns;
}

/*
 * While we hold a file open its inode cannot be reused, but it can be rewritten. With a build id
 * in the claim, missing that could lose names but not falsify them, so it is looked for less often.
 */
static bool still_meets_claim(struct op_module *module, const struct op_record *record)
{
	if (!op_module_file(module))
		return false;
	/* A JIT's memfd changes all the time. */
	if (module->container && !op_contents_have_images(module->inner)) {
		op_contents_free(OP_TAKE(module->inner));
		return true;
	}
	if (*record->map.build_id.hex && record->time < module->checked_at + RECHECK_INTERVAL)
		return true;
	module->checked_at = record->time;
	return op_image_is_untouched(op_module_file(module));
}

static struct op_error *find_module(struct op_modules *modules, const struct op_record *record,
				    enum op_image_kind kind, struct op_module **out)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_bytes contents = { 0 };
	struct op_module **slot;

	OP_TRY(claim_slot(modules, record, kind, &slot));
	struct op_module *known = *out = *slot;
	if (known && still_meets_claim(known, record))
		return NULL;

	OP_AUTO_FREE char *path =
		strndup(record->text, op_path_length_before_deleted(record->text));
	OP_TRY_ALLOC(path);
	struct op_error *reason = open_mapped(modules, record, kind, path, &contents, &image);
	if (!reason && known && !op_module_file(known) &&
	    (!known->header.problem || !op_image_elf(image)) &&
	    op_module_is_file(known, &op_image_info(image)->identity))
		return op_modules_set_image(modules, known, OP_TAKE(image));
	if (reason && known && known->header.problem) {
		op_error_free(reason);
		return NULL;
	}
	struct op_error *error = op_modules_add(modules, kind, path, NULL, slot);
	if (error) {
		op_error_free(reason);
		return error;
	}
	*out = *slot;
	(*out)->header.identity.build_id = record->map.build_id;
	(*out)->inode = record->map.inode;
	(*out)->runtime = op_runtime_of_file(path);
	if (reason)
		return op_modules_set_problem(modules, *out, reason);
	(*out)->contents = contents;
	const char *found_at = op_image_info(image)->source.path;
	if (strcmp(found_at, path) != 0)
		OP_TRY_ALLOC((*out)->header.found_at = op_pool_string(&modules->pool, found_at));
	return op_modules_set_image(modules, *out, OP_TAKE(image));
}

struct op_error *op_modules_stand_in(struct op_modules *modules, const char *path,
				     const char *problem, struct op_module **module)
{
	const char *key = op_pool_printf(&modules->pool, "%s: %s", path, problem);
	struct op_module **slot;

	OP_TRY_ALLOC(key);
	OP_TRY(op_module_map_slot(&modules->by_claim, (uintptr_t)key, NULL, &slot));
	if (!*slot) {
		OP_TRY(op_modules_add(modules, OP_IMAGE_FILE, path, problem, slot));
		/* The session tells images with one path apart by their identities. */
		(*slot)->header.identity.container_ctime_ns =
			op_hash_bytes(problem, strlen(problem));
	}
	*module = *slot;
	return NULL;
}

static const char *label_in_memory(struct op_modules *modules, const struct op_image *image,
				   uint64_t hash, const struct op_module *mapped)
{
	const char *id = op_image_info(image)->identity.build_id.hex;

	if (mapped->header.kind == OP_IMAGE_FILE && !op_module_file(mapped))
		return mapped->header.path;
	return *id ? op_pool_printf(&modules->pool, "[memory:%.8s]", id)
		   : op_pool_printf(&modules->pool, "[memory:%08" PRIx32 "]", (uint32_t)hash);
}

struct op_error *op_modules_from_memory(struct op_modules *modules, struct op_image *taken,
					uint64_t hash, const struct op_module *mapped,
					struct op_module **module)
{
	enum {
		COPY_LIMIT = 1000
	};
	OP_AUTO(op_image_close) struct op_image *image = taken;
	const char *label = label_in_memory(modules, image, hash, mapped);
	struct op_module **slot;

	*module = NULL;
	OP_TRY_ALLOC(label);
	if (op_map_count(&modules->by_hash) >= COPY_LIMIT &&
	    !op_module_map_find(&modules->by_hash, hash))
		return NULL;
	OP_TRY(op_module_map_slot(&modules->by_hash, hash, NULL, &slot));
	if (!*slot)
		OP_TRY(op_modules_add(modules, OP_IMAGE_FILE, label, NULL, slot));
	*module = *slot;
	if ((*module)->image)
		return NULL;
	OP_TRY(op_modules_set_image(modules, *module, OP_TAKE(image)));
	(*module)->header.identity.container_ctime_ns = hash;
	if (op_snapshot_is_partial((*module)->image))
		(*module)->shortfall =
			mapped->header.kind == OP_IMAGE_FILE
				? "its file was out of reach, and memory holds only the exported "
				  "names; record as root, or keep the file open"
				: "only its exported names were loaded; have its loader announce "
				  "it, as doc/embedded-images.md shows";
	return NULL;
}

static struct op_error *add_kernel_part(struct op_modules *modules, const struct op_record *record,
					struct op_module **module)
{
	bool is_kernel = !strcmp(record->text, OP_KERNEL_PATH);

	OP_TRY(op_modules_add(modules, is_kernel ? OP_IMAGE_KERNEL : OP_IMAGE_KERNEL_MODULE,
			      record->text, record->map.problem, module));
	(*module)->addresses.start = record->map.addresses.start + record->map.to_kallsyms;
	(*module)->addresses.end = is_kernel ? UINT64_MAX : record->map.addresses.end;
	(*module)->header.identity.build_id = record->map.build_id;
	(*module)->header.identity.container_ctime_ns = record->time;
	return NULL;
}

static bool starts_own_code(const struct op_module *module, uint64_t file_offset)
{
	for (size_t i = 0; module->image && i < op_image_info(module->image)->segments.count; i++)
		if (op_image_info(module->image)->segments.at[i].offsets.start - file_offset <
		    (uint64_t)getpagesize())
			return true;
	return false;
}

struct op_error *op_modules_mapping(struct op_modules *modules, const struct op_record *record,
				    struct op_mapping *mapping)
{
	const struct op_map_record *map = &record->map;

	*mapping = (struct op_mapping){ map->addresses, -map->addresses.start, record->time, NULL,
					.is_writable = map->is_writable };
	if (record->pid == OP_KERNEL_PID)
		return add_kernel_part(modules, record, &mapping->module);
	if (!strcmp(record->text, "[vdso]"))
		return find_module(modules, record, OP_IMAGE_VDSO, &mapping->module);
	if (is_anonymous(record->text)) {
		mapping->offset_less_address = 0;
		mapping->module = modules->anonymous;
		mapping->may_hold = OP_HOLDS_ANY_IMAGE;
		return NULL;
	}
	mapping->offset_less_address += map->file_offset;
	OP_TRY(find_module(modules, record, OP_IMAGE_FILE, &mapping->module));
	mapping->module->used_at = record->time;
	mapping->module->mapper = modules->host->is_live ? record->pid : 0;
	if (!starts_own_code(mapping->module, map->file_offset) || mapping->module->shortfall)
		mapping->may_hold = OP_HOLDS_ANY_IMAGE;
	return NULL;
}

struct op_error *op_modules_load(struct op_modules *modules, struct op_module *module)
{
	if (module->cfi || !module->image)
		return NULL;
	OP_TRY(op_cfi_open(module->image, &module->cfi));

	struct op_error *reason = op_image_check_unchanged(module->image, &module->header.identity);
	if (!reason)
		return NULL;
	op_modules_close_image(modules, module);
	return op_modules_set_problem(modules, module, reason);
}

void op_modules_release(struct op_modules *modules, bool only_removable)
{
	size_t kept = 0;

	if (only_removable && !modules->open_removable)
		return;
	op_vec_each(each, &modules->open) {
		struct op_module *module = *each;

		bool is_used = module->users || (module->carrier && module->carrier->users);

		if (!is_used && (module->is_removable || !only_removable))
			op_modules_close_image(modules, module);
		if (op_module_file(module))
			modules->open.at[kept++] = module;
	}
	modules->open.count = kept;
}
