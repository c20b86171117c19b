/* Errors as values. A call that can fail returns one, or NULL on success. */
#ifndef OP_BASE_ERROR_H
#define OP_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

#define OP_MUST_CHECK __attribute__((warn_unused_result))
#define OP_PRINTF(format_index, first_index)                                                       \
	__attribute__((format(printf, format_index, first_index)))

/* Formatted text that the caller frees; NULL when memory runs out. */
OP_PRINTF(1, 0) char *op_vformat(const char *format, va_list arguments);

enum op_error_code {
	OP_ENOMEM,
	OP_ESYSTEM,	 /* a system call failed; see `system_errno` */
	OP_EUSAGE,	 /* the user's words make no sense */
	OP_ENOTFOUND,	 /* a named thing does not exist */
	OP_EREFUSED,	 /* it exists, but may not be used */
	OP_ECORRUPT,	 /* data is cut short or breaks its format */
	OP_EUNSUPPORTED, /* valid, but beyond this machine or this version */
};

struct op_error {
	enum op_error_code code;
	int system_errno; /* 0 unless the code is OP_ESYSTEM */
	char *message;	  /* what failed, and why */
	char *remedy;	  /* what to do about it, or NULL */
};

/* The constructors never return NULL: short of memory, they return op_error_nomem(). */
OP_MUST_CHECK __attribute__((returns_nonnull))
OP_PRINTF(2, 3) struct op_error *op_error_new(enum op_error_code code, const char *format, ...);

/* An OP_ESYSTEM error: the message, then the text of the current errno. */
OP_MUST_CHECK __attribute__((returns_nonnull))
OP_PRINTF(1, 2) struct op_error *op_error_errno(const char *format, ...);

OP_MUST_CHECK __attribute__((returns_nonnull)) struct op_error *op_error_nomem(void);

/* Set the remedy of `error`, and return it. */
OP_MUST_CHECK __attribute__((returns_nonnull))
OP_PRINTF(2, 3) struct op_error *op_error_remedy(struct op_error *error, const char *format, ...);

/* clang's analyzer does not heed returns_nonnull, and would take a failure for a success. */
#if defined(__clang_analyzer__) && !defined(OP_DEFINING_ERRORS)
#define OP_NOT_NULL(error) ((error) ?: (__builtin_unreachable(), (struct op_error *)0))
#define op_error_new(...) OP_NOT_NULL(op_error_new(__VA_ARGS__))
#define op_error_errno(...) OP_NOT_NULL(op_error_errno(__VA_ARGS__))
#define op_error_nomem() OP_NOT_NULL(op_error_nomem())
#define op_error_remedy(...) OP_NOT_NULL(op_error_remedy(__VA_ARGS__))
#endif

/* Takes NULL too. */
void op_error_free(struct op_error *error);

/* For a step that is allowed to fail: frees `error`, and tells whether there was none. */
static inline bool op_succeeded(struct op_error *error)
{
	if (!error)
		return true;
	op_error_free(error);
	return false;
}

/* Return the error of `call`, if any, to the caller. */
#define OP_TRY(call)                                                                               \
	do {                                                                                       \
		struct op_error *op_try_error = (call);                                            \
		if (__builtin_expect(!!op_try_error, 0))                                           \
			return op_try_error;                                                       \
	} while (0)

/* Return op_error_nomem() to the caller if `allocation` yields NULL. */
#define OP_TRY_ALLOC(allocation)                                                                   \
	do {                                                                                       \
		if (!(allocation))                                                                 \
			return op_error_nomem();                                                   \
	} while (0)

#endif
