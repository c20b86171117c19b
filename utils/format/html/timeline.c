#include "utils/format/html/timeline.h"

#include <inttypes.h>

enum {
	NS_PER_TICK = 1000,
	MOST_REGIONS = 100000,
};

struct region {
	struct op_range order; /* starts at what it is being sorted by */
	struct op_walk_region walked;
};

/* The longest regions so far. */
struct longest {
	OP_VEC(struct region) regions;
	uint64_t seen, shortest_wanted;
};

static void longest_free(struct longest *longest)
{
	op_vec_free(&longest->regions);
}

static struct op_error *drop_shortest(struct longest *longest)
{
	if (longest->regions.count <= MOST_REGIONS)
		return NULL;
	OP_TRY(op_ranges_sort(&longest->regions));
	longest->regions.count = MOST_REGIONS;
	longest->shortest_wanted = op_vec_last(&longest->regions)->walked.duration + 1;
	return NULL;
}

static struct op_error *consider(void *context, const struct op_walk_region *region)
{
	struct longest *longest = context;

	if (region->name->kind > OP_REGION_MARKER)
		return NULL;
	longest->seen++;
	if (region->duration < longest->shortest_wanted)
		return NULL;
	OP_TRY(op_vec_push(&longest->regions, (struct region){ { ~region->duration }, *region }));
	return longest->regions.count < (size_t)2 * MOST_REGIONS ? NULL : drop_shortest(longest);
}

static void add_region(struct op_html_columns *columns, const struct op_walk_region *region)
{
	uint64_t start = region->start / NS_PER_TICK;
	uint64_t duration = (region->start + region->duration) / NS_PER_TICK - start;

	op_html_put_number(columns, OP_HTML_region_name, region->name->id);
	op_html_put_number(columns, OP_HTML_region_thread, region->thread);
	op_html_put_number(columns, OP_HTML_region_is_process_wide, region->is_process_wide);
	op_html_put_number(columns, OP_HTML_region_start, start);
	/* Only a marker takes no time. */
	op_html_put_number(columns, OP_HTML_region_duration,
			   duration ? duration : region->name->kind != OP_REGION_MARKER);
}

static struct op_error *add_regions(struct op_html_columns *columns, struct op_page *page,
				    const struct op_walk *walk, const char **note)
{
	OP_AUTO_CLEAR(longest_free) struct longest longest = { 0 };

	OP_TRY(op_walk_each_region(walk, consider, &longest));
	OP_TRY(drop_shortest(&longest));
	op_vec_each(region, &longest.regions)
		region->order.start = region->walked.start;
	OP_TRY(op_ranges_sort(&longest.regions));
	op_vec_each(region, &longest.regions)
		add_region(columns, &region->walked);
	op_vec_each(name, &walk->profile.session->region_names)
		op_html_put_text(columns, OP_HTML_region_name_text, op_page_text(page, name->name));
	if (longest.seen > longest.regions.count)
		*note = op_page_printf(page,
				       "the timeline has the longest %d of %" PRIu64
				       " regions; to see others, export with --region or --time",
				       MOST_REGIONS, longest.seen);
	return NULL;
}

static void add_threads(struct op_html_columns *columns, struct op_page *page)
{
	const struct op_session *session = page->profile->session;

	op_vec_each(thread, &session->threads) {
		const struct op_process *process = &session->processes.at[thread->process];

		op_html_put_text(columns, OP_HTML_thread_name,
				 op_page_text(page, *thread->name ? thread->name : OP_UNKNOWN));
		op_html_put_text(columns, OP_HTML_thread_detail,
				 op_page_printf(page, "thread %u of %s, process %u", thread->tid,
						process->name, process->pid));
	}
}

struct op_error *op_html_add_timeline(struct op_html_columns *columns, struct op_page *page,
				      const struct op_walk *walk, const char **note)
{
	*note = NULL;
	if (!walk->has_times)
		return NULL;
	add_threads(columns, page);
	op_vec_each(sample, &walk->samples) {
		op_html_put_number(columns, OP_HTML_sample_thread, sample->thread);
		op_html_put_number(columns, OP_HTML_sample_time, sample->time / NS_PER_TICK);
	}
	return add_regions(columns, page, walk, note);
}
