#include "libpp/groups.h"

#include <strings.h>

#include "libop/base/clock.h"

static struct op_error *take_axis(void *context, char *item)
{
	struct op_grouping *by = context;
	const struct {
		const char *name;
		bool *flag;
	} axes[] = {
		{ "process", &by->process },   { "name", &by->process_name },
		{ "thread", &by->thread },     { "cpu", &by->cpu },
		{ "image", &by->image },       { "line", &by->line },
		{ "event", &(bool){ false } },
	};

	for (size_t i = 0; i < OP_COUNT_OF(axes); i++) {
		if (!strcasecmp(item, axes[i].name)) {
			*axes[i].flag = true;
			return NULL;
		}
	}
	if (!strcasecmp(item, "time")) {
		by->time_slice = OP_SECOND;
		return NULL;
	}
	if (!strncasecmp(item, "time=", 5) && op_parse_duration(item + 5, &by->time_slice) &&
	    by->time_slice)
		return NULL;
	return op_error_remedy(
		op_error_new(OP_EUSAGE, "cannot split by '%s'", item),
		"choose from process, name, thread, cpu, image, event, line, time and "
		"time=LENGTH");
}

struct op_error *op_grouping_parse(struct op_grouping *grouping, const char *list)
{
	return op_parse_list(list, take_axis, grouping);
}

static struct op_error *process_key(struct op_groups *groups, uint32_t process, uint32_t *key)
{
	uint32_t *first;

	if (groups->by.process || groups->by.thread) {
		*key = process;
	} else if (groups->by.process_name) {
		/* A session's text is interned, so equal names are one pointer. */
		OP_TRY(op_index_map_slot(&groups->first_with_name,
					 (uintptr_t)groups->session->processes.at[process].name,
					 process, &first));
		*key = *first;
	}
	return NULL;
}

static struct op_error *look_up(struct op_groups *groups, uint32_t thread, struct op_group_key key,
				uint32_t *id)
{
	uint32_t *known;

	key.thread = groups->by.thread ? thread : 0;
	key.run = groups->by.run ? op_session_run_of(groups->session, thread)->id : 0;
	OP_TRY(process_key(groups, groups->session->threads.at[thread].process, &key.process));
	OP_TRY(op_group_map_slot(&groups->ids, key, (uint32_t)groups->all.count, &known));
	*id = *known;
	OP_TRY(op_vec_extend(&groups->latest, (size_t)thread + 1));
	groups->latest.at[thread] = *id + 1;
	return *id == groups->all.count ? op_vec_push(&groups->all, (struct op_group){ key })
					: NULL;
}

struct op_error *op_groups_find(struct op_groups *groups, const struct op_hit *hit, uint32_t *id)
{
	const struct op_grouping *by = &groups->by;
	uint32_t cpu = by->cpu ? hit->cpu : 0, image = by->image ? hit->leaf.image : 0;
	uint64_t time = by->time_slice ? hit->time - hit->time % by->time_slice : 0;

	if (hit->thread < groups->latest.count && groups->latest.at[hit->thread]) {
		*id = groups->latest.at[hit->thread] - 1;
		const struct op_group_key *key = &groups->all.at[*id].key;

		if (key->event == hit->event && key->cpu == cpu && key->image == image &&
		    key->time == time)
			return NULL;
	}
	return look_up(
		groups, hit->thread,
		(struct op_group_key){ hit->event, .cpu = cpu, .image = image, .time = time }, id);
}

void op_groups_free(struct op_groups *groups)
{
	op_vec_free(&groups->all);
	op_vec_free(&groups->latest);
	op_group_map_free(&groups->ids);
	op_index_map_free(&groups->first_with_name);
}
