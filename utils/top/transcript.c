#include "utils/top/transcript.h"

#include <inttypes.h>
#include <sys/param.h>

#include "utils/text.h"

void op_transcript_read(struct op_transcript *transcript, int *fd)
{
	/* Twice, for what wraps around; no more, or a flood would hold up the keys. */
	for (int part = 0; part < 2 && *fd >= 0; part++) {
		size_t at = transcript->written % OP_TRANSCRIPT_SIZE;
		ssize_t got = read(*fd, transcript->ring + at, OP_TRANSCRIPT_SIZE - at);

		if (got < 0)
			return;
		if (!got)
			op_close(fd);
		transcript->written += (size_t)got;
	}
}

static struct op_error *add_line(const char *raw, struct op_pool *pool, op_text_vec *lines)
{
	const char *line = raw ? op_text_escape(pool, raw, "") : NULL;

	OP_TRY_ALLOC(line);
	return op_vec_push(lines, line);
}

struct op_error *op_transcript_lines(const struct op_transcript *transcript, struct op_pool *pool,
				     op_text_vec *lines)
{
	uint64_t dropped = transcript->written - MIN(transcript->written, OP_TRANSCRIPT_SIZE);
	OP_AUTO_FREE char *line = malloc(OP_TRANSCRIPT_SIZE + 1);
	size_t length = 0;
	char previous = '\n';

	OP_TRY_ALLOC(line);
	if (dropped)
		OP_TRY(add_line(op_pool_printf(pool,
					       "[%" PRIu64 " bytes of earlier output are gone]",
					       dropped),
				pool, lines));
	for (uint64_t at = dropped; at < transcript->written; at++) {
		char next = transcript->ring[at % OP_TRANSCRIPT_SIZE];

		/* A line of progress is written over and over. */
		if (OP_EXCHANGE(previous, next) == '\r' && next != '\n')
			length = 0;
		if (next != '\n' && next != '\r')
			line[length++] = (char)(next == '\t' || !next ? ' ' : next);
		if (next == '\n' || at + 1 == transcript->written) {
			line[OP_EXCHANGE(length, 0)] = '\0';
			OP_TRY(add_line(line, pool, lines));
		}
	}
	return NULL;
}
