#include "daemon/pipeline/kernel_modules.h"

#include <limits.h>
#include <sys/param.h>

#include "daemon/pipeline/this_kernel.h"
#include "libop/base/file.h"

void op_kernel_modules_free(struct op_kernel_modules *modules)
{
	op_vec_free(&modules->all);
	free(OP_TAKE(modules->text));
}

/* "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS" */
static struct op_error *parse(struct op_kernel_modules *modules)
{
	for (char *rest = modules->text; rest;) {
		char *line = strsep(&rest, "\n");
		const char *address = strstr(line, " 0x");

		if (!address)
			continue;
		uint64_t start = strtoull(address, NULL, 16);
		const char *name = strsep(&line, " ");
		struct op_kernel_module module = { { start, start + strtoull(line, NULL, 10) },
						   name };
		if (start && module.addresses.end > start)
			OP_TRY(op_vec_push(&modules->all, module));
	}
	OP_TRY(op_ranges_sort(&modules->all));
	/* A module's size counts data that may lie elsewhere. */
	for (size_t i = 1; i < modules->all.count; i++) {
		struct op_range *lower = &modules->all.at[i - 1].addresses;

		lower->end = MIN(lower->end, modules->all.at[i].addresses.start);
	}
	return NULL;
}

static bool has(const struct op_kernel_modules *modules, const struct op_kernel_module *sought)
{
	const struct op_kernel_module *found =
		op_ranges_find(&modules->all, sought->addresses.start);

	return found && found->addresses.start == sought->addresses.start &&
	       !strcmp(found->name, sought->name);
}

static struct op_error *describe(const struct op_kernel_module *module, bool is_gone, uint64_t time,
				 struct op_record_sink sink)
{
	struct op_record record = { .kind = OP_RECORD_MAP, .pid = OP_KERNEL_PID, .time = time };
	char notes[PATH_MAX];

	record.map.addresses = module->addresses;
	record.text = is_gone ? "unloaded" : module->name;
	snprintf(notes, sizeof(notes), "/sys/module/%s/notes/.note.gnu.build-id", module->name);
	if (is_gone)
		record.map.problem = "it lies where a module was, and is in none that is listed";
	else
		record.map.build_id = op_this_kernel_build_id_in(notes);
	return sink.push(sink.context, &record);
}

struct op_error *op_kernel_modules_update(struct op_kernel_modules *known, const char *path,
					  uint64_t time, struct op_record_sink sink)
{
	OP_AUTO_CLEAR(op_kernel_modules_free) struct op_kernel_modules listed = { 0 };

	if (!op_succeeded(op_file_read_text(&listed.text, "%s", path)))
		return NULL;
	OP_TRY(parse(&listed));
	op_vec_each(module, &known->all)
		if (!has(&listed, module))
			OP_TRY(describe(module, true, time, sink));
	op_vec_each(module, &listed.all)
		if (!has(known, module))
			OP_TRY(describe(module, false, time, sink));
	listed = OP_EXCHANGE(*known, listed);
	return NULL;
}
