#include "daemon/live/procfs.h"

#include <inttypes.h>
#include <limits.h>

#include "daemon/pipeline/maps.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/task_status.h"

/* Read `count` numbers, after skipping `skipped` words. */
static void read_numbers(char *text, size_t skipped, uint64_t *numbers, size_t count)
{
	for (size_t i = 0; i < skipped; i++)
		text = strchrnul(text + strspn(text, " "), ' ');
	for (size_t i = 0; i < count; i++)
		numbers[i] = strtoull(text, &text, 10);
}

static uint64_t ticks_to_ns(uint64_t ticks)
{
	return ticks * (OP_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

struct op_error *op_procfs_check(void)
{
	char name[16] = "";
	uint64_t pid;

	if (readlink("/proc/self", name, sizeof(name) - 1) > 0 && op_parse_number(name, &pid) &&
	    pid == (uint64_t)getpid())
		return NULL;
	return op_error_remedy(
		op_error_new(OP_EUNSUPPORTED,
			     "/proc is missing, or is that of another PID namespace"),
		"run 'mount -t proc proc /proc' in this one, give unshare --mount-proc, or record "
		"from outside");
}

bool op_procfs_status(uint32_t pid, struct op_process_status *status)
{
	enum {
		PARENT,
		USER = 10,
		SYSTEM,
		CHILDREN_USER,
		CHILDREN_SYSTEM,
		FIELDS
	};
	OP_AUTO_FREE char *text = NULL;
	uint64_t field[FIELDS];

	/* The name may hold anything, so count from its end: ") STATE PARENT ...". */
	if (!op_succeeded(op_file_read_text(&text, "/proc/%u/stat", pid)) || !strrchr(text, ')'))
		return false;
	read_numbers(strrchr(text, ')'), 2, field, FIELDS);
	status->parent = (uint32_t)field[PARENT];
	status->used = (struct op_cpu_time){ ticks_to_ns(field[USER] + field[CHILDREN_USER]),
					     ticks_to_ns(field[SYSTEM] + field[CHILDREN_SYSTEM]) };
	return true;
}

/* The letter that ps shows, or 'X' for a thread that has gone. */
static int state_of(uint32_t tid)
{
	OP_AUTO_FREE char *text = NULL;

	if (!op_succeeded(op_file_read_text(&text, "/proc/%u/task/%u/stat", tid, tid)))
		return 'X';
	const char *name_end = strrchr(text, ')');
	return name_end && name_end[1] ? name_end[2] : 'X';
}

bool op_procfs_is_runnable(uint32_t tid)
{
	return state_of(tid) == 'R';
}

bool op_procfs_is_alive(uint32_t tid)
{
	return !strchr("XZ", state_of(tid));
}

bool op_procfs_is_stopped(uint32_t tid)
{
	return strchr("Tt", state_of(tid));
}

uint32_t op_procfs_process_of(uint32_t tid)
{
	return (uint32_t)op_task_status_number(tid, "Tgid", 10);
}

struct op_cpu_time op_procfs_system_time(void)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IO_WAIT,
		IRQ,
		SOFT_IRQ,
		FIELDS
	};
	OP_AUTO_FREE char *text = NULL;
	uint64_t field[FIELDS] = { 0 };

	if (op_succeeded(op_file_read_text(&text, "/proc/stat")))
		read_numbers(text, 1, field, FIELDS);
	return (struct op_cpu_time){ ticks_to_ns(field[USER] + field[NICE]),
				     ticks_to_ns(field[SYSTEM] + field[IRQ] + field[SOFT_IRQ]) };
}

static struct op_error *list_numbers(const char *folder, op_id_vec *ids)
{
	OP_AUTO(closedir) DIR *listing = opendir(folder);
	uint64_t id;

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (op_parse_number(entry->d_name, &id))
			OP_TRY(op_vec_push(ids, (uint32_t)id));
	return NULL;
}

struct op_error *op_procfs_processes(op_id_vec *pids)
{
	return list_numbers("/proc", pids);
}

struct op_error *op_procfs_own_descriptors(op_id_vec *fds)
{
	return list_numbers("/proc/self/fd", fds);
}

struct op_error *op_procfs_threads(uint32_t pid, op_id_vec *tids)
{
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%u/task", pid);
	return list_numbers(folder, tids);
}

struct op_error *op_procfs_add_descendants(op_id_vec *pids)
{
	/* Sorted by parent: each range is { parent, child }. */
	OP_AUTO_VEC op_range_vec births = { 0 };
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map excluded = { 0 };
	OP_AUTO_VEC op_id_vec all = { 0 };
	struct op_process_status status;
	uint32_t *unused;

	OP_TRY(op_index_map_slot(&excluded, (uint64_t)getpid(), 0, &unused));
	op_vec_each(pid, pids)
		OP_TRY(op_index_map_slot(&excluded, *pid, 0, &unused));
	OP_TRY(op_procfs_processes(&all));
	op_vec_each(pid, &all) {
		if (!op_index_map_find(&excluded, *pid) && op_procfs_status(*pid, &status))
			OP_TRY(op_vec_push(&births, (struct op_range){ status.parent, *pid }));
	}
	OP_TRY(op_ranges_sort(&births));

	for (size_t i = 0; births.at && i < pids->count; i++) {
		size_t at =
			op_ranges_rank(births.at, births.count, sizeof(*births.at), pids->at[i]);

		while (at-- && births.at[at].start == pids->at[i])
			OP_TRY(op_vec_push(pids, (uint32_t)births.at[at].end));
	}
	return NULL;
}

/* A thread that has exited shows no mappings, even if it was the first. */
static struct op_error *describe_mappings(const op_id_vec *tids, struct op_record record,
					  struct op_record_sink sink)
{
	OP_AUTO_VEC OP_VEC(struct op_record) mappings = { 0 };
	OP_AUTO_FREE char *text = NULL;
	char link[64], program[PATH_MAX] = "";

	for (size_t i = 0; i < tids->count && !(text && *text); i++) {
		free(OP_TAKE(text));
		record.tid = tids->at[i];
		op_error_free(op_file_read_text(&text, "/proc/%u/maps", record.tid));
	}
	snprintf(link, sizeof(link), "/proc/%u/exe", record.tid);
	bool knows_program = readlink(link, program, sizeof(program) - 1) > 0;

	record.kind = OP_RECORD_MAP;
	memset(&record.map, 0, sizeof(record.map));
	for (char *rest = text; rest;) {
		if (op_maps_parse(strsep(&rest, "\n"), &record) != OP_MAPS_CODE)
			continue;
		if (knows_program && !strcmp(record.text, program))
			OP_TRY(sink.push(sink.context, &record));
		else
			OP_TRY(op_vec_push(&mappings, record));
	}
	op_vec_each(mapping, &mappings)
		OP_TRY(sink.push(sink.context, mapping));
	return NULL;
}

static struct op_error *describe_task(struct op_record record, struct op_record_sink sink)
{
	OP_AUTO_FREE char *name = NULL;

	if (!op_succeeded(
		    op_file_read_text(&name, "/proc/%u/task/%u/comm", record.pid, record.tid)))
		return NULL;
	record.text = name;
	return sink.push(sink.context, &record);
}

struct op_error *op_procfs_describe(uint32_t pid, struct op_record_sink sink)
{
	/* Stamped before reading, so that what changes meanwhile is applied on top. */
	struct op_record record = {
		.kind = OP_RECORD_FOUND_PROCESS, .pid = pid, .tid = pid, .time = op_now()
	};
	OP_AUTO_VEC op_id_vec tids = { 0 };
	struct op_process_status status;

	if (!op_procfs_status(pid, &status))
		return NULL;
	record.parent.pid = status.parent;
	OP_TRY(describe_task(record, sink));

	OP_TRY(op_procfs_threads(pid, &tids));
	record.kind = OP_RECORD_FOUND_THREAD;
	op_vec_each(tid, &tids) {
		record.tid = *tid;
		OP_TRY(describe_task(record, sink));
	}
	return describe_mappings(&tids, record, sink);
}
