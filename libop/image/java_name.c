#include "libop/image/java_name.h"

#include <string.h>

#include "libop/base/buffer.h"
#include "libop/base/cleanup.h"

static const char *const primitives[] = {
	['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",   ['I'] = "int",
	['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
};

/* The end of the type that starts at `type`, or NULL if none does. */
static const char *after_type(const char *type)
{
	type += strspn(type, "[");
	unsigned char letter = (unsigned char)*type;

	if (letter != 'L')
		return letter < OP_COUNT_OF(primitives) && primitives[letter] ? type + 1 : NULL;
	const char *end = strchr(type, ';');
	return end ? end + 1 : NULL;
}

const char *op_java_descriptor(const char *symbol)
{
	const char *start = strrchr(symbol, '('), *at = start ? start + 1 : NULL;

	while (at && *at != ')')
		at = after_type(at);
	at = at ? after_type(at + 1) : NULL;
	return at && !*at && memchr(symbol, '.', (size_t)(start - symbol)) ? start : NULL;
}

static void add_text(struct op_buffer *out, const char *text)
{
	op_buffer_bytes(out, text, strlen(text));
}

static void add_type(struct op_buffer *out, const char *type)
{
	size_t dimensions = strspn(type, "[");

	type += dimensions;
	if (*type != 'L')
		add_text(out, primitives[(unsigned char)*type]);
	else
		while (*++type != ';')
			op_buffer_bytes(out, *type == '/' ? "." : type, 1);
	while (dimensions--)
		add_text(out, "[]");
}

char *op_java_name_with_parameters(const char *symbol)
{
	OP_AUTO_BUFFER struct op_buffer name = { 0 };
	const char *first = op_java_descriptor(symbol) + 1;

	op_buffer_bytes(&name, symbol, (size_t)(first - symbol));
	for (const char *type = first; *type != ')'; type = after_type(type)) {
		add_text(&name, type == first ? "" : ", ");
		add_type(&name, type);
	}
	op_buffer_bytes(&name, ")", sizeof(")"));
	return op_succeeded(op_buffer_check(&name)) ? (char *)OP_TAKE(name.bytes) : NULL;
}
