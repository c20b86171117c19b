#include "daemon/live/markers/notice.h"

#include <stdio.h>
#include <sys/socket.h>

void op_notify(struct op_notifier *notifier, enum op_marker_way way, const char *text)
{
	uint64_t hash = op_hash_mix(op_hash_bytes(text, strlen(text)), way);
	struct op_marker_notice notice = { way };
	uint32_t *times;

	if (op_succeeded(op_index_map_slot(&notifier->sent, hash, 0, &times)) && (*times)++)
		return;
	snprintf(notice.text, sizeof(notice.text), "%s", text);
	send(notifier->socket, &notice, sizeof(notice), MSG_NOSIGNAL);
}

void op_notify_failure(struct op_notifier *notifier, struct op_error *error)
{
	if (error)
		op_notify(notifier, OP_MARKERS_MISSED, error->message);
	op_error_free(error);
}
