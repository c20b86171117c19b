#define OP_DEFINING_ERRORS
#include "libop/base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libop/base/cleanup.h"

/* Shared, and never written to: it has to exist when nothing can be allocated. */
static char nomem_message[] = "out of memory";
static struct op_error nomem = { .code = OP_ENOMEM, .message = nomem_message };

struct op_error *op_error_nomem(void)
{
	return &nomem;
}

char *op_vformat(const char *format, va_list arguments)
{
	char *text;

	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

struct op_error *op_error_new(enum op_error_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	OP_AUTO_FREE char *message = op_vformat(format, arguments);
	va_end(arguments);

	struct op_error *error = message ? malloc(sizeof(*error)) : NULL;
	if (!error)
		return &nomem;
	*error = (struct op_error){ .code = code, .message = OP_TAKE(message) };
	return error;
}

struct op_error *op_error_errno(const char *format, ...)
{
	int cause = errno;
	va_list arguments;

	va_start(arguments, format);
	OP_AUTO_FREE char *what = op_vformat(format, arguments);
	va_end(arguments);
	if (!what)
		return &nomem;

	struct op_error *error = op_error_new(OP_ESYSTEM, "%s: %s", what, strerror(cause));
	if (error != &nomem)
		error->system_errno = cause;
	return error;
}

struct op_error *op_error_remedy(struct op_error *error, const char *format, ...)
{
	va_list arguments;

	if (error == &nomem)
		return error;
	va_start(arguments, format);
	free(OP_EXCHANGE(error->remedy, op_vformat(format, arguments)));
	va_end(arguments);
	return error;
}

void op_error_free(struct op_error *error)
{
	if (!error || error == &nomem)
		return;
	free(error->message);
	free(error->remedy);
	free(error);
}
