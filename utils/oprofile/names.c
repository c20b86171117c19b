#include "utils/oprofile/names.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "libop/base/parse.h"
#include "libop/image/demangle.h"

/* OProfile writes shares up to this with an exponent. */
#define TINY_PERCENT 0.001

struct op_error *op_demangling_parse(const char *word, enum op_demangling *mode)
{
	static const char *const names[] = {
		[OP_DEMANGLE_NORMAL] = "normal",
		[OP_DEMANGLE_NONE] = "none",
		[OP_DEMANGLE_SMART] = "smart",
	};
	size_t index;

	if (op_parse_choice(word, names, OP_COUNT_OF(names), &index)) {
		*mode = (enum op_demangling)index;
		return NULL;
	}
	return op_error_remedy(op_error_new(OP_EUSAGE, "cannot demangle by '%s'", word),
			       "choose from none, normal and smart");
}

static size_t prefix_length(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix);
}

/* The length of a usual template argument at `text`, with its comma, or 0. */
static size_t default_argument_length(const char *text)
{
	static const char *const defaults[] = {
		", std::allocator<", ", std::char_traits<", ", std::less<",
		", std::hash<",	     ", std::equal_to<",    ", std::default_delete<",
	};
	size_t length = 0, depth = 1;

	for (size_t i = 0; i < OP_COUNT_OF(defaults) && !length; i++)
		length = prefix_length(text, defaults[i]);
	for (; length && depth && text[length]; length++) {
		depth += text[length] == '<';
		depth -= text[length] == '>';
	}
	return depth ? 0 : length;
}

/* Only those that end a template's list go: without one in the middle, the rest would shift. */
static size_t default_arguments_length(const char *text)
{
	size_t length = 0;

	for (size_t more; (more = default_argument_length(text + length));)
		length += more;
	return length && prefix_length(text + length, " >") ? length : 0;
}

/* `to` is no longer than `from`. */
static void replace_all(char *name, const char *from, const char *to)
{
	char *out = name, before = ' ';

	for (const char *in = name; *in;) {
		bool inside_word = isalpha((unsigned char)*from) &&
				   (isalnum((unsigned char)before) || before == '_');
		size_t length = inside_word ? 0 : prefix_length(in, from);

		before = in[length ? length - 1 : 0];
		if (length)
			out = mempcpy(out, to, strlen(to));
		else
			*out++ = *in;
		in += length ?: 1;
	}
	*out = '\0';
}

static void shorten_library_names(char *name)
{
	static const char *const short_forms[][2] = {
		{ "std::__cxx11::", "" },
		{ "std::", "" },
		{ " >", ">" },
		{ "basic_string<char>", "string" },
		{ "basic_string<wchar_t>", "wstring" },
		{ "basic_string_view<char>", "string_view" },
		{ "basic_istream<char>", "istream" },
		{ "basic_ostream<char>", "ostream" },
	};
	char *out = name;

	for (const char *in = name; *(in += default_arguments_length(in));)
		*out++ = *in++;
	*out = '\0';
	for (size_t i = 0; i < OP_COUNT_OF(short_forms); i++)
		replace_all(name, short_forms[i][0], short_forms[i][1]);
}

const char *op_oprofile_symbol(const char *mangled, enum op_demangling mode, struct op_pool *pool)
{
	if (mode == OP_DEMANGLE_NONE)
		return op_pool_string(pool, mangled);

	OP_AUTO_FREE char *name = op_demangle(mangled, OP_NAME_FULL);
	if (name && mode == OP_DEMANGLE_SMART && strcmp(name, mangled) != 0)
		shorten_library_names(name);
	return name ? op_pool_string(pool, name) : NULL;
}

static struct op_percent_text percent_text(double percent, bool has_sign)
{
	struct op_percent_text shown = { "      0" };

	if (fabs(percent) > TINY_PERCENT)
		snprintf(shown.text, sizeof(shown.text), has_sign ? "%+7.4f" : "%7.4f", percent);
	else if (fabs(percent) > 0)
		snprintf(shown.text, sizeof(shown.text), has_sign ? "%+7.1e" : "%7.1e", percent);
	if (prefix_length(shown.text, "100."))
		shown.text[strlen(shown.text) - 1] = '\0';
	return shown;
}

struct op_percent_text op_oprofile_percent(uint64_t part, uint64_t whole)
{
	/* Dividing first rounds the last digit as OProfile does. */
	return percent_text(whole ? (double)part / (double)whole * 100 : 0, false);
}

struct op_percent_text op_oprofile_change(double percent)
{
	return percent_text(percent, true);
}
