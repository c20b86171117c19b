#include "daemon/pipeline/kernel_modules.h"

#include <limits.h>
#include <sys/param.h>

#include "daemon/pipeline/this_kernel.h"
#include "libop/base/file.h"

#define LIVE " Live "

void op_kernel_modules_free(struct op_kernel_modules *modules)
{
	op_vec_free(&modules->all);
	free(OP_TAKE(modules->event_count));
	free(OP_TAKE(modules->text));
}

static struct op_build_id build_id_of(const char *root, const char *module)
{
	char notes[PATH_MAX];

	snprintf(notes, sizeof(notes), "%s/sys/module/%s/notes/.note.gnu.build-id", root, module);
	return op_this_kernel_build_id_in(notes);
}

/*
 * "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS". One that is "Loading" or "Unloading" may go with no
 * further event.
 */
static struct op_error *parse(struct op_kernel_modules *modules, const char *root)
{
	for (char *rest = modules->text; rest;) {
		char *line = strsep(&rest, "\n");
		const char *address = strstr(line, LIVE);

		if (!address)
			continue;
		uint64_t start = strtoull(address + strlen(LIVE), NULL, 16);
		const char *name = strsep(&line, " ");
		struct op_kernel_module module = { { start, start + strtoull(line, NULL, 10) },
						   name,
						   build_id_of(root, name) };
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
	       !strcmp(found->name, sought->name) &&
	       !strcmp(found->build_id.hex, sought->build_id.hex);
}

static struct op_error *describe(const struct op_kernel_module *module, bool is_gone, uint64_t time,
				 struct op_record_sink sink)
{
	struct op_record record = { .kind = OP_RECORD_MAP, .pid = OP_KERNEL_PID, .time = time };

	record.map.addresses = module->addresses;
	record.text = is_gone ? "unloaded" : module->name;
	if (is_gone)
		record.map.problem = "it lies where a module was, and is in none that is listed";
	else
		record.map.build_id = module->build_id;
	return sink.push(sink.context, &record);
}

struct op_error *op_kernel_modules_update(struct op_kernel_modules *known, const char *root,
					  uint64_t time, struct op_record_sink sink)
{
	OP_AUTO_CLEAR(op_kernel_modules_free) struct op_kernel_modules listed = { 0 };

	/* The kernel counts an event when a module is ready, and another before it frees its
	 * memory. */
	op_error_free(op_file_read_text(&listed.event_count, "%s/sys/kernel/uevent_seqnum", root));
	if (known->event_count && listed.event_count &&
	    !strcmp(known->event_count, listed.event_count))
		return NULL;
	if (!op_succeeded(op_file_read_text(&listed.text, "%s/proc/modules", root)))
		return NULL;
	OP_TRY(parse(&listed, root));
	op_vec_each(module, &known->all)
		if (!has(&listed, module))
			OP_TRY(describe(module, true, time, sink));
	op_vec_each(module, &listed.all)
		if (!has(known, module))
			OP_TRY(describe(module, false, time, sink));
	listed = OP_EXCHANGE(*known, listed);
	return NULL;
}
