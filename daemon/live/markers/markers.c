#include "daemon/live/markers/markers.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/live/markers/pt_pmu.h"
#include "daemon/live/markers/pt_relay.h"
#include "daemon/live/markers/tracer.h"
#include "libop/base/clock.h"

#if defined(__x86_64__) || defined(__i386__)
#define HOST_IS_X86 true
#else
#define HOST_IS_X86 false
#endif

struct op_markers {
	struct op_marker_listener listener;
	struct op_mark_hits hits;
	struct op_pt_relay relay;
	pid_t tracer;
	int socket;
	bool has_told;
};

static struct op_error *start_tracer(struct op_markers *markers)
{
	OP_AUTO_CLOSE int farewells = -1;
	OP_AUTO_CLOSE int relay = -1;
	int ends[2];

	OP_TRY(op_mark_hits_open(&markers->hits, &farewells));
	OP_TRY(op_breakpoint_check());
	if (!access(OP_PT_PMU_FOLDER, F_OK)) {
		if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
			return op_error_errno("cannot start a process");
		markers->relay.socket = ends[0];
		relay = ends[1];
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return op_error_errno("cannot start a process");
	OP_AUTO_CLOSE int theirs = ends[1];
	markers->socket = ends[0];
	markers->tracer = fork();
	if (!markers->tracer)
		op_tracer_run(theirs, farewells, relay, &markers->hits);
	return markers->tracer < 0 ? op_error_errno("cannot start a process") : NULL;
}

static struct op_error *open_markers(enum op_scope scope, struct op_markers **markers)
{
	if (scope != OP_SCOPE_COMMAND && scope != OP_SCOPE_PROCESSES)
		return op_error_new(OP_EUNSUPPORTED, "breakpoints are only for a command, or -p");
	OP_TRY_ALLOC(*markers = calloc(1, sizeof(**markers)));
	(*markers)->socket = (*markers)->relay.socket = -1;
	return start_tracer(*markers);
}

struct op_markers *op_markers_open(enum op_scope scope, struct op_marker_listener listener)
{
	struct op_markers *markers = NULL;
	struct op_error *error = HOST_IS_X86 ? open_markers(scope, &markers) : NULL;

	if (error) {
		char text[PATH_MAX];

		snprintf(text, sizeof(text), "only libopsis-pt's marks are recorded: %s",
			 error->message);
		listener.hear(listener.context, OP_MARKERS_MISSED, text);
		op_error_free(error);
		op_markers_close(OP_TAKE(markers));
	}
	if (markers)
		markers->listener = listener;
	return markers;
}

void op_markers_close(struct op_markers *markers)
{
	if (!markers)
		return;
	/* A command that is still held has copies of our descriptors, so closing is not enough. */
	if (markers->socket >= 0)
		shutdown(markers->socket, SHUT_RDWR);
	if (markers->relay.socket >= 0)
		shutdown(markers->relay.socket, SHUT_RDWR);
	op_close(&markers->socket);
	op_pt_relay_close(&markers->relay);
	op_mark_hits_close(&markers->hits);
	if (markers->tracer > 0)
		waitpid(markers->tracer, NULL, 0);
	free(markers);
}

pid_t op_markers_tracer(const struct op_markers *markers)
{
	return markers ? markers->tracer : 0;
}

static struct op_error *drain(void *context, struct op_queue *queue)
{
	struct op_markers *markers = context;
	struct op_range times = { markers->hits.since, markers->hits.until };

	OP_TRY(op_pt_relay_fetch(&markers->relay, times, queue));
	return op_mark_hits_drain(&markers->hits, queue);
}

struct op_collector_source op_markers_source(struct op_markers *markers)
{
	return markers ? (struct op_collector_source){ markers, drain }
		       : (struct op_collector_source){ 0 };
}

static void tell(struct op_markers *markers, enum op_marker_way way, const char *text)
{
	markers->has_told = true;
	markers->listener.hear(markers->listener.context, way, text);
}

static void relay_notices(struct op_markers *markers, int flags)
{
	struct op_marker_notice notice;

	while (TEMP_FAILURE_RETRY(recv(markers->socket, &notice, sizeof(notice), flags)) ==
	       sizeof(notice))
		tell(markers, notice.way, notice.text);
}

static void order(struct op_markers *markers, uint32_t pid)
{
	send(markers->socket, &pid, sizeof(pid), MSG_NOSIGNAL);
	relay_notices(markers, 0);
}

void op_markers_begin(struct op_markers *markers, const op_id_vec *pids)
{
	if (!markers)
		return;
	op_vec_each(pid, pids)
		order(markers, *pid);
	/* Until now a running thread may have had breakpoints on only some CPUs. */
	markers->hits.since = op_now();
}

void op_markers_poll(struct op_markers *markers)
{
	if (markers)
		relay_notices(markers, MSG_DONTWAIT);
}

void op_markers_end(struct op_markers *markers)
{
	int status = 0;

	if (!markers)
		return;
	markers->hits.until = op_now();
	shutdown(markers->socket, SHUT_WR);
	relay_notices(markers, 0);
	waitpid(OP_EXCHANGE(markers->tracer, 0), &status, 0);
	if (status)
		tell(markers, OP_MARKERS_MISSED,
		     "the process that held the breakpoints was killed");
	else if (!markers->has_told)
		tell(markers, OP_MARKERS_MISSED, "no program had the marker routines");
}
