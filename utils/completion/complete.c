#include "utils/completion/complete.h"

#include <stdio.h>

#include "daemon/live/catalog.h"
#include "libop/base/file.h"
#include "libop/base/pool.h"
#include "utils/command.h"

/* The word at the cursor, whose first `settled` bytes are an option's name or earlier items. */
struct typing {
	const char *word;
	size_t settled;
};

static void offer(struct typing typing, const char *rest, const char *description)
{
	const char *begun = typing.word + typing.settled;

	if (!strncmp(rest, begun, strlen(begun)))
		printf("%.*s%s\t%s\n", (int)typing.settled, typing.word, rest, description);
}

static struct op_error *offer_events(struct typing typing)
{
	OP_AUTO_VEC op_catalog catalog = { 0 };

	OP_TRY(op_catalog_read(false, &catalog));
	op_vec_each(entry, &catalog) {
		if (!entry->mask)
			offer(typing, entry->name, entry->description);
	}
	return NULL;
}

/* They are written once, in the option's help, as "WHAT IT DOES: a, b (default) or c; MORE". */
static struct op_error *offer_listed(struct typing typing, const char *help)
{
	const char *colon = strchr(help, ':'), *list = colon ? colon + 1 : help;
	OP_AUTO_FREE char *text = strndup(list, strcspn(list, ";"));

	OP_TRY_ALLOC(text);
	for (char *rest = text, *word; (word = strsep(&rest, ", "));) {
		word[strcspn(word, "[(")] = '\0';
		if (*word && strcmp(word, "or") != 0)
			offer(typing, word, "");
	}
	return NULL;
}

/* What an option takes follows from the name that its value has in the help. */
static struct op_error *complete_value(const struct poptOption *option, struct typing typing)
{
	static const struct {
		const char *name;
		enum {
			FILES,
			FOLDERS,
			EVENTS,
			LISTED
		} source;
		bool is_list;
	} kinds[] = {
		{ "FILE", FILES },	    { "PATH", FILES },	      { "DIR", FOLDERS },
		{ "DIRS", FOLDERS },	    { "EVENT", EVENTS },      { "EVENTS", EVENTS, true },
		{ "FORMAT", LISTED },	    { "WHEN", LISTED },	      { "MODE", LISTED },
		{ "KEY", LISTED },	    { "KEYS", LISTED, true }, { "RUNTIMES", LISTED, true },
		{ "TOPICS", LISTED, true },
	};
	const char *comma = strrchr(typing.word, ',');
	size_t kind = 0;

	while (kind < OP_COUNT_OF(kinds) && strcmp(kinds[kind].name, option->argDescrip) != 0)
		kind++;
	if (kind == OP_COUNT_OF(kinds))
		return NULL;
	if (kinds[kind].source == FILES || kinds[kind].source == FOLDERS) {
		puts(kinds[kind].source == FILES ? "files" : "folders");
		return NULL;
	}
	if (comma && kinds[kind].is_list)
		typing.settled = (size_t)(comma + 1 - typing.word);
	puts("words");
	return kinds[kind].source == EVENTS ? offer_events(typing)
					    : offer_listed(typing, option->descrip);
}

static bool takes_value(const struct poptOption *option)
{
	return (option->argInfo & POPT_ARG_MASK) == POPT_ARG_STRING;
}

/* The one in `word` that takes a value, or NULL. `*value` is NULL if that is the next word. */
static const struct poptOption *find_taker(const op_option_vec *options, const char *word,
					   const char **value)
{
	size_t length = strcspn(word, "=");

	if (word[1] == '-') {
		*value = word[length] ? word + length + 1 : NULL;
		op_vec_each(option, options) {
			if (takes_value(option) && strlen(option->longName) == length - 2 &&
			    !strncmp(option->longName, word + 2, length - 2))
				return option;
		}
		return NULL;
	}
	for (const char *letter = word + 1; *letter; letter++) {
		*value = letter[1] ? letter + 1 : NULL;
		op_vec_each(option, options) {
			if (takes_value(option) && option->shortName == *letter)
				return option;
		}
	}
	return NULL;
}

static struct op_error *complete_option(const op_option_vec *options, const char *word)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const char *value, *name;
	const struct poptOption *taker = find_taker(options, word, &value);

	if (taker && value)
		return complete_value(taker, (struct typing){ word, (size_t)(value - word) });
	puts("words");
	op_vec_each(option, options) {
		OP_TRY_ALLOC(name = op_pool_printf(&pool, "--%s", option->longName));
		offer((struct typing){ word }, name, option->descrip);
	}
	return NULL;
}

static struct op_error *complete_operand(const struct op_command *command, int index,
					 const char *word)
{
	if (command->options_end_at_operand) {
		printf("command %d\n", index);
	} else if (strstr(command->operands, "EVENT")) {
		puts("words");
		return offer_events((struct typing){ word });
	} else if (strcmp(command->operands, "[OPTION]...") != 0) {
		puts("files");
	}
	return NULL;
}

static struct op_error *complete_command(const struct op_command *command, int first, int last,
					 const char *const *words)
{
	OP_AUTO_VEC op_option_vec options = { 0 };
	const char *value;

	OP_TRY(op_command_list_options(command, &options));
	for (int i = first; i < last; i++) {
		if (!strcmp(words[i], "--"))
			return complete_operand(command, i + 1, words[last]);
		if (*words[i] != '-' && command->options_end_at_operand)
			return complete_operand(command, i, words[last]);

		const struct poptOption *taker =
			*words[i] == '-' ? find_taker(&options, words[i], &value) : NULL;
		if (taker && !value && ++i == last)
			return complete_value(taker, (struct typing){ words[last] });
	}
	return *words[last] == '-' ? complete_option(&options, words[last])
				   : complete_operand(command, last, words[last]);
}

static void offer_commands(struct typing typing)
{
	puts("words");
	if (*typing.word == '-') {
		offer(typing, "--help", "list the commands");
		offer(typing, "--version", "show the version");
	}
	/* OProfile's names are kept out of the first list, as in the help. */
	for (const struct op_command *const *command = op_commands; *command; command++)
		if (*typing.word || !(*command)->is_oprofile_tool)
			offer(typing, (*command)->name, (*command)->summary);
}

struct op_error *op_complete(int count, const char *const *words)
{
	if (count < 2)
		return op_error_new(OP_EUSAGE, "--complete takes the words of a command line");

	const struct op_command *command = op_command_find(op_path_base(words[0]));
	if (command)
		return complete_command(command, 1, count - 1, words);
	if (count == 2 || (count == 3 && !strcmp(words[1], "help")))
		offer_commands((struct typing){ words[count - 1] });
	else if ((command = op_command_find(words[1])))
		return complete_command(command, 2, count - 1, words);
	return NULL;
}
