#include "libop/base/vec.h"

#include <sys/mman.h>
#include <sys/param.h>

/* Large arrays are filled once and read at random, so small pages cost a tenth of an export. */
static void prefer_huge_pages(char *bytes, size_t size)
{
	const size_t huge_page = 2 << 20;
	size_t before = (uintptr_t)bytes % (size_t)getpagesize();

	if (size >= 2 * huge_page)
		madvise(bytes - before, before + size, MADV_HUGEPAGE);
}

struct op_error *op_vec_grow(void *at, size_t *capacity, size_t wanted, size_t element_size)
{
	size_t grown = MAX(wanted, MAX(*capacity * 2, 8));
	void *elements;

	memcpy(&elements, at, sizeof(elements));
	elements = reallocarray(elements, grown, element_size);
	OP_TRY_ALLOC(elements);
	prefer_huge_pages(elements, grown * element_size);
	memcpy(at, &elements, sizeof(elements));
	*capacity = grown;
	return NULL;
}

static const struct op_range *range_at(const void *elements, size_t index, size_t element_size)
{
	return (const void *)((const char *)elements + index * element_size);
}

size_t op_ranges_rank(const void *elements, size_t count, size_t element_size, uint64_t point)
{
	size_t low = 0;

	if (!count)
		return 0;
	/* With no branch on what is found, which could not be predicted: both ways are fetched. */
	for (size_t half; (half = count / 2); count -= half) {
		__builtin_prefetch(range_at(elements, low + half / 2, element_size));
		__builtin_prefetch(range_at(elements, low + half + half / 2, element_size));
		low += range_at(elements, low + half, element_size)->start <= point ? half : 0;
	}
	return low + (range_at(elements, low, element_size)->start <= point);
}

void *op_ranges_search(const void *elements, size_t count, size_t element_size, uint64_t point)
{
	size_t rank = op_ranges_rank(elements, count, element_size, point);

	if (!rank)
		return NULL;
	const struct op_range *range = range_at(elements, rank - 1, element_size);
	return point < range->end ? (void *)range : NULL;
}

/* A radix sort: qsort() took longer over a large library's symbols than reading them did. */
struct op_error *op_ranges_sort_array(void *elements, size_t count, size_t element_size)
{
	enum {
		DIGIT_BITS = 10,
		DIGITS = 1 << DIGIT_BITS
	};
	uint64_t varying = 0;
	size_t descents = 0;

	for (size_t i = 1; i < count; i++) {
		uint64_t before = range_at(elements, i - 1, element_size)->start;
		uint64_t start = range_at(elements, i, element_size)->start;

		varying |= before ^ start;
		descents += start < before;
	}
	if (!descents)
		return NULL;

	OP_AUTO_FREE char *spare = reallocarray(NULL, count, element_size);
	OP_TRY_ALLOC(spare);
	prefer_huge_pages(spare, count * element_size);
	char *from = elements, *to = spare;
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		size_t next[DIGITS + 1] = { 0 };

		if (!((varying >> shift) % DIGITS))
			continue;
		for (size_t i = 0; i < count; i++)
			next[(range_at(from, i, element_size)->start >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < count; i++) {
			const struct op_range *range = range_at(from, i, element_size);

			memcpy(to + next[(range->start >> shift) % DIGITS]++ * element_size, range,
			       element_size);
		}
		to = OP_EXCHANGE(from, to);
	}
	if (from != elements)
		memcpy(elements, from, count * element_size);
	return NULL;
}
