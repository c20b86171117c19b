#include "utils/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>

#include "libop/base/cleanup.h"
#include "libop/base/clock.h"
#include "utils/status_line.h"
#include "utils/text.h"

#define DELAY OP_SECOND
#define TICK (200 * OP_MILLISECOND)
#define CLEAR_TO_END "\033[K"
/* Unwrapped, and with the cursor put back. The two spaces are room for the echo of a Ctrl-C. */
#define AFTER_CURSOR(text) "\0337\033[?7l  " text CLEAR_TO_END "\033[?7h\0338"

enum {
	TEXT_SIZE = 200
};

static struct {
	pthread_mutex_t lock; /* guards the rest, and the drawing */
	char step[TEXT_SIZE], interposed[TEXT_SIZE];
	int followed;
	uint64_t began, printed_at;
	bool is_drawn, has_thread;
} progress = { PTHREAD_MUTEX_INITIALIZER, .followed = -1 };

static bool is_active(void)
{
	return *progress.step || *progress.interposed;
}

/* Not through stdio, whose locks the main thread may hold, or a child inherit. */
static bool put(const char *text)
{
	return write(STDERR_FILENO, text, strlen(text)) > 0;
}

static void erase(void)
{
	if (OP_EXCHANGE(progress.is_drawn, false))
		put(CLEAR_TO_END);
}

static void draw(uint64_t now)
{
	char line[2 * TEXT_SIZE], share[32] = "";
	off_t position = lseek(progress.followed, 0, SEEK_CUR);
	struct stat status;

	if (position > 0 && !fstat(progress.followed, &status) && position <= status.st_size)
		snprintf(share, sizeof(share), ", %s",
			 op_text_share((uint64_t)position, (uint64_t)status.st_size).text);
	snprintf(line, sizeof(line), AFTER_CURSOR("opsis: %s%s, %" PRIu64 " s"),
		 *progress.interposed ? progress.interposed : progress.step, share,
		 (now - progress.began) / OP_SECOND);
	progress.is_drawn = put(line);
}

static void *keep_drawing(void *unused)
{
	const struct timespec tick = op_ns_timespec(TICK);

	while (!nanosleep(&tick, NULL) || errno == EINTR) {
		pthread_mutex_lock(&progress.lock);
		uint64_t now = op_now();
		if (is_active() && now - progress.printed_at >= DELAY && op_terminal_is_free())
			draw(now);
		pthread_mutex_unlock(&progress.lock);
	}
	return unused;
}

/* It takes no signal, since the commands hold and handle theirs in the main thread. */
static bool start_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	bool has_started = !pthread_create(&thread, &attributes, keep_drawing, NULL);
	pthread_attr_destroy(&attributes);
	return has_started;
}

/* Only the main thread changes the texts, so it may read them without the lock. */
static void change(char *slot, const char *text)
{
	pthread_mutex_lock(&progress.lock);
	if (!is_active())
		progress.began = progress.printed_at = op_now();
	snprintf(slot, TEXT_SIZE, "%s", text);
	if (slot == progress.step)
		op_close(&progress.followed);
	if (!is_active())
		erase();
	pthread_mutex_unlock(&progress.lock);
	if (*text && !progress.has_thread)
		progress.has_thread = start_thread();
}

void op_progress_step(const char *format, ...)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	char text[TEXT_SIZE];
	va_list arguments;

	if (!op_status_line_is_possible())
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	change(progress.step, op_text_escape(&pool, text, "") ?: "");
}

void op_progress_end(void)
{
	if (*progress.step)
		change(progress.step, "");
}

void op_progress_follow(int fd)
{
	if (!*progress.step)
		return;
	pthread_mutex_lock(&progress.lock);
	op_close(&progress.followed);
	progress.followed = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	pthread_mutex_unlock(&progress.lock);
}

static bool is_file(FILE *out)
{
	struct stat status;

	return !fstat(fileno(out), &status) && S_ISREG(status.st_mode);
}

void op_progress_write_to(FILE *out)
{
	if (*progress.step && is_file(out))
		op_progress_step("writing");
	else
		op_progress_end();
}

void op_progress_yield(FILE *out)
{
	if (!is_active() || is_file(out))
		return;
	pthread_mutex_lock(&progress.lock);
	erase();
	progress.printed_at = op_now();
	pthread_mutex_unlock(&progress.lock);
}

void op_progress_interpose(const char *text)
{
	if (op_status_line_is_possible())
		change(progress.interposed, text ?: "");
}
