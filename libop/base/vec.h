/* A typed, growing array. A zeroed one is empty. Growth moves the elements. */
#ifndef OP_BASE_VEC_H
#define OP_BASE_VEC_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "libop/base/cleanup.h"
#include "libop/base/error.h"

/* An index or id that refers to nothing. */
#define OP_NONE UINT32_MAX

#define OP_VEC(type)                                                                               \
	struct {                                                                                   \
		__typeof__(type) *at;                                                              \
		size_t count, capacity;                                                            \
	}

/* `at` is the first member, so a vector is freed like a pointer. */
#define OP_AUTO_VEC OP_AUTO_FREE

OP_MUST_CHECK struct op_error *op_vec_grow(void *at, size_t *capacity, size_t wanted,
					   size_t element_size);

/* Make room for `wanted` elements in all. */
#define op_vec_reserve(vec, wanted)                                                                \
	((vec)->at && (wanted) <= (vec)->capacity                                                  \
		 ? NULL                                                                            \
		 : op_vec_grow(&(vec)->at, &(vec)->capacity, (wanted), sizeof(*(vec)->at)))

#define op_vec_push(vec, ...)                                                                      \
	({                                                                                         \
		struct op_error *op_push_error = op_vec_reserve(vec, (vec)->count + 1);            \
		if (!op_push_error) {                                                              \
			(vec)->at[(vec)->count] = (__VA_ARGS__);                                   \
			(vec)->count++;                                                            \
		}                                                                                  \
		op_push_error;                                                                     \
	})

/* Grow to at least `wanted` elements; the new ones are zeroed. */
#define op_vec_extend(vec, wanted)                                                                 \
	({                                                                                         \
		size_t op_wanted = (wanted);                                                       \
		struct op_error *op_extend_error = op_vec_reserve(vec, op_wanted);                 \
		if (!op_extend_error && op_wanted > (vec)->count) {                                \
			memset((vec)->at + (vec)->count, 0,                                        \
			       (op_wanted - (vec)->count) * sizeof(*(vec)->at));                   \
			(vec)->count = op_wanted;                                                  \
		}                                                                                  \
		op_extend_error;                                                                   \
	})

#define op_vec_last(vec) (&(vec)->at[(vec)->count - 1])

/* Remove the first `dropped` elements. */
#define op_vec_drop_front(vec, dropped)                                                            \
	do {                                                                                       \
		if (dropped) {                                                                     \
			(vec)->count -= (dropped);                                                 \
			memmove((vec)->at, (vec)->at + (dropped),                                  \
				(vec)->count * sizeof(*(vec)->at));                                \
		}                                                                                  \
	} while (0)

#define op_vec_free(vec)                                                                           \
	do {                                                                                       \
		free(OP_TAKE((vec)->at));                                                          \
		(vec)->count = (vec)->capacity = 0;                                                \
	} while (0)

/* Declares `element`, a pointer to each element in turn. */
#define op_vec_each(element, vec)                                                                  \
	for (__typeof__(*(vec)->at) *element = (vec)->at;                                          \
	     (element) && (element) < (vec)->at + (vec)->count; (element)++)

#define op_vec_sort(vec, compare)                                                                  \
	do {                                                                                       \
		if ((vec)->count > 1)                                                              \
			qsort((vec)->at, (vec)->count, sizeof(*(vec)->at), compare);               \
	} while (0)

/* For comparison functions: -1, 0 or 1. */
#define OP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The half-open interval [start, end). */
struct op_range {
	uint64_t start, end;
};

/*
 * Ranges are arrays of elements that begin with a `struct op_range`, sorted by start.
 * op_ranges_rank() counts the elements that start at or before `point`.
 * op_ranges_find() returns the last of those if it holds `point`, else NULL.
 */
size_t op_ranges_rank(const void *elements, size_t count, size_t element_size, uint64_t point);
void *op_ranges_search(const void *elements, size_t count, size_t element_size, uint64_t point);
#define op_ranges_find(vec, point)                                                                 \
	((__typeof__((vec)->at))op_ranges_search((vec)->at, (vec)->count, sizeof(*(vec)->at),      \
						 point))

/* Sort such an array by start, in linear time. Elements with one start keep their order. */
OP_MUST_CHECK struct op_error *op_ranges_sort_array(void *elements, size_t count,
						    size_t element_size);
#define op_ranges_sort(vec) op_ranges_sort_array((vec)->at, (vec)->count, sizeof(*(vec)->at))

#endif
