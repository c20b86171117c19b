#include "daemon/pipeline/generated/sources.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

#include "libjit/convert/feed.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/journal/format.h"

#define BEACON "/memfd:" OP_JOURNAL_BEACON
/* The times of files, and of the starts of processes, are only as fine as the kernel's tick. */
#define TICK (11 * OP_MILLISECOND)

struct op_source {
	struct op_feed feed;
	struct op_sources *sources;
	ino_t inode;
	uint64_t until; /* for a file that was inherited, the time of the fork; else UINT64_MAX */
	char path[];
};

void op_sources_refuse(struct op_sources *sources, uint64_t records, const char *path,
		       const char *reason)
{
	const struct op_host *host = sources->context->host;

	if (!sources->context->refused)
		snprintf(sources->context->first_refusal, sizeof(sources->context->first_refusal),
			 "%s", reason);
	sources->context->refused += records;
	if (host->explain)
		host->explain(host->context, sources->pid, path, reason);
}

static void refuse(void *context, uint64_t records, const char *reason)
{
	struct op_source *source = context;

	if (source->until == UINT64_MAX)
		op_sources_refuse(source->sources, records, source->path, reason);
}

static struct op_error *take(void *context, const struct op_code_event *event)
{
	struct op_source *source = context;
	struct op_sources *sources = source->sources;
	struct op_announcement next = {
		{ event->time, event->flags & OP_CODE_UNTIMED ? source->feed.read_at : event->time }
	};

	if (source->until != UINT64_MAX && next.times.end > source->until + TICK)
		return NULL;
	/* It may have come after the fork, so what it replaces is never sure to be gone. */
	if (next.times.end > source->until)
		next.times.end = UINT64_MAX;
	OP_TRY(op_vec_reserve(&sources->pending, sources->pending.count + 1));
	OP_TRY(op_method_create(event, &sources->context->code_held, &next.method));
	sources->pending.at[sources->pending.count++] = next;
	return NULL;
}

bool op_sources_is_before(const struct op_sources *sources, struct statx_timestamp stamp,
			  uint64_t time)
{
	return (uint64_t)stamp.tv_sec * OP_SECOND + stamp.tv_nsec + TICK <
	       time + sources->context->host->time_to_1970;
}

/* Takes `fd`. `writer` is the pid that the file is named for. */
static struct op_error *add(struct op_sources *sources, const struct op_feed_format *format, int fd,
			    const char *path, const struct statx *status, uint64_t writer)
{
	OP_AUTO_CLOSE int owned = fd;
	const struct op_author *author = &sources->author;
	bool is_inherited =
		writer != author->inner_pid &&
		op_sources_is_before(sources, status->stx_btime, author->start + 2 * TICK) &&
		!sources->has_exec;

	OP_TRY(op_vec_reserve(&sources->all, sources->all.count + 1));
	struct op_source *source = malloc(sizeof(*source) + strlen(path) + 1);
	OP_TRY_ALLOC(source);
	*source = (struct op_source){
		.feed = { format,
			  OP_TAKE_FD(owned),
			  { source, take, refuse },
			  is_inherited ? 0 : author->start,
			  !is_inherited },
		.sources = sources,
		.inode = status->stx_ino,
		.until =
			is_inherited ? op_author_parting(author, sources->pid, writer) : UINT64_MAX,
	};
	source->feed.read_at = MAX(sources->read_at, author->start);
	memcpy(source->path, path, strlen(path) + 1);
	sources->all.at[sources->all.count++] = source;
	sources->read_at = 0;
	return op_feed_open(&source->feed);
}

/*
 * We write in a journal, and the process may have put any file at its path, by a mount if not by a
 * link. Only those who may read a journal's folder know its token.
 */
static bool is_that_journal(int fd, const char *path)
{
	struct op_journal_header header;

	return op_file_read_at(fd, 0, &header, sizeof(header)) &&
	       header.magic == OP_JOURNAL_MAGIC &&
	       header.token == strtoull(strrchr(path, '-') + 1, NULL, 16);
}

static bool is_followed(const struct op_sources *sources, const char *path)
{
	op_vec_each(source, &sources->all) {
		if (!strcmp((*source)->path, path))
			return true;
	}
	return false;
}

/* The pid in the name of a journal or a dump. */
static uint64_t writer_in(const char *path)
{
	return strtoull(strchr(op_path_base(path), '-') + 1, NULL, 10);
}

bool op_sources_is_beacon(const char *mapped, const char *beacon)
{
	return !strncmp(mapped, beacon, strlen(beacon)) &&
	       !fnmatch(OP_JOURNAL_PREFIX "*-*", op_path_base(mapped), 0);
}

bool op_sources_is_marker(const char *path)
{
	if (!strncmp(path, BEACON, strlen(BEACON)))
		return op_sources_is_beacon(path, BEACON);
	return !strncmp(op_path_base(path), "jit-", 4) &&
	       !fnmatch("jit-[0-9]*.dump*", op_path_base(path), 0);
}

/* The kernel gives a path as the process sees it, and /proc gives it as we do. `dump` is NULL for a
 * journal. */
static int open_marked(struct op_sources *sources, const char *path,
		       const struct op_map_record *dump, struct statx *status)
{
	op_author_look_up(&sources->author, sources->pid, sources->start);
	OP_AUTO_CLOSE int our_root = open("/", O_PATH | O_CLOEXEC);

	for (int tries = 0; tries < 2; tries++) {
		const char *relative = path;
		int root = tries ? our_root : op_author_folder(&sources->author, &relative);
		OP_AUTO_CLOSE int handle = op_author_find_file(root, relative, status);

		if (handle < 0 || !S_ISREG(status->stx_mode) ||
		    (dump ? status->stx_ino != dump->inode : !status->stx_size))
			continue;
		OP_AUTO_CLOSE int fd = op_file_reopen(handle, O_RDONLY);
		if (fd >= 0 && dump)
			return OP_TAKE_FD(fd);
		int writable = is_that_journal(fd, path) ? op_file_reopen(handle, O_RDWR) : -1;
		if (writable >= 0)
			return writable;
	}
	op_sources_refuse(sources, 1, path, "it is gone, has been replaced, or may not be read");
	return -1;
}

char *op_sources_marked_path(const char *mapped, const char *beacon)
{
	const char *named = mapped + strlen(beacon);

	return strndup(named, op_path_length_before_deleted(named));
}

struct op_error *op_sources_add_marked(struct op_sources *sources, const struct op_record *record)
{
	bool is_journal = !strncmp(record->text, BEACON, strlen(BEACON));
	OP_AUTO_FREE char *path = op_sources_marked_path(record->text, is_journal ? BEACON : "");
	struct statx status;

	OP_TRY_ALLOC(path);
	int fd = is_followed(sources, path)
			 ? -1
			 : open_marked(sources, path, is_journal ? NULL : &record->map, &status);
	if (fd < 0)
		return NULL;
	sources->has_dump |= !is_journal;
	return add(sources, is_journal ? &op_journal_format : &op_jitdump_format, fd, path, &status,
		   writer_in(path));
}

static struct op_error *retire_journal(struct op_sources *sources, const char *path, ino_t inode)
{
	int root = op_author_folder(&sources->author, &path);

	return op_leftovers_add(
		&sources->context->leftovers,
		(struct op_leftover){ OP_LEFTOVER_JOURNAL, root, (char *)path, inode });
}

struct op_error *op_sources_open_trace(struct op_sources *sources, const char *path, int *fd)
{
	struct statx status;

	*fd = open_marked(sources, path, NULL, &status);
	return *fd < 0 ? NULL : retire_journal(sources, path, status.stx_ino);
}

bool op_sources_map_exists(uint32_t pid)
{
	return !access(op_author_map_path(pid).text, F_OK);
}

static const char *distrust_of_map(const struct op_sources *sources, const struct statx *status)
{
	uint64_t start = sources->author.start;

	if (!S_ISREG(status->stx_mode))
		return "it is not a regular file";
	if (!op_author_owns(&sources->author, status->stx_uid))
		return "another user owns it";
	if (op_sources_is_before(sources, status->stx_btime, start) &&
	    !op_sources_is_before(sources, status->stx_mtime, start) && !sources->empties_map)
		return "an older process left it, and its lines cannot be told from the new ones";
	return NULL;
}

/* It has no times, so an address that it gives twice has no name. */
static struct op_error *look_for_past_map(struct op_sources *sources)
{
	const struct op_host *host = sources->context->host;
	struct op_map_path path = op_author_map_path(sources->pid);
	const char *distrust = NULL;

	if (sources->read_at)
		return NULL;
	int fd = host->open_perf_map(host->context, sources->pid, sources->start, &distrust);
	if (distrust)
		op_sources_refuse(sources, 1, path.text, distrust);
	sources->author = (struct op_author){ .inner_pid = sources->pid, .start = sources->start };
	return fd < 0 ? NULL
		      : add(sources, &op_perf_map_format, fd, path.text, &(struct statx){ 0 },
			    sources->pid);
}

static struct op_error *look_for_map(struct op_sources *sources)
{
	struct statx status;

	if (!sources->context->host->is_live)
		return look_for_past_map(sources);
	op_author_look_up(&sources->author, sources->pid, sources->start);
	struct op_map_path path = op_author_map_path(sources->author.inner_pid);
	OP_AUTO_CLOSE int handle =
		op_author_find_file(sources->author.tmp, op_path_base(path.text), &status);
	if (handle < 0 || (sources->map && sources->map->inode == status.stx_ino))
		return NULL;

	const char *distrust = distrust_of_map(sources, &status);
	int fd = distrust ? -1 : op_file_reopen(handle, O_RDONLY);
	if (fd < 0 && OP_EXCHANGE(sources->refused_map, status.stx_ino) != status.stx_ino)
		op_sources_refuse(sources, 1, path.text, distrust ?: strerror(errno));
	if (fd < 0)
		return NULL;
	OP_TRY(add(sources, &op_perf_map_format, fd, path.text, &status,
		   sources->author.inner_pid));
	sources->map = *op_vec_last(&sources->all);
	if (op_sources_is_before(sources, status.stx_mtime, sources->author.start))
		op_perf_map_skip(&sources->map->feed);
	return NULL;
}

static bool is_in_order(const struct op_sources *sources, size_t from)
{
	for (size_t i = MAX(from, 1); i < sources->pending.count; i++)
		if (sources->pending.at[i].times.start < sources->pending.at[i - 1].times.start)
			return false;
	return true;
}

/* By when all that has been read of a file had been written. */
static uint64_t written_by(const struct op_host *host, const struct op_feed *feed)
{
	struct timespec tick;
	struct stat status;

	if (fstat(feed->fd, &status) || clock_getres(CLOCK_REALTIME_COARSE, &tick))
		return feed->read_at;
	return MIN(feed->read_at,
		   op_timespec_ns(status.st_mtim) + op_timespec_ns(tick) - host->time_to_1970);
}

static struct op_error *read_feed(struct op_sources *sources, struct op_feed *feed, uint64_t now,
				  bool is_last)
{
	const struct op_host *host = sources->context->host;
	size_t known = sources->pending.count;

	OP_TRY(op_feed_read(feed, now, is_last));
	if (!host->is_live || known == sources->pending.count)
		return NULL;
	uint64_t written = written_by(host, feed);
	for (size_t i = known; i < sources->pending.count; i++) {
		struct op_method *method = sources->pending.at[i].method;

		if (method->event.flags & OP_CODE_UNTIMED)
			method->sure_from = written;
	}
	return NULL;
}

struct op_error *op_sources_read(struct op_sources *sources, bool is_last)
{
	const struct op_host *host = sources->context->host;
	uint64_t now = host->now(host->context);
	size_t known = sources->pending.count;

	/* A writer may remove a stale map and start its own. */
	if (sources->wants_map && (!sources->map || !sources->map->feed.newest))
		OP_TRY(look_for_map(sources));
	sources->read_at = now;
	sources->lags = false;
	op_vec_each(each, &sources->all) {
		struct op_feed *feed = &(*each)->feed;

		OP_TRY(read_feed(sources, feed, now, is_last && (*each)->until == UINT64_MAX));
		if (feed->format != &op_jitdump_format || (*each)->until != UINT64_MAX)
			continue;
		sources->lags |= feed->lags;
		sources->newest = MAX(feed->newest, sources->author.start);
	}
	return is_in_order(sources, known) ? NULL : op_ranges_sort(&sources->pending);
}

struct op_error *op_sources_retire_journals(struct op_sources *sources)
{
	op_vec_each(source, &sources->all) {
		if ((*source)->feed.format == &op_journal_format)
			OP_TRY(retire_journal(sources, (*source)->path, (*source)->inode));
	}
	return NULL;
}

void op_sources_free(struct op_sources *sources)
{
	op_vec_each(each, &sources->pending)
		op_method_release(each->method);
	op_vec_each(source, &sources->all) {
		op_feed_close(&(*source)->feed);
		free(*source);
	}
	op_vec_free(&sources->pending);
	op_vec_free(&sources->all);
	op_author_close(&sources->author);
	if (sources->logger)
		op_close(&sources->log_folder);
}
