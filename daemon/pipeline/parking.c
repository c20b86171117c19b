#include "daemon/pipeline/parking.h"

#include <sys/stat.h>

#include "daemon/pipeline/locate.h"

/* The last eighth is for the files that a single stack may need. */
bool op_modules_are_crowded(const struct op_modules *modules)
{
	size_t limit = modules->host->image_limit;

	return modules->open.count >= limit - limit / 8 &&
	       modules->open.count != modules->open_after_parking;
}

/* Only a plain file with a name can be found again. A runtime's is also read without a hit. */
static bool may_park(const struct op_module *module)
{
	struct stat status;

	return module->header.kind == OP_IMAGE_FILE && module->image && !module->carrier &&
	       !module->runtime && !fstat(op_image_info(module->image)->source.fd, &status) &&
	       status.st_nlink;
}

struct op_error *op_modules_park(struct op_modules *modules)
{
	OP_AUTO_VEC op_range_vec by_use = { 0 }; /* each is { time, index } */

	op_modules_release(modules, false);
	for (size_t i = 0; i < modules->open.count; i++)
		OP_TRY(op_vec_push(&by_use, (struct op_range){ modules->open.at[i]->used_at, i }));
	OP_TRY(op_ranges_sort(&by_use));

	size_t left = modules->open.count;
	op_vec_each(each, &by_use) {
		struct op_module *module = modules->open.at[each->end];

		if (left <= modules->host->image_limit / 2 || !may_park(module))
			continue;
		op_modules_close_image(modules, module);
		module->is_parked = true;
		left--;
	}
	op_modules_release(modules, false);
	modules->open_after_parking = modules->open.count;
	return NULL;
}

struct op_error *op_modules_unpark(struct op_modules *modules, const struct op_mapping *mapping,
				   uint32_t tid, uint64_t time)
{
	struct op_module *module = mapping->module;
	struct op_record record = { OP_RECORD_MAP,
				    tid,
				    tid,
				    0,
				    time,
				    module->header.path,
				    .map = { .addresses = mapping->addresses,
					     .build_id = module->header.identity.build_id,
					     .inode = module->inode } };
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	module->is_parked = false;
	if (!op_succeeded(op_locate_file(modules->host, &record, record.text, &image)) ||
	    !op_image_elf(image) || !op_module_is_file(module, &op_image_info(image)->identity)) {
		module->header.problem =
			"it was closed for want of descriptors, and then removed or "
			"changed; raise 'ulimit -Hn'";
		return NULL;
	}
	OP_TRY(op_modules_set_image(modules, module, OP_TAKE(image)));
	return op_modules_load(modules, module);
}
