#include "libop/base/shell.h"

const char *op_shell_quote(struct op_pool *pool, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789+,-./:=@_%";
	static const char quoted_quote[] = "'\\''";

	if (*word && !word[strspn(word, plain)])
		return word;
	char *quoted = op_pool_alloc(pool, strlen(word) * strlen(quoted_quote) + sizeof("''"));
	if (!quoted)
		return NULL;

	char *end = stpcpy(quoted, "'");
	for (; *word; word++)
		end = *word == '\'' ? stpcpy(end, quoted_quote) : mempcpy(end, word, 1);
	stpcpy(end, "'");
	return quoted;
}
