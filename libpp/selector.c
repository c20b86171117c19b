#include "libpp/selector.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>

#include "libop/base/file.h"
#include "libop/session/event_name.h"
#include "libop/session/generic_events.h"

#define BIT(tag) (1U << (tag))

/* In OProfile's language "image" is the program, and "lib-image" what was sampled. */
static const struct tag_name {
	const char *name;
	enum op_tag tag;
	bool is_numeric;
} tag_names[] = {
	{ "process", OP_TAG_PROCESS },
	{ "tgid", OP_TAG_PROCESS, true },
	{ "thread", OP_TAG_THREAD },
	{ "tid", OP_TAG_THREAD, true },
	{ "cpu", OP_TAG_CPU, true },
	{ "event", OP_TAG_EVENT },
	{ "time", OP_TAG_TIME },
	{ "image", OP_TAG_PROGRAM },
	{ "lib-image", OP_TAG_IMAGE },
	{ "image-exclude", OP_TAG_NEITHER },
	{ "region", OP_TAG_REGION },
	{ "count", OP_TAG_COUNT, true },
	{ "unit-mask", OP_TAG_UNIT_MASK, true },
};

struct addition {
	struct op_selector *selector;
	enum op_tag tag;
	bool takes_all;
};

static struct op_error *add_time_range(op_range_vec *ranges, const char *text)
{
	OP_AUTO_FREE char *from = strdup(text);
	struct op_range range = { 0, UINT64_MAX };

	OP_TRY_ALLOC(from);
	char *to = from;
	strsep(&to, "-");
	if (!to || (*from && !op_parse_duration(from, &range.start)) ||
	    (*to && !op_parse_duration(to, &range.end)) || range.start >= range.end)
		return op_error_remedy(op_error_new(OP_EUSAGE, "'%s' is not a range of time", text),
				       "write FROM-TO, such as 1.5-3, 200ms-1s or 10-");
	return op_vec_push(ranges, range);
}

static struct op_error *add_pattern(const struct addition *addition, const char *pattern)
{
	OP_TRY_ALLOC(pattern = op_pool_string(&addition->selector->text, pattern));
	return op_vec_push(&addition->selector->tags[addition->tag].patterns, pattern);
}

/* Sessions hold real paths, and users type ../bin/app, or /bin/sh for /usr/bin/dash. */
static struct op_error *add_real_path(const struct addition *addition, const char *path)
{
	const unsigned takes_files = BIT(OP_TAG_PROCESS) | BIT(OP_TAG_PROGRAM) | BIT(OP_TAG_IMAGE) |
				     BIT(OP_TAG_EITHER) | BIT(OP_TAG_NEITHER);
	OP_AUTO_FREE char *real = BIT(addition->tag) & takes_files ? realpath(path, NULL) : NULL;

	return real ? add_pattern(addition, real) : NULL;
}

static struct op_error *add_value(void *context, char *value)
{
	const struct addition *addition = context;
	struct op_criterion *criterion = &addition->selector->tags[addition->tag];
	uint64_t id;

	if (addition->tag == OP_TAG_TIME)
		return add_time_range(&criterion->ranges, value);
	/* OProfile's word for any number. */
	if (!strcasecmp(value, "all") && addition->takes_all)
		return op_vec_push(&criterion->ranges, (struct op_range){ 0, UINT64_MAX });
	if (addition->tag == OP_TAG_CPU || addition->tag == OP_TAG_COUNT ||
	    addition->tag == OP_TAG_UNIT_MASK)
		return op_parse_ranges(value, &criterion->ranges);
	if ((addition->tag == OP_TAG_PROCESS || addition->tag == OP_TAG_THREAD) &&
	    op_parse_number(value, &id))
		return op_vec_push(&criterion->ranges, (struct op_range){ id, id + 1 });

	/* "./app" means the name too, as the file may have been recorded elsewhere. */
	OP_TRY(add_pattern(addition, value + (strncmp(value, "./", 2) ? 0 : 2)));
	return add_real_path(addition, value);
}

struct op_error *op_selector_add(struct op_selector *selector, enum op_tag tag, const char *values)
{
	/* A region's name may hold commas. */
	if (tag == OP_TAG_REGION && strchr(values, ',')) {
		OP_TRY_ALLOC(values = op_pool_string(&selector->text, values));
		OP_TRY(op_vec_push(&selector->tags[tag].patterns, values));
	}
	return op_parse_list(values, add_value, &(struct addition){ selector, tag });
}

/* NULL if it has none that is known. */
static const struct tag_name *tag_of(const char *word)
{
	size_t length = strcspn(word, ":");

	for (size_t i = 0; word[length] && i < OP_COUNT_OF(tag_names); i++)
		if (strlen(tag_names[i].name) == length &&
		    !strncasecmp(word, tag_names[i].name, length))
			return &tag_names[i];
	return NULL;
}

bool op_selector_knows_tag(const char *word)
{
	return tag_of(word);
}

struct op_error *op_selector_add_word(struct op_selector *selector, const char *word)
{
	size_t length = 0;

	if (!strcmp(word, "{") || !strcmp(word, "}") || !strcmp(word, "{}"))
		return op_error_remedy(
			op_error_new(OP_EUSAGE,
				     "braces compare two profiles, which this command does not do"),
			"use 'opreport --symbols { OLD } { NEW }'");
	while (isalpha((unsigned char)word[length]) || word[length] == '-')
		length++;
	if (word[length] != ':')
		return op_selector_add(selector, OP_TAG_EITHER, word);
	const struct tag_name *known = tag_of(word);
	if (known && known->is_numeric)
		return op_parse_list(word + length + 1, add_value,
				     &(struct addition){ selector, known->tag, true });
	if (known)
		return op_selector_add(selector, known->tag, word + length + 1);
	return op_error_remedy(
		op_error_new(OP_EUSAGE, "unknown tag in '%s'", word),
		"the tags are process, thread, tgid, tid, cpu, event, count, unit-mask, "
		"time, image, lib-image, image-exclude, region, archive, session and "
		"session-exclude");
}

bool op_selector_has(const struct op_selector *selector, enum op_tag tag)
{
	return selector->tags[tag].patterns.count || selector->tags[tag].ranges.count;
}

void op_selector_free(struct op_selector *selector)
{
	for (size_t tag = 0; tag < OP_TAGS; tag++) {
		op_vec_free(&selector->tags[tag].patterns);
		op_vec_free(&selector->tags[tag].ranges);
	}
	op_pool_free(&selector->text);
}

/* As written, too: "[kernel]" is a name, though it reads as a pattern. */
static bool has_name(const struct op_criterion *criterion, const char *name, int flags)
{
	op_vec_each(pattern, &criterion->patterns) {
		if (!strcmp(*pattern, name) || !fnmatch(*pattern, name, flags))
			return true;
	}
	return false;
}

bool op_selector_takes_region(const struct op_selector *selector, const char *name)
{
	return !op_selector_has(selector, OP_TAG_REGION) ||
	       has_name(&selector->tags[OP_TAG_REGION], name, 0);
}

/* Programs load libfoo.so.1, which is a link to the libfoo.so.1.2 that sessions name. */
static bool has_soname(const struct op_criterion *criterion, const char *name)
{
	op_vec_each(pattern, &criterion->patterns) {
		size_t length = strlen(*pattern);

		if (strstr(*pattern, ".so") && !strncmp(*pattern, name, length) &&
		    name[length] == '.')
			return true;
	}
	return false;
}

static unsigned match_path(const struct op_selector *selector, enum op_tag tag, const char *path)
{
	const struct op_criterion *criterion = &selector->tags[tag];

	if (!criterion->patterns.count)
		return 0;
	return has_name(criterion, path, 0) || has_name(criterion, op_path_base(path), 0) ||
			       has_soname(criterion, op_path_base(path))
		       ? BIT(tag)
		       : 0;
}

static unsigned match_task(const struct op_selector *selector, enum op_tag tag, uint32_t id,
			   const char *name)
{
	const struct op_criterion *criterion = &selector->tags[tag];

	return op_ranges_hold(&criterion->ranges, id) || has_name(criterion, name, 0) ? BIT(tag)
										      : 0;
}

static unsigned match_file(const struct op_selector *selector, enum op_tag role, const char *path)
{
	return match_path(selector, role, path) | match_path(selector, OP_TAG_EITHER, path) |
	       match_path(selector, OP_TAG_NEITHER, path);
}

/* An embedded image goes by its container's name, its own, or CONTAINER@0xOFFSET. */
static unsigned match_image(const struct op_selector *selector,
			    const struct op_image_header *header)
{
	unsigned tags = match_file(selector, OP_TAG_IMAGE, header->path);
	char place[PATH_MAX + 24];

	if (*header->member)
		tags |= match_file(selector, OP_TAG_IMAGE, header->member);
	if (!header->embedded_offset)
		return tags;
	snprintf(place, sizeof(place), "%s@0x%" PRIx64, header->path, header->embedded_offset);
	return tags | match_file(selector, OP_TAG_IMAGE, place);
}

static bool holds_or_is_empty(const op_range_vec *ranges, uint64_t number)
{
	return !ranges->count || op_ranges_hold(ranges, number);
}

static bool is_whole_event_name(const struct op_session *session, const char *pattern)
{
	op_vec_each(event, &session->events) {
		if (!strcmp(event->name, pattern))
			return true;
	}
	return false;
}

static bool fits_event(const char *pattern, const char *name, size_t length)
{
	struct op_event_name start;

	snprintf(start.text, sizeof(start.text), "%.*s", (int)length, name);
	return !strcmp(pattern, start.text) || !fnmatch(pattern, start.text, FNM_CASEFOLD);
}

/* Without its mode (cycles:u) or its mask (L2_RQSTS.MISS), or by another of its names. */
static bool resembles_event(const char *pattern, const char *name)
{
	const struct op_generic_event *generic = op_generic_event_named(pattern);

	return fits_event(pattern, name, strcspn(name, ":")) ||
	       fits_event(pattern, name, op_event_name_length(name)) ||
	       (generic && generic == op_generic_event_named(op_event_bare_name(name).text));
}

static bool asks_for_settings(const struct op_selector *selector)
{
	return op_selector_has(selector, OP_TAG_COUNT) ||
	       op_selector_has(selector, OP_TAG_UNIT_MASK);
}

/*
 * An event's whole name leaves out those that resemble it, or it could not be chosen alone. The
 * setups of an imported one, such as CYCLES:100000:1, always go by its name.
 */
static bool has_event(const struct op_selector *selector, const struct op_session *session,
		      const char *name)
{
	const char *fields = strchrnul(name, ':');
	bool is_setup = *fields && isdigit((unsigned char)fields[1]);

	op_vec_each(pattern, &selector->tags[OP_TAG_EVENT].patterns) {
		if (fits_event(*pattern, name, strlen(name)) ||
		    (resembles_event(*pattern, name) && (is_setup || asks_for_settings(selector) ||
							 !is_whole_event_name(session, *pattern))))
			return true;
	}
	return !op_selector_has(selector, OP_TAG_EVENT);
}

/* Runs may have set up one event in different ways. */
static void match_settings(struct op_selection *selection, const struct op_session *session,
			   uint32_t event)
{
	const struct op_criterion *tags = selection->selector->tags;

	for (size_t run = 0; run < session->runs.count; run++)
		selection->events[run * session->events.count + event] =
			!asks_for_settings(selection->selector);
	op_vec_each(sampling, &session->samplings) {
		if (sampling->event == event &&
		    holds_or_is_empty(&tags[OP_TAG_COUNT].ranges, sampling->period) &&
		    holds_or_is_empty(&tags[OP_TAG_UNIT_MASK].ranges, sampling->unit_mask))
			selection->events[sampling->run * session->events.count + event] = true;
	}
}

static struct op_error *match_events(struct op_selection *selection,
				     const struct op_session *session)
{
	const struct op_criterion *criterion = &selection->selector->tags[OP_TAG_EVENT];
	bool any = !criterion->patterns.count;

	op_vec_each(event, &session->events) {
		if (!has_event(selection->selector, session, event->name))
			continue;
		any = true;
		match_settings(selection, session, event->id);
	}
	if (any)
		return NULL;

	struct op_error *error = op_error_new(OP_ENOTFOUND, "the session has no event '%s'",
					      criterion->patterns.at[0]);
	op_vec_each(event, &session->events)
		error = op_error_remedy(error, "%s %s", error->remedy ? error->remedy : "it has",
					event->name);
	return error;
}

struct op_error *op_selection_init(struct op_selection *selection,
				   const struct op_selector *selector,
				   const struct op_session *session)
{
	static const enum op_tag by_bit[] = { OP_TAG_PROCESS, OP_TAG_THREAD, OP_TAG_IMAGE,
					      OP_TAG_PROGRAM, OP_TAG_EITHER };

	*selection = (struct op_selection){
		.selector = selector,
		.thread_tags = calloc(session->threads.count + 1, sizeof(unsigned)),
		.image_tags = calloc(session->images.count + 1, sizeof(unsigned)),
		.events = calloc(session->runs.count + 1, session->events.count + 1),
		.thread_events = calloc(session->threads.count + 1, sizeof(bool *)),
	};
	OP_TRY_ALLOC(selection->thread_tags && selection->image_tags && selection->events &&
		     selection->thread_events);
	for (size_t i = 0; i < OP_COUNT_OF(by_bit); i++)
		if (op_selector_has(selector, by_bit[i]))
			selection->required |= BIT(by_bit[i]);

	op_vec_each(thread, &session->threads) {
		const struct op_process *process = &session->processes.at[thread->process];

		selection->thread_events[thread->id] =
			&selection->events[process->run * session->events.count];
		/* Both count: a name is cut at 15 bytes, and a program may be run through a link.
		 */
		selection->thread_tags[thread->id] =
			match_task(selector, OP_TAG_THREAD, thread->tid, thread->name) |
			match_task(selector, OP_TAG_PROCESS, process->pid, process->name) |
			match_path(selector, OP_TAG_PROCESS, process->program) |
			match_file(selector, OP_TAG_PROGRAM, process->program) |
			match_file(selector, OP_TAG_PROGRAM, process->name);
	}
	for (size_t i = 0; i < session->images.count; i++)
		selection->image_tags[i] = match_image(selector, &session->images.at[i].header);
	return match_events(selection, session);
}

void op_selection_free(struct op_selection *selection)
{
	free(selection->thread_tags);
	free(selection->image_tags);
	free(selection->events);
	free(selection->thread_events);
}

bool op_selection_takes(const struct op_selection *selection, const struct op_hit *hit)
{
	const struct op_criterion *tags = selection->selector->tags;
	unsigned matched =
		selection->thread_tags[hit->thread] | selection->image_tags[hit->leaf.image];

	return matched == selection->required &&
	       selection->thread_events[hit->thread][hit->event] &&
	       holds_or_is_empty(&tags[OP_TAG_CPU].ranges, hit->cpu) &&
	       holds_or_is_empty(&tags[OP_TAG_TIME].ranges, hit->time);
}

bool op_selection_takes_moment(const struct op_selection *selection, uint32_t thread, uint64_t time)
{
	unsigned required = selection->required &
			    (BIT(OP_TAG_PROCESS) | BIT(OP_TAG_THREAD) | BIT(OP_TAG_PROGRAM));

	return (selection->thread_tags[thread] & required) == required &&
	       holds_or_is_empty(&selection->selector->tags[OP_TAG_TIME].ranges, time);
}

struct op_hit op_hit_of_sample(const struct op_session *session, const struct op_sample *sample)
{
	return (struct op_hit){ sample->thread, sample->cpu, sample->event,
				session->frames.at[session->stacks.at[sample->stack].frame],
				sample->time - op_session_run_of(session, sample->thread)->start };
}

bool op_hit_is_in_program(const struct op_session *session, const struct op_hit *hit)
{
	const char *program =
		session->processes.at[session->threads.at[hit->thread].process].program;

	/* An import may not know it. */
	return !*program || !strcmp(session->images.at[hit->leaf.image].header.path, program);
}
