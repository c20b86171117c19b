#include "libop/session/member.h"

#include <sys/param.h>

#include "libop/base/file.h"

enum {
	CHUNK = 256 << 10
};

struct op_error *op_member_put_bytes(const struct op_member_sink *sink, struct op_member member,
				     struct op_bytes bytes)
{
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_file_from_bytes(bytes.at, bytes.size, &fd));
	member.fd = fd;
	member.size = bytes.size;
	return sink->put(sink->context, &member);
}

/* Read into `bytes`, which stand for `chunk`, what `part` has in common with that. */
static bool read_overlap(const struct op_member *member, struct op_range chunk,
			 struct op_range part, uint8_t *bytes)
{
	uint64_t start = MAX(chunk.start, part.start), end = MIN(chunk.end, part.end);

	return start >= end || op_file_read_at(member->fd, member->start + start,
					       bytes + (start - chunk.start), end - start);
}

struct op_error *op_member_read(const struct op_member *member, op_chunk_taker *take, void *context)
{
	const op_range_vec all = { &(struct op_range){ 0, member->size }, 1 };
	const op_range_vec *parts = member->parts ?: &all;
	OP_AUTO_FREE uint8_t *bytes = malloc(CHUNK);
	size_t first = 0;

	OP_TRY_ALLOC(bytes);
	for (uint64_t start = 0; start < member->size; start += CHUNK) {
		struct op_range chunk = { start, MIN(start + CHUNK, member->size) };

		memset(bytes, 0, chunk.end - start);
		while (first < parts->count && parts->at[first].end <= start)
			first++;
		for (size_t i = first; i < parts->count && parts->at[i].start < chunk.end; i++)
			if (!read_overlap(member, chunk, parts->at[i], bytes))
				return op_error_new(OP_ECORRUPT, "cannot read all of %s",
						    member->origin ?: member->name);
		OP_TRY(take(context, (struct op_bytes){ bytes, chunk.end - start }));
	}
	return NULL;
}
