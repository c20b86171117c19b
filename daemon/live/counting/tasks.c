#include "daemon/live/counting/tasks.h"

enum {
	ATTEMPTS = 4
};

static struct op_error *attach_named_threads(struct op_counters *counters)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map attached = { 0 };

	op_vec_each(tid, &counters->request->tids) {
		uint32_t *done;

		OP_TRY(op_index_map_slot(&attached, *tid, false, &done));
		if (!OP_EXCHANGE(*done, true))
			OP_TRY(op_counters_attach(counters, (int)*tid));
	}
	return NULL;
}

struct family {
	op_id_vec tids;
	size_t named; /* so many of the first are of the processes that the user named */
};

static struct op_error *list_family(const struct op_target *target, struct family *family)
{
	OP_AUTO_VEC op_id_vec pids = { 0 };

	family->tids.count = 0;
	op_vec_each(process, &target->watched)
		OP_TRY(op_vec_push(&pids, process->pid));
	OP_TRY(op_procfs_add_descendants(&pids));
	for (size_t i = 0; i < pids.count; i++) {
		OP_TRY(op_procfs_threads(pids.at[i], &family->tids));
		if (i < target->watched.count)
			family->named = family->tids.count;
	}
	return NULL;
}

/* Then list it again, and tell whether a thread was born meanwhile. */
static struct op_error *attach_family(struct op_counters *counters, const struct op_target *target,
				      struct family *family, bool *has_grown)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map known = { 0 };
	uint32_t *unused;

	for (size_t i = 0; i < family->tids.count; i++) {
		OP_TRY(op_index_map_slot(&known, family->tids.at[i], 0, &unused));
		struct op_error *error = op_counters_attach(counters, (int)family->tids.at[i]);
		/* A thread may have ended, and a descendant may have become another user. */
		if (error && error->code != OP_ENOTFOUND &&
		    (error->code != OP_EREFUSED || i < family->named))
			return error;
		op_error_free(error);
	}
	OP_TRY(list_family(target, family));
	*has_grown = false;
	op_vec_each(tid, &family->tids)
		*has_grown |= !op_index_map_find(&known, *tid);
	return NULL;
}

static void family_free(struct family *family)
{
	op_vec_free(&family->tids);
}

/*
 * A thread that is born while we attach may or may not inherit counters. Giving it its own could
 * count it twice, so start again instead.
 */
static struct op_error *attach_processes(struct op_counters *counters, struct op_target *target)
{
	OP_AUTO_CLEAR(family_free) struct family family = { 0 };
	bool has_grown = true;

	op_vec_each(pid, &counters->request->pids)
		OP_TRY(op_target_watch(target, *pid));
	OP_TRY(list_family(target, &family));
	for (unsigned attempt = 0; attempt < ATTEMPTS && has_grown; attempt++) {
		op_counters_detach_all(counters);
		OP_TRY(attach_family(counters, target, &family, &has_grown));
	}
	if (!counters->all.count)
		return op_error_new(OP_ENOTFOUND, "process %u has ended",
				    target->watched.at[0].pid);
	return NULL;
}

struct op_error *op_count_tasks_attach(struct op_counters *counters, struct op_target *target)
{
	return counters->request->tids.count ? attach_named_threads(counters)
					     : attach_processes(counters, target);
}
