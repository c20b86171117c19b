#include "config.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "libop/base/file.h"
#include "utils/command.h"
#include "utils/completion/complete.h"
#include "utils/suggestion.h"

static void print_overview(FILE *out)
{
	fputs("Usage: opsis COMMAND [OPTION]...\n\n", out);
	for (const struct op_command *const *command = op_commands; *command; command++)
		if (!(*command)->is_oprofile_tool)
			fprintf(out, "  %-8s %s\n", (*command)->name, (*command)->summary);
	fputs("\nWith OProfile's options and layouts:\n ", out);
	for (const struct op_command *const *command = op_commands; *command; command++)
		if ((*command)->is_oprofile_tool)
			fprintf(out, " %s", (*command)->name);
	fputs("\n", out);
	fputs("\nStart with 'opsis record ./app', then 'opsis report'.\n"
	      "'opsis COMMAND --help' lists a command's options.\n",
	      out);
}

/* Else a session's file could become our stderr. They close on exec, as the workload expects. */
static void occupy_closed_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	op_close(&fd);
}

static bool is_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

static int complete(int count, const char **words)
{
	struct op_error *error = op_complete(count, words);

	if (!error)
		return 0;
	op_error_report(error);
	return OP_EXIT_FAILURE;
}

static int refuse_command(const char *word)
{
	struct op_suggestion suggestion = { word };

	for (const struct op_command *const *command = op_commands; *command; command++)
		op_suggestion_consider(&suggestion, (*command)->name);
	if (strchr(word, '/'))
		op_say("unknown command '%s'; to profile it, write 'opsis record %s'", word, word);
	else if (suggestion.best)
		op_say("unknown command '%s'; did you mean '%s'?", word, suggestion.best);
	else
		op_say("unknown command '%s'; 'opsis --help' lists the commands", word);
	return OP_EXIT_USAGE;
}

int main(int count, char **arguments)
{
	const char **words = (const char **)(void *)arguments;

	occupy_closed_streams();
	/* Names are taken as UTF-8 everywhere, so that output does not depend on the locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	if (count > 1 && !strcmp(words[1], "--complete"))
		return complete(count - 2, words + 2);

	const struct op_command *command = count ? op_command_find(op_path_base(words[0])) : NULL;
	if (command && command->is_oprofile_tool)
		return op_command_run(command, count, words);
	if (count < 2 || (is_help(words[1]) && (count == 2 || is_help(words[2])))) {
		print_overview(count < 2 ? stderr : stdout);
		return count < 2 ? OP_EXIT_USAGE : 0;
	}
	if (!strcmp(words[1], "--version") || !strcmp(words[1], "-v")) {
		puts(PACKAGE_STRING);
		return 0;
	}
	if (is_help(words[1]))
		words[1] = OP_EXCHANGE(words[2], "--help");

	if ((command = op_command_find(words[1])))
		return op_command_run(command, count - 1, words + 1);
	return refuse_command(words[1]);
}
