#include "libop/image/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "libop/base/cleanup.h"
#include "libop/image/java_name.h"

/* libiberty works on the stack. Its own limit, 1,024 bytes, is one that real templates pass. */
enum {
	LONGEST_SYMBOL = 16384
};

/* The length of "operator<<" or the like at `text`, whose brackets are not a template's. */
static size_t operator_length(const char *text)
{
	static const char word[] = "operator";
	static const char *const signs[] = { "<=>", "<<=", ">>=", "<<", ">>",
					     "<=",  ">=",  "->",  "<",	">" };

	if (*text != *word || strncmp(text, word, strlen(word)) != 0)
		return 0;
	for (size_t i = 0; i < OP_COUNT_OF(signs); i++)
		if (!strncmp(text + strlen(word), signs[i], strlen(signs[i])))
			return strlen(word) + strlen(signs[i]);
	return 0;
}

/* The '>' that closes the '<' at `open`, or NULL. */
static char *closing_bracket(char *open)
{
	size_t depth = 0, parentheses = 0;

	for (char *at = open; *at; at++) {
		size_t skipped = operator_length(at);

		if (skipped)
			at += skipped - 1;
		else if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '<' && !parentheses)
			depth++;
		else if (*at == '>' && !parentheses && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

/* Rust's "<T as Trait>::f" and "<impl T>::f" name a type, and are no list of arguments. */
static bool opens_arguments(const char *name, const char *bracket)
{
	return *bracket == '<' && bracket != name && strncmp(bracket, "<impl ", 6) != 0;
}

static void empty_template_arguments(char *name)
{
	char *out = name;

	for (char *in = name; *in;) {
		size_t length = operator_length(in);
		char *close = opens_arguments(name, in) ? closing_bracket(in) : NULL;

		length += !length;
		memmove(out, in, length);
		out += length;
		in = close ? close : in + length;
	}
	*out = '\0';
}

/* Numba's are longer than its names. */
static void drop_abi_tags(char *name)
{
	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']')); name = tag)
		memmove(tag, end + 1, strlen(end + 1) + 1);
}

static char *demangle_native(const char *symbol, enum op_name_style style)
{
	const char *suffix = strchrnul(symbol, '@');
	OP_AUTO_FREE char *mangled = strndup(symbol, (size_t)(suffix - symbol));
	static const int cxx_options[] = {
		[OP_NAME_FULL] = DMGL_PARAMS | DMGL_ANSI,
		[OP_NAME_PLAIN] = DMGL_NO_OPTS,
		[OP_NAME_SHORT] = DMGL_NO_OPTS,
		[OP_NAME_OVERLOAD] = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP,
		[OP_NAME_STABLE] = DMGL_PARAMS | DMGL_ANSI,
	};
	bool full = style == OP_NAME_FULL;
	char *name;

	if (!mangled)
		return NULL;
	OP_AUTO_FREE char *plain = rust_demangle(mangled, full ? DMGL_VERBOSE : DMGL_NO_OPTS);
	if (!plain && strlen(mangled) <= LONGEST_SYMBOL)
		plain = cplus_demangle_v3(mangled, DMGL_NO_RECURSE_LIMIT | cxx_options[style]);
	if (!plain)
		return strdup(symbol);
	if (style == OP_NAME_SHORT || style == OP_NAME_OVERLOAD)
		empty_template_arguments(plain);
	if (style == OP_NAME_SHORT)
		drop_abi_tags(plain);
	return asprintf(&name, "%s%s", plain, suffix) < 0 ? NULL : name;
}

char *op_demangle(const char *symbol, enum op_name_style style)
{
	const char *descriptor = op_java_descriptor(symbol);

	if (!descriptor)
		return demangle_native(symbol, style);
	return style == OP_NAME_PLAIN || style == OP_NAME_SHORT
		       ? strndup(symbol, (size_t)(descriptor - symbol))
		       : op_java_name_with_parameters(symbol);
}
