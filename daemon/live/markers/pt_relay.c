#include "daemon/live/markers/pt_relay.h"

#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "libop/base/clock.h"

enum {
	PACKET_MARKS = 512,
	MOST_UNSENT = 1 << 20,
};

/* The samples' rings are not drained meanwhile. */
#define LONGEST_WAIT (3 * OP_MILLISECOND)

struct packet {
	uint64_t answered; /* with this packet, in full */
	struct op_relayed_mark marks[PACKET_MARKS];
};

void op_pt_relay_close(struct op_pt_relay *relay)
{
	op_close(&relay->socket);
	op_vec_free(&relay->unsent);
}

static struct op_error *push(const struct op_relayed_mark *from, struct op_range times,
			     struct op_queue *queue)
{
	if (from->mark.time > times.end ||
	    (from->mark.time < times.start && from->mark.kind != OP_MARK_LOST))
		return NULL;
	return op_queue_push(queue,
			     &(struct op_record){ OP_RECORD_MARK, from->pid, from->tid,
						  .time = from->mark.time,
						  .mark = { from->mark.kind, from->mark.value } });
}

struct op_error *op_pt_relay_fetch(struct op_pt_relay *relay, struct op_range times,
				   struct op_queue *queue)
{
	struct pollfd waited = { relay->socket, POLLIN };
	uint64_t deadline = op_now() + LONGEST_WAIT;
	struct packet packet;

	if (relay->socket < 0)
		return NULL;
	relay->asked++;
	send(relay->socket, &relay->asked, sizeof(relay->asked), MSG_DONTWAIT | MSG_NOSIGNAL);
	while (relay->answered != relay->asked) {
		uint64_t now = op_now();
		struct timespec timeout = op_ns_timespec(deadline - MIN(now, deadline));

		/* Once the tracer has gone, there is no later chance and little left. */
		if (ppoll(&waited, 1, &timeout, NULL) <= 0 ||
		    (now >= deadline && !(waited.revents & POLLHUP)))
			break;
		ssize_t size = recv(relay->socket, &packet, sizeof(packet), MSG_DONTWAIT);
		/* It left a request unread. Its packets follow. */
		if (size < 0 && errno == ECONNRESET)
			continue;
		if (size < (ssize_t)sizeof(packet.answered))
			break;
		relay->answered = packet.answered;
		size_t count = ((size_t)size - sizeof(packet.answered)) / sizeof(*packet.marks);
		for (size_t i = 0; i < count; i++)
			OP_TRY(push(&packet.marks[i], times, queue));
	}
	return NULL;
}

bool op_pt_relay_take_request(struct op_pt_relay *relay)
{
	uint64_t before = relay->asked;

	for (uint64_t number; recv(relay->socket, &number, sizeof(number), MSG_DONTWAIT) > 0;)
		relay->asked = number;
	return relay->asked != before;
}

struct op_error *op_pt_relay_add(struct op_pt_relay *relay, struct op_relayed_mark mark)
{
	if (relay->unsent.count >= MOST_UNSENT && mark.mark.kind != OP_MARK_LOST)
		return op_error_new(OP_ENOMEM, "marks come faster than they are stored");
	return op_vec_push(&relay->unsent, mark);
}

bool op_pt_relay_send(struct op_pt_relay *relay)
{
	while (relay->sent < relay->unsent.count || relay->answered != relay->asked) {
		size_t left = relay->unsent.count - relay->sent, count = MIN(left, PACKET_MARKS);
		struct packet packet = { count == left ? relay->asked : relay->answered };

		for (size_t i = 0; i < count; i++)
			packet.marks[i] = relay->unsent.at[relay->sent + i];
		if (send(relay->socket, &packet,
			 sizeof(packet.answered) + count * sizeof(*packet.marks),
			 MSG_DONTWAIT | MSG_NOSIGNAL) < 0 &&
		    errno == EAGAIN)
			return false;
		relay->sent += count;
		relay->answered = packet.answered;
	}
	relay->unsent.count = relay->sent = 0;
	return true;
}
