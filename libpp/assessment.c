#include "config.h"

#include "libpp/assessment.h"

#include <inttypes.h>

#include "libpp/interpreters.h"
#include "libpp/unsampled.h"

#ifdef HAVE_ZYDIS
#define ZYDIS_REMEDY ""
#else
#define ZYDIS_REMEDY ", or on x86 record with an opsis that was built with libzydis-dev"
#endif

/* Shares, in percent, from which a flaw is worth a note. */
#define NOTABLE_UNNAMED 2.0
#define NOTABLE_SCATTERED 10.0
#define NOTABLE_TRUNCATED 1.0
#define NOTABLE_TASKLESS 5.0
#define NOTABLE_SHARING 1.0

enum {
	IMAGES_NOTED = 3
};

static struct op_quality sum_qualities(const struct op_session *session)
{
	struct op_quality sum = { 0 };

	op_vec_each(quality, &session->qualities) {
		sum.lost += quality->lost;
		if (!sum.bad_jit_records)
			sum.first_refusal = quality->first_refusal;
		sum.bad_jit_records += quality->bad_jit_records;
		sum.paused += quality->paused;
		sum.lost_region_steps += quality->lost_region_steps;
		sum.throttled += quality->throttled;
		sum.taskless += quality->taskless;
		sum.tasks += quality->tasks;
		sum.unsampled_tasks += quality->unsampled_tasks;
		for (size_t ending = 0; ending < OP_END_COUNT; ending++)
			sum.endings[ending] += quality->endings[ending];
	}
	return sum;
}

static struct op_error *note_state(struct op_assessment *assessment,
				   const struct op_session *session)
{
	if (session->damaged_file)
		return OP_NOTE(assessment,
			       "the session's file '%s' is damaged or cut short, so about the last "
			       "%" PRIu32 " s are left out",
			       session->damaged_file, session->epochs_dropped);
	if (session->being_recorded && !op_vec_last(&session->runs)->finished)
		return OP_NOTE(assessment, "the recording is still going on");
	op_vec_each(run, &session->runs) {
		if (!run->finished && run->is_from_perf)
			return OP_NOTE(assessment,
				       "the perf.data was cut short, and its end is missing");
		if (!run->finished)
			return OP_NOTE(assessment,
				       "the recording ended early: the recorder was killed or "
				       "could not write, and its last second or two are missing");
	}
	return NULL;
}

const char *op_rate_advice(const struct op_session *session, bool more)
{
	op_vec_each(sampling, &session->samplings) {
		if (sampling->frequency)
			return more ? "raise the rate with -F" : "lower the rate with -F";
	}
	return more ? "give the event a lower COUNT" : "give the event a higher COUNT";
}

static bool is_imported(const struct op_session *session)
{
	op_vec_each(run, &session->runs) {
		if (run->scope != OP_SCOPE_IMPORT)
			return false;
	}
	return true;
}

static struct op_error *note_losses(struct op_assessment *assessment,
				    const struct op_session *session, const struct op_quality *sum)
{
	if (sum->lost && is_imported(session))
		OP_TRY(OP_NOTE(assessment,
			       "the profiler that recorded this lost %" PRIu64 " samples",
			       sum->lost));
	else if (sum->lost)
		OP_TRY(OP_NOTE(assessment,
			       "%" PRIu64 " records were lost when the kernel's buffers filled; "
			       "%s, or raise 'ulimit -l'",
			       sum->lost, op_rate_advice(session, false)));
	if (sum->bad_jit_records)
		OP_TRY(OP_NOTE(assessment,
			       "%" PRIu64 " of the announcements of code were refused%s%s; 'opsis "
			       "record --verbose' tells of each",
			       sum->bad_jit_records,
			       *sum->first_refusal ? ", the first because " : "",
			       sum->first_refusal));
	if (sum->lost_region_steps)
		OP_TRY(OP_NOTE(assessment,
			       "%" PRIu64 " records of regions were lost, and the regions that "
			       "were open then count as unpaired",
			       sum->lost_region_steps));
	if (sum->paused)
		OP_TRY(OP_NOTE(assessment,
			       "%" PRIu64 " samples are left out, as the recording was paused",
			       sum->paused));
	if (sum->throttled)
		OP_TRY(OP_NOTE(assessment, "the kernel throttled sampling %" PRIu64 " times; %s",
			       sum->throttled, op_rate_advice(session, false)));
	if (op_percent(sum->taskless, sum->taskless + assessment->session_samples) >=
	    NOTABLE_TASKLESS)
		OP_TRY(OP_NOTE(
			assessment,
			"%" PRIu64
			" samples are left out: they fell in the idle task, in tasks that had "
			"exited, or outside the recorder's PID namespace",
			sum->taskless));
	return NULL;
}

static struct op_error *note_sharing(struct op_assessment *assessment,
				     const struct op_session *session)
{
	op_vec_each(sampling, &session->samplings) {
		double share = op_percent(sampling->running_ns, sampling->enabled_ns);

		if (sampling->enabled_ns && share <= 100 - NOTABLE_SHARING)
			OP_TRY(OP_NOTE(
				assessment,
				"%s had a counter for %.0f%% of the time, so its weights are "
				"estimates; record fewer events at once",
				session->events.at[sampling->event].name, share));
	}
	return NULL;
}

static bool is_from_perf(const struct op_session *session)
{
	return session->runs.count && session->runs.at->is_from_perf;
}

static struct op_error *note_truncation(struct op_assessment *assessment,
					const struct op_session *session,
					const struct op_quality *sum)
{
	static const char *const with_perf[OP_END_COUNT] = {
		[OP_END_NOT_RECORDED] = "perf recorded them without call graphs",
		[OP_END_NO_RULE] = "they pass through code whose file is missing, or with 'perf "
				   "record -g' through code without frame pointers, as the C "
				   "library often is; 'opsis record' needs none",
		[OP_END_UNREADABLE] = "they outgrew the window that perf copied; raise it with "
				      "'--call-graph dwarf,65528', or use 'opsis record'",
	};
	static const char *const reasons[OP_END_COUNT] = {
		[OP_END_NOT_RECORDED] = "their run was imported, or recorded without stacks",
		[OP_END_NO_RULE] = "--callees shows where. That code has neither unwind tables nor "
				   "frame pointers (build it with -fasynchronous-unwind-tables), "
				   "or its file is missing, or the leaf that it calls keeps a "
				   "register in the red zone (build that with -mno-red-zone), or "
				   "it is where Go's runtime changes stacks",
		[OP_END_GENERATED] =
			"they pass through generated code that was not announced, or whose frames "
			"opsis cannot follow; have the runtime keep frame pointers" ZYDIS_REMEDY,
		[OP_END_UNREADABLE] = "they outgrew the copied window, and the rest could not be "
				      "read; record as root, or start the program with opsis",
		[OP_END_MOVED_ON] = "they outgrew the copied window, and moved on before the rest "
				    "could be read; an idle CPU or a higher 'ulimit -l' helps",
		[OP_END_AMBIGUOUS] = "they outgrew the copied window, and the rest could have had "
				     "several callers, so none is given",
		[OP_END_UNMAPPED] = "the records of some mappings were lost; lower the rate",
		[OP_END_TOO_DEEP] = "they are deeper than 100,000 frames, or than "
				    "kernel.perf_event_max_stack in the kernel",
	};

	for (size_t ending = 0; ending < OP_END_COUNT; ending++) {
		double share = op_percent(sum->endings[ending], assessment->stacks);
		const char *reason =
			(is_from_perf(session) ? with_perf[ending] : NULL) ?: reasons[ending];

		if (reason && share >= NOTABLE_TRUNCATED)
			OP_TRY(OP_NOTE(assessment, "%.1f%% of stacks are truncated: %s", share,
				       reason));
	}
	return NULL;
}

static struct op_error *note_image(struct op_assessment *assessment,
				   const struct op_profile *profile, size_t image, bool about_lines)
{
	const struct op_image_header *header = &profile->session->images.at[image].header;
	const char *label = op_image_label(header, true, &assessment->text);
	const char *reason = header->problem;

	OP_TRY_ALLOC(label);
	if (about_lines)
		return OP_NOTE(assessment, "%s has no lines or inlined calls: %s", label,
			       profile->places.images.at[image].problem);
	if (!*reason && header->kind == OP_IMAGE_GENERATED)
		reason = "its runtime did not announce that code";
	if (!*reason)
		reason = profile->session->images.at[image].why_unnamed;
	if (!reason)
		reason = header->kind == OP_IMAGE_FILE
				 ? "it is stripped, or its symbols do not cover that code"
				 : "the kernel gives no names for that code";
	return OP_NOTE(assessment, "%.1f%% of samples are unnamed in %s: %s",
		       op_percent(profile->images.at[image].unnamed, profile->samples), label,
		       reason);
}

/* No image has a notable share of the unnamed samples, so the worst stands for all. */
static struct op_error *note_scattered(struct op_assessment *assessment,
				       const struct op_profile *profile)
{
	double share = op_percent(assessment->samples - assessment->named, profile->samples);
	size_t worst = 0, count = 0;

	if (share < NOTABLE_SCATTERED)
		return NULL;
	for (size_t image = 0; image < profile->images.count; image++) {
		count += profile->images.at[image].unnamed > 0;
		if (profile->images.at[image].unnamed > profile->images.at[worst].unnamed)
			worst = image;
	}
	OP_TRY(OP_NOTE(assessment,
		       "%.1f%% of samples are unnamed, spread over %zu images; the next note is "
		       "of the worst",
		       share, count));
	return note_image(assessment, profile, worst, false);
}

static struct op_error *note_worst_images(struct op_assessment *assessment,
					  const struct op_profile *profile, bool about_lines)
{
	OP_AUTO_VEC op_range_vec affected = { 0 }; /* each is { samples, image } */

	for (size_t image = 0; image < profile->images.count; image++) {
		const struct op_image_share *share = &profile->images.at[image];
		uint64_t samples = share->unnamed;

		if (about_lines)
			samples = profile->places.images.at[image].problem ? share->samples : 0;
		if (op_percent(samples, profile->samples) >= NOTABLE_UNNAMED)
			OP_TRY(op_vec_push(&affected, (struct op_range){ samples, image }));
	}
	if (!affected.count && !about_lines)
		return note_scattered(assessment, profile);
	OP_TRY(op_ranges_sort(&affected));
	for (size_t i = 1; i <= IMAGES_NOTED && i <= affected.count; i++)
		OP_TRY(note_image(assessment, profile, affected.at[affected.count - i].end,
				  about_lines));
	return NULL;
}

static struct op_error *note_unverified(struct op_assessment *assessment,
					const struct op_profile *profile)
{
	const char *first = NULL;
	size_t count = 0;

	for (size_t image = 0; image < profile->images.count; image++) {
		const struct op_image_header *header = &profile->session->images.at[image].header;

		if (!header->is_unverified || !profile->images.at[image].samples)
			continue;
		assessment->unverified += profile->images.at[image].samples;
		if (!count++)
			OP_TRY_ALLOC(first = op_image_label(header, true, &assessment->text));
	}
	if (!count)
		return NULL;
	const char *others =
		count > 1 ? op_pool_printf(&assessment->text, " and %zu more", count - 1) : "";
	OP_TRY_ALLOC(others);
	return OP_NOTE(assessment,
		       "names in %s%s come from a file with another mtime than was recorded; "
		       "copying changes it, but so does a rebuild",
		       first, others);
}

static const char *why_no_callers(const struct op_session *session)
{
	if (is_from_perf(session))
		return "it was recorded without -g";
	if (is_imported(session))
		return "what was imported has no stacks; 'opreport --callgraph' shows OProfile's "
		       "arcs";
	return "it was recorded with --no-callgraph, or by operf without --callgraph";
}

static struct op_error *note_emptiness(struct op_assessment *assessment,
				       const struct op_profile *profile)
{
	if (profile->query->view == OP_VIEW_REGIONS && !profile->session->region_names.count)
		return OP_NOTE(
			assessment,
			"there are no regions: the program made no ITT task, frame or event; marks "
			"need 'record --markers', and iJIT calls 'record --jit-calls'");
	if (profile->query->view == OP_VIEW_REGIONS)
		return profile->regions.rows.count
			       ? NULL
			       : OP_NOTE(assessment,
					 "the filters match no region; '--regions' alone shows "
					 "what there is, with the longest times");
	if (!assessment->session_samples && is_imported(profile->session))
		return OP_NOTE(assessment, "what was imported holds no sample");
	if (!assessment->session_samples && !profile->session->damaged_file)
		return OP_NOTE(assessment,
			       "no sample was taken: the work was too short or mostly "
			       "waiting; record for longer, or %s",
			       op_rate_advice(profile->session, true));
	if (!assessment->samples && assessment->session_samples)
		return OP_NOTE(
			assessment,
			"the filters match no sample%s; '--by process' and '--images' "
			"show what there is",
			op_selector_has(&profile->query->selector, OP_TAG_EITHER)
				? " (a plain word picks a program or library, not a function)"
				: "");
	if (assessment->samples && !assessment->stacks && op_view_has_trees(profile->query->view))
		return OP_NOTE(assessment, "there are no callers: %s",
			       why_no_callers(profile->session));
	return NULL;
}

struct op_error *op_assess(const struct op_profile *profile, struct op_assessment *assessment)
{
	const struct op_session *session = profile->session;
	struct op_quality sum = sum_qualities(session);

	assessment->samples = assessment->named = profile->samples;
	assessment->session_samples = profile->samples + profile->unselected_samples;
	op_vec_each(image, &profile->images)
		assessment->named -= image->unnamed;
	assessment->lost = sum.lost;
	assessment->bad_jit_records = sum.bad_jit_records;
	assessment->stacks = op_quality_stacks(&sum);
	if (assessment->stacks)
		assessment->stacks += sum.endings[OP_END_NOT_RECORDED];
	assessment->whole = op_quality_whole(&sum);
	assessment->inferred = sum.endings[OP_END_INFERRED];
	assessment->has_cpu_time = true;
	op_vec_each(run, &session->runs) {
		assessment->wall_ns += run->wall_ns;
		assessment->cpu_ns += run->user_ns + run->system_ns;
		assessment->has_cpu_time &= run->has_cpu_time;
	}

	OP_TRY(note_state(assessment, session));
	if (!sum.paused || assessment->session_samples)
		OP_TRY(note_emptiness(assessment, profile));
	OP_TRY(note_losses(assessment, session, &sum));
	OP_TRY(note_sharing(assessment, session));
	OP_TRY(op_note_unsampled_time(assessment, session, &sum));
	OP_TRY(note_truncation(assessment, session, &sum));
	OP_TRY(note_worst_images(assessment, profile, false));
	OP_TRY(note_unverified(assessment, profile));
	OP_TRY(op_note_interpreters(assessment, profile));
	return note_worst_images(assessment, profile, true);
}

void op_assessment_free(struct op_assessment *assessment)
{
	op_vec_free(&assessment->notes);
	op_pool_free(&assessment->text);
}
