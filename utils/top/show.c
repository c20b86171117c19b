#include "utils/top/show.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>

#include "libimport/stored.h"
#include "libop/base/clock.h"
#include "libop/session/rolling.h"
#include "utils/top/backstage.h"
#include "utils/top/browser.h"

/* How often to look for a new epoch. */
#define STEP_INTERVAL (200 * OP_MILLISECOND)

enum {
	/* Where a refresh is slow, they come less often, so as to take a tenth of a CPU at most. */
	REST_FOR_WORK = 9,
};

struct show {
	const struct op_show_request *request;
	struct op_backstage backstage;
	struct op_transcript transcript;
	struct op_monitor *monitor;
	struct op_browser browser;
	struct op_pool paths;
	int signals;
	uint64_t next_step, output_seen;
	bool is_live; /* the session on show is being recorded, or the one after it */
};

static const struct op_session *session_of(const struct op_monitor *monitor)
{
	return op_follower_session(op_monitor_follower(monitor));
}

/* In a series, the screen would go blank until the next session has samples. */
static bool is_too_young_to_follow(const struct op_session *next, const struct op_session *shown)
{
	return next->being_recorded && op_vec_last(&next->runs)->wall_ns < OP_SECOND / 2 &&
	       !op_vec_last(&shown->runs)->has_exit_status;
}

/* Show the session at `path`, unless it is on show, or too young to take the place of one. */
static struct op_error *move_to(struct show *show, const char *path, bool *is_too_young)
{
	const struct op_show_request *request = show->request;
	struct op_monitor *monitor;

	if (show->monitor && !op_follower_is_replaced(op_monitor_follower(show->monitor), path))
		return NULL;
	OP_TRY(op_stored_notice_archive(path, request->search, &show->paths));
	OP_TRY(op_monitor_open(path, request->search, request->event, request->recent, &monitor));
	*is_too_young = show->monitor &&
			is_too_young_to_follow(session_of(monitor), session_of(show->monitor));
	if (!*is_too_young) {
		monitor = OP_EXCHANGE(show->monitor, monitor);
		op_browser_reset(&show->browser);
	}
	op_monitor_close(monitor);
	return NULL;
}

/* The session that a report would read, or while that is too young, the last of its series. */
static struct op_error *follow_newest(struct show *show, bool *has_successor)
{
	const char *store = show->backstage.folder ?: show->request->store, *path;

	OP_TRY(op_stored_find(store, NULL, &show->paths, &path));
	OP_TRY(move_to(show, path, has_successor));
	if (!*has_successor)
		return NULL;
	OP_TRY(op_stored_find(store, OP_LATEST_SESSION, &show->paths, &path));
	return move_to(show, path, &(bool){ false });
}

static struct op_error *step(struct show *show)
{
	struct op_browser *browser = &show->browser;
	bool has_news, has_successor = false;

	OP_TRY(op_monitor_step(show->monitor, &has_news));
	/* A new session may be half made: the next step tries again. */
	if (!session_of(show->monitor)->being_recorded && !show->request->recording)
		op_error_free(follow_newest(show, &has_successor));
	bool is_live = session_of(show->monitor)->being_recorded || has_successor;
	if (OP_EXCHANGE(show->is_live, is_live) != is_live) {
		browser->span = is_live ? show->request->span : OP_SPAN_WHOLE;
		has_news = true;
	}
	if (OP_EXCHANGE(show->output_seen, show->transcript.written) != show->transcript.written)
		has_news |= browser->place.topic == OP_TOPIC_OUTPUT;
	browser->is_stale |= has_news;
	return NULL;
}

static struct op_error *draw(struct show *show)
{
	const struct op_session *session = session_of(show->monitor);
	const struct op_run *run = op_vec_last(&session->runs);
	char state[64];

	if (show->is_live)
		snprintf(state, sizeof(state), "live, %.0f s", op_ns_seconds(run->wall_ns));
	else if (run->has_exit_status)
		snprintf(state, sizeof(state), "ended with status %u", run->exit_status);
	else
		snprintf(state, sizeof(state), "ended");
	return op_browser_draw(&show->browser, show->monitor, state);
}

static struct op_error *step_if_due(struct show *show)
{
	uint64_t cpu_time = op_clock_read(CLOCK_THREAD_CPUTIME_ID);

	if (op_now() < show->next_step)
		return NULL;
	if (!show->browser.is_frozen)
		OP_TRY(step(show));
	if (show->browser.is_stale)
		OP_TRY(draw(show));
	cpu_time = op_clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_time;
	show->next_step = op_now() + MAX(STEP_INTERVAL, REST_FOR_WORK * cpu_time);
	return NULL;
}

static struct op_error *take_keys(struct show *show)
{
	struct op_browser *browser = &show->browser;

	for (int key; !browser->wants_to_quit &&
		      (key = op_screen_next_key(browser->screen)) != OP_KEY_NONE;) {
		OP_TRY(op_browser_take_key(browser, key));
		OP_TRY(draw(show));
	}
	return NULL;
}

static struct op_error *wait_for_events(struct show *show)
{
	enum {
		SIGNALS,
		KEYS,
		RECORDER,
		OUTPUT,
		SOURCES
	};
	struct pollfd waited[SOURCES] = {
		[SIGNALS] = { show->signals, POLLIN },
		[KEYS] = { op_screen_input(show->browser.screen), POLLIN },
		[RECORDER] = { show->backstage.socket, POLLIN },
		[OUTPUT] = { show->backstage.output, POLLIN },
	};
	uint64_t now = op_now();
	struct timespec timeout = op_ns_timespec(MAX(show->next_step, now) - now);

	ppoll(waited, SOURCES, &timeout, NULL);
	if (waited[SIGNALS].revents || waited[KEYS].revents & ~POLLIN)
		show->browser.wants_to_quit = true;
	if (waited[OUTPUT].revents)
		op_transcript_read(&show->transcript, &show->backstage.output);
	return waited[RECORDER].revents ? op_backstage_listen(&show->backstage) : NULL;
}

/* Only once the recorder has started, or the command would inherit the mask. */
static struct op_error *watch_signals(struct show *show)
{
	static const int endings[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < OP_COUNT_OF(endings); i++)
		sigaddset(&set, endings[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	show->signals = signalfd(-1, &set, SFD_CLOEXEC);
	return show->signals < 0 ? op_error_errno("cannot watch for signals") : NULL;
}

static struct op_error *run(struct show *show)
{
	const struct op_recorder_request *recording = show->request->recording;
	struct op_browser *browser = &show->browser;

	OP_TRY(op_screen_open(&browser->screen));
	if (recording)
		OP_TRY(op_backstage_start(&show->backstage, recording));
	browser->transcript = recording && recording->command ? &show->transcript : NULL;
	OP_TRY(follow_newest(show, &(bool){ false }));
	browser->span = show->request->span;
	show->is_live = true;
	OP_TRY(watch_signals(show));
	OP_TRY(op_screen_enter(browser->screen));
	while (!browser->wants_to_quit) {
		OP_TRY(step_if_due(show));
		OP_TRY(wait_for_events(show));
		OP_TRY(take_keys(show));
	}
	return NULL;
}

/* It was meant for the terminal, and that is where it goes. */
static struct op_error *print_transcript(const struct op_transcript *transcript)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	OP_AUTO_VEC op_text_vec lines = { 0 };

	OP_TRY(op_transcript_lines(transcript, &pool, &lines));
	op_vec_each(line, &lines)
		fprintf(isatty(STDOUT_FILENO) ? stdout : stderr, "%s\n", *line);
	fflush(stdout);
	return NULL;
}

struct op_error *op_show_run(const struct op_show_request *request)
{
	struct show show = { request, { .socket = -1, .output = -1 }, .signals = -1 };
	struct op_error *error = run(&show);

	op_screen_close(show.browser.screen);
	op_browser_free(&show.browser);
	op_monitor_close(show.monitor);
	op_backstage_stop(&show.backstage, &show.transcript);
	op_close(&show.signals);
	op_pool_free(&show.paths);
	if (!error)
		return print_transcript(&show.transcript);
	op_error_free(print_transcript(&show.transcript));
	return error;
}
