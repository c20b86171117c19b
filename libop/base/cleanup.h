/* Variables that release what they hold at the end of their scope. Initialise each at once. */
#ifndef OP_BASE_CLEANUP_H
#define OP_BASE_CLEANUP_H

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define OP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* `OP_AUTO(op_image_close) struct op_image *image = NULL;` after OP_DEFINE_AUTO for that call. */
#define OP_AUTO(release) __attribute__((cleanup(release##_at_scope_end)))
#define OP_DEFINE_AUTO(type, release)                                                              \
	static inline void release##_at_scope_end(__typeof__(type) *variable)                      \
	{                                                                                          \
		if (*variable)                                                                     \
			(void)release(*variable);                                                  \
	}                                                                                          \
	struct op_swallow_semicolon

static inline void op_free_at_scope_end(void *variable)
{
	free(*(void **)variable);
}

/* Close `*fd` if it is open, and mark it closed. Leaves errno alone. */
static inline void op_close(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

/* For a struct that `release` empties through a pointer to it. */
#define OP_AUTO_CLEAR(release) __attribute__((cleanup(release)))
#define OP_AUTO_FREE __attribute__((cleanup(op_free_at_scope_end)))
#define OP_AUTO_CLOSE __attribute__((cleanup(op_close)))

#define OP_EXCHANGE(variable, replacement)                                                         \
	({                                                                                         \
		__auto_type op_old = (variable);                                                   \
		(variable) = (replacement);                                                        \
		op_old;                                                                            \
	})

/* Pass ownership on: yield the value, and clear the variable. */
#define OP_TAKE(pointer)                                                                           \
	({                                                                                         \
		__auto_type op_taken = (pointer);                                                  \
		(pointer) = NULL;                                                                  \
		op_taken;                                                                          \
	})
#define OP_TAKE_FD(fd) OP_EXCHANGE(fd, -1)

#endif
