#include "libop/session/varints.h"

enum {
	WORD = sizeof(uint64_t),
	STRETCH = 64, /* bytes, one for each bit of a word */
};

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return le64toh(word);
}

/* A bit for each byte of a stretch that is the last of its number. */
static uint64_t find_ends(const uint8_t *bytes)
{
	const uint64_t top_bits = 0x8080808080808080, gather_at_top = 0x0002040810204081;
	uint64_t ends = 0;

	for (unsigned i = 0; i < STRETCH; i += WORD)
		ends |= (~word_at(bytes + i) & top_bits) * gather_at_top >> (64 - WORD) << i;
	return ends;
}

/* The number whose groups of seven bits are in the first `size` bytes of `word`. */
static uint64_t join_groups(uint64_t word, unsigned size)
{
	word &= UINT64_C(0x7f7f7f7f7f7f7f7f) >> (64 - 8 * size);
	word -= (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0xfffffff) | word >> 32 << 28;
}

/*
 * Read those that end in the next stretch, as far as one that is longer than a word, and return how
 * many. With all their ends known, none waits for the one before, and their sizes cost no branch.
 */
static size_t read_stretch(struct op_cursor *in, uint64_t *values, size_t most)
{
	const uint8_t *bytes = in->bytes + in->position;
	uint64_t ends = find_ends(bytes);
	unsigned start = 0;
	size_t count = 0;

	if (ends == UINT64_MAX && most >= STRETCH) {
		for (; count < STRETCH; count++)
			values[count] = bytes[count];
		in->position += STRETCH;
		return count;
	}
	for (; ends && count < most; ends &= ends - 1) {
		unsigned end = (unsigned)__builtin_ctzll(ends) + 1;

		if (end - start > WORD)
			break;
		values[count++] = join_groups(word_at(bytes + start), end - start);
		start = end;
	}
	in->position += start;
	return count;
}

void op_varints_read(struct op_cursor *in, uint64_t *values, size_t count)
{
	for (size_t done = 0; done < count;) {
		size_t got = op_cursor_left(in) >= STRETCH + WORD
				     ? read_stretch(in, values + done, count - done)
				     : 0;

		done += got;
		if (!got)
			values[done++] = op_cursor_varint(in);
	}
}
