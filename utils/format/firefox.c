/* The Firefox Profiler's processed format: the profile's description, and each thread's tables. */
#include <math.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libpp/walk_order.h"
#include "utils/format/firefox_tables.h"
#include "utils/format/format.h"

/* The profiler upgrades older files, so these need never change. */
#define VERSIONS "\"version\":36,\"preprocessedProfileVersion\":70"

enum {
	MS_DECIMALS = 6,		 /* turn nanoseconds into its milliseconds */
	MARKER_CATEGORY = OP_CODE_KINDS, /* the others are the kinds of code */
};

struct marker {
	struct op_range thread_and_time;
	uint64_t duration;
	double value;
	const struct op_region_name *name;
};

struct writing {
	struct op_page *page;
	const struct op_walk *walk;
	struct op_tracks tracks;
	OP_VEC(struct marker) markers;
	struct op_index_map first_with_pid, first_with_tid;
};

static void writing_free(struct writing *writing)
{
	op_tracks_free(&writing->tracks);
	op_vec_free(&writing->markers);
	op_index_map_free(&writing->first_with_pid);
	op_index_map_free(&writing->first_with_tid);
}

static void write_categories(FILE *out)
{
	static const char *const colours[] = { "orange", "blue", "green",
					       "purple", "grey", "lightblue" };

	op_put(out, "\"categories\":[");
	for (size_t i = 0; i <= MARKER_CATEGORY; i++)
		fprintf(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"other\"]}",
			op_comma(i),
			i == MARKER_CATEGORY ? "regions" : op_code_kind_name((enum op_code_kind)i),
			colours[i]);
	op_put(out, "],\n\"markerSchema\":[{\"name\":\"region\",\"display\":[\"marker-chart\","
		    "\"marker-table\",\"timeline-overview\"],\"fields\":[{\"key\":\"kind\","
		    "\"label\":\"Kind\",\"format\":\"string\"}]},\n"
		    "{\"name\":\"counter\",\"display\":[\"marker-table\"],\"tableLabel\":\"{marker."
		    "data.value}\","
		    "\"fields\":[{\"key\":\"value\",\"label\":\"Value\",\"format\":\"decimal\"}],"
		    "\"graphs\":[{\"key\":\"value\",\"type\":\"line\"}]}]");
}

/* The time between a thread's samples, in nanoseconds. */
static uint64_t interval_of(const struct op_walk *walk)
{
	const struct op_event *event = op_walk_event(walk);

	if (op_event_is_time(event) && walk->samples.count)
		return MAX(walk->profile.sections.at[0].event_weight /
				   MAX(walk->profile.samples, 1),
			   1);
	op_vec_each(sampling, &walk->profile.session->samplings) {
		if (sampling->event == event->id && sampling->frequency)
			return MAX(OP_SECOND / sampling->frequency, 1);
	}
	return OP_SECOND / 1000;
}

static void write_meta(struct op_page *page, const struct op_walk *walk)
{
	const struct op_run *run = walk->profile.session->runs.at;
	FILE *out = page->out;

	fprintf(out,
		"{\"meta\":{" VERSIONS ",\"product\":%s,\"importedFrom\":\"opsis\",\"abi\":%s,\n"
		"\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
		"\"symbolicationNotSupported\":true,\n"
		"\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,\n",
		op_page_quoted(page, op_page_subject(page, run)), op_page_json(page, run->machine));
	fprintf(out,
		"\"extra\":[{\"label\":\"Recording\",\"entries\":["
		"{\"label\":\"Event\",\"format\":\"string\",\"value\":%s},"
		"{\"label\":\"Quality\",\"format\":\"string\",\"value\":%s}]}],\n",
		op_page_json(page, op_walk_event(walk)->name),
		op_page_quoted(page, op_page_quality_line(page)));
	write_categories(out);
	op_put_decimal(out, ",\n\"interval\":", interval_of(walk), MS_DECIMALS);
	op_put_decimal(out, ",\"startTime\":", run->start_since_1970, MS_DECIMALS);
	op_put(out, "},\n");
}

static void write_samples(const struct writing *writing, const struct op_track *track)
{
	const struct op_walk_sample *samples = writing->walk->samples.at;
	FILE *out = writing->page->out;
	size_t count = track->count;

	op_put_number(out, ",\n\"samples\":{\"weightType\":\"samples\",\"length\":", count);
	OP_FIREFOX_COLUMN(out, "stack", i, count, samples[track->at[i]].stack - 1);
	op_put(out, ",\n\"time\":[");
	for (size_t i = 0; i < count; i++)
		op_put_decimal(out, op_comma(i), samples[track->at[i]].time, MS_DECIMALS);
	op_put(out, "]");
	if (track->cost.samples == count)
		op_put(out, ",\"weight\":null");
	else
		OP_FIREFOX_COLUMN(out, "weight", i, count, samples[track->at[i]].cost.samples);
	op_put(out, "}");
}

static bool is_counter(const struct op_region_name *name)
{
	return name->kind > OP_REGION_MARKER;
}

static void write_markers(FILE *out, const struct marker *markers, size_t count)
{
	op_put_number(out, ",\n\"markers\":{\"length\":", count);
	OP_FIREFOX_COLUMN(out, "name", i, count, markers[i].name->id);
	/* 0 is an instant, and 1 an interval. */
	OP_FIREFOX_COLUMN(out, "phase", i, count,
			  !op_region_kind_is_instant(markers[i].name->kind));
	OP_FIREFOX_COLUMN(out, "category", i, count, MARKER_CATEGORY);
	for (uint64_t is_end = 0; is_end < 2; is_end++) {
		op_put(out, is_end ? "],\n\"endTime\":[" : ",\n\"startTime\":[");
		for (size_t i = 0; i < count; i++)
			op_put_decimal(out, op_comma(i),
				       markers[i].thread_and_time.end +
					       is_end * markers[i].duration,
				       MS_DECIMALS);
	}
	op_put(out, "],\n\"data\":[");
	for (size_t i = 0; i < count; i++) {
		if (is_counter(markers[i].name))
			fprintf(out, "%s{\"type\":\"counter\",\"value\":%.17g}", op_comma(i),
				markers[i].value);
		else
			fprintf(out, "%s{\"type\":\"region\",\"kind\":\"%s\"}", op_comma(i),
				op_region_kind_name(markers[i].name->kind));
	}
	op_put(out, "]}");
}

/* The profiler takes tasks with one number for one task, but an exec or a later run reuses it. */
static struct op_error *write_task_number(FILE *out, const char *key, struct op_index_map *firsts,
					  uint32_t number, uint32_t id)
{
	uint32_t *first;

	OP_TRY(op_index_map_slot(firsts, number, id, &first));
	fprintf(out, ",\"%s\":\"%u", key, number == OP_NONE ? 0 : number);
	if (*first != id)
		op_put_number(out, ".", id);
	op_put(out, "\"");
	return NULL;
}

/* `times` are on the clock of the run's host, and 0 if outside the run. */
static void write_lifetime(const struct writing *writing, const struct op_run *run,
			   const char *start_key, const char *end_key, struct op_range times)
{
	uint64_t shift = writing->walk->run_starts.at[run->id] - run->start;
	FILE *out = writing->page->out;

	op_put_decimal(out, start_key, MAX(times.start, run->start) + shift, MS_DECIMALS);
	if (times.end > run->start)
		op_put_decimal(out, end_key, times.end + shift, MS_DECIMALS);
	else
		fprintf(out, "%snull", end_key);
}

static struct op_error *describe_thread(struct writing *writing, const struct op_thread *thread)
{
	const struct op_session *session = writing->walk->profile.session;
	const struct op_process *process = &session->processes.at[thread->process];
	const struct op_run *run = &session->runs.at[process->run];
	struct op_page *page = writing->page;

	fprintf(page->out,
		"\"name\":%s,\"processName\":%s,\"isMainThread\":%s,\"processType\":\"default\","
		"\"pausedRanges\":[],\"showMarkersInTimeline\":true",
		op_page_json(page, thread->name), op_page_json(page, process->name),
		thread->tid == process->pid ? "true" : "false");
	write_lifetime(writing, run, ",\"processStartupTime\":", ",\"processShutdownTime\":",
		       (struct op_range){ process->start, process->end });
	write_lifetime(writing, run, ",\"registerTime\":", ",\"unregisterTime\":",
		       (struct op_range){ thread->start, thread->end });
	OP_TRY(write_task_number(page->out, "pid", &writing->first_with_pid, process->pid,
				 process->id));
	return write_task_number(page->out, "tid", &writing->first_with_tid, thread->tid,
				 thread->id);
}

static struct op_error *keep_marker(void *context, const struct op_walk_region *region)
{
	struct writing *writing = context;

	/* JSON has no other numbers. */
	if (is_counter(region->name) && !isfinite(region->value))
		return NULL;
	return op_vec_push(&writing->markers, (struct marker){ { region->thread, region->start },
							       region->duration,
							       region->value,
							       region->name });
}

static struct op_error *write_threads(struct writing *writing)
{
	FILE *out = writing->page->out;
	size_t written = 0, end = 0;

	OP_TRY(op_walk_tracks(writing->walk, &writing->tracks));
	OP_TRY(op_vec_reserve(&writing->markers, 1));
	OP_TRY(op_walk_each_region(writing->walk, keep_marker, writing));
	OP_TRY(op_ranges_sort(&writing->markers));
	op_put(out, ",\n\"threads\":[");
	op_vec_each(thread, &writing->walk->profile.session->threads) {
		const struct op_track *track = &writing->tracks.of_thread.at[thread->id];
		const struct marker *markers = writing->markers.at;
		size_t first = end;

		end = op_ranges_rank(markers, writing->markers.count, sizeof(*markers), thread->id);
		if (!track->count && first == end)
			continue;
		op_put(out, written++ ? ",\n{" : "\n{");
		OP_TRY(describe_thread(writing, thread));
		write_samples(writing, track);
		write_markers(out, markers + first, end - first);
		op_put(out, "}");
	}
	op_put(out, "]}\n");
	return NULL;
}

static struct op_error *write_firefox(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(writing_free) struct writing writing = { page, walk };

	write_meta(page, walk);
	OP_TRY(op_firefox_write_tables(page, walk));
	return write_threads(&writing);
}

const struct op_format op_firefox_format = {
	.name = "firefox",
	.for_machines = true,
	.write_walk = write_firefox,
	.file_names = { "*.firefox.json", "*.firefox" },
	.grain = OP_GRAIN_ADDRESS,
	.places = { .lines = true, .inlines = true },
	.has_one_event = true,
};
