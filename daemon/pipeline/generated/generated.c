#include "daemon/pipeline/generated/generated.h"

#include "daemon/pipeline/generated/caused_files.h"
#include "libop/base/clock.h"

/* No runtime writes its map this soon after a fork. */
#define START_UP_TIME (10 * OP_MILLISECOND)

void op_generated_free(struct op_generated *generated)
{
	op_leftovers_sweep(&generated->sources.leftovers, true);
}

static struct op_error *need_code(struct op_generated *generated, struct op_live_process *process)
{
	if (!process->code)
		OP_TRY_ALLOC(process->code = op_process_code_open(generated, &process->row,
								  &process->space));
	process->code->sources.has_exec = process->has_exec;
	return NULL;
}

/* A map that an older process left must be seen before this one can have added to it. */
struct op_error *op_generated_exec(struct op_generated *generated, struct op_live_process *process)
{
	if (!generated->sources.host->is_live || !op_sources_map_exists(process->row.pid))
		return NULL;
	OP_TRY(need_code(generated, process));
	return op_process_code_seek_map(process->code, process->row.start);
}

struct op_error *op_generated_fork(struct op_generated *generated, struct op_live_process *child,
				   struct op_live_process *parent)
{
	const struct op_process_code *from = parent->code;

	if (!from)
		return NULL;
	OP_TRY(op_process_code_seek_map(parent->code, child->row.start));
	OP_TRY(need_code(generated, child));
	/* What a dump holds back may have replaced any method, and only the parent will hear of it.
	 */
	if (!from->sources.lags || from->sources.map)
		child->code->map = op_code_map_share(from->map);
	child->code->runtime = from->runtime;
	child->code->covers_files = from->covers_files;
	child->code->sources.caused_map = from->sources.caused_map;
	child->code->sources.empties_map = from->sources.empties_map;
	OP_TRY(op_overlays_copy(&child->code->overlays, &from->overlays));
	return op_code_map_forget_after(&child->code->map, child->row.start);
}

struct op_error *op_generated_end(struct op_live_process *process, bool is_exec)
{
	struct op_process_code *code = process->code;

	if (!code)
		return NULL;
	/* A map that appears now is the next program's. */
	if (is_exec && process->row.end < process->row.start + START_UP_TIME)
		code->sources.caused_map = code->sources.wants_map = false;
	OP_TRY(op_process_code_end(code, true));
	OP_TRY(op_caused_files_retire(&code->sources, is_exec));
	op_process_code_close(OP_TAKE(process->code));
	return NULL;
}

struct op_error *op_generated_mark(struct op_generated *generated, struct op_live_process *process,
				   const struct op_record *record)
{
	if (!generated->sources.host->is_live)
		return NULL;
	OP_TRY(need_code(generated, process));
	return op_sources_add_marked(&process->code->sources, record);
}

struct op_error *op_generated_open_trace(struct op_generated *generated,
					 struct op_live_process *process, const char *path, int *fd)
{
	if (!generated->sources.host->is_live)
		return NULL;
	OP_TRY(need_code(generated, process));
	return op_sources_open_trace(&process->code->sources, path, fd);
}

static struct op_error *follow_runtime(struct op_generated *generated,
				       struct op_live_process *process,
				       const struct op_runtime *runtime)
{
	const struct op_host *host = generated->sources.host;
	struct op_sources *sources = &process->code->sources;

	if (process->code->runtime == runtime || !host->is_live)
		return NULL;
	/* A library such as Numba's says more of the code than the program that loaded it. */
	if (!process->code->runtime || runtime->advice)
		process->code->runtime = runtime;
	sources->empties_map |= runtime->empties_map;
	if (runtime->writes_map && generated->settings & op_runtime_bit(runtime))
		op_caused_files_claim(sources, runtime, generated->run->command);
	return host->found_runtime ? host->found_runtime(host->context, sources->pid, runtime)
				   : NULL;
}

/* A known JIT's memory is not searched for images, unless it may be text that was moved. */
static void narrow_search(const struct op_live_process *process, struct op_mapping *mapping)
{
	const struct op_runtime *runtime = process->code->runtime;
	const struct op_mapping *old = op_space_find(
		&process->space, (struct op_runtime_addr){ mapping->addresses.start }, UINT64_MAX);

	if (runtime && runtime->advice && op_module_is_generated(mapping->module))
		mapping->may_hold = !process->row.start || (old && old->module->image)
					    ? OP_HOLDS_CODE_OF_FILES
					    : OP_HOLDS_NOTHING_ELSE;
}

struct op_error *op_generated_map(struct op_generated *generated, struct op_live_process *process,
				  struct op_mapping *mapping)
{
	const struct op_module *module = mapping->module;

	if (mapping->may_hold || module->runtime)
		OP_TRY(need_code(generated, process));
	if (module->runtime)
		OP_TRY(follow_runtime(generated, process, module->runtime));
	if (!process->code)
		return NULL;
	narrow_search(process, mapping);
	return op_process_code_remap(process->code, mapping);
}

struct op_error *op_generated_settle(struct op_generated *generated, const struct op_tasks *tasks,
				     uint64_t now)
{
	op_map_each(at, &tasks->processes) {
		struct op_process_code *code = op_map_value(&tasks->processes, at)->code;

		if (!code)
			continue;
		OP_TRY(op_process_code_advance(code, now));
		OP_TRY(op_batches_store(&code->batches));
	}
	op_leftovers_sweep(&generated->sources.leftovers, false);
	return NULL;
}

struct op_error *op_generated_finish(struct op_generated *generated, const struct op_tasks *tasks)
{
	op_map_each(at, &tasks->processes) {
		struct op_process_code *code = op_map_value(&tasks->processes, at)->code;

		if (!code)
			continue;
		OP_TRY(op_process_code_end(code, false));
		OP_TRY(op_caused_files_retire(&code->sources, true));
	}
	op_leftovers_sweep(&generated->sources.leftovers, true);
	return NULL;
}

void op_generated_renew(struct op_generated *generated, const struct op_tasks *tasks,
			struct op_writer *writer)
{
	generated->writer = writer;
	generated->session++;
	memset(generated->unnamed, 0, sizeof(generated->unnamed));
	generated->unnamed_sites = generated->sources.refused = 0;
	generated->sources.first_refusal[0] = '\0';
	generated->nowhere = NULL;
	op_map_each(at, &tasks->processes) {
		struct op_process_code *code = op_map_value(&tasks->processes, at)->code;

		if (code)
			op_process_code_renew(code);
	}
}
