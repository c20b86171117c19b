#include "config.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "libop/base/file.h"
#include "utils/command.h"

static const struct op_command *const commands[] = {
#define OP_COMMAND(name) &op_##name##_command,
#include "utils/commands.h"
};

static const struct op_command *find_command(const char *name)
{
	for (size_t i = 0; i < OP_COUNT_OF(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	return NULL;
}

static void print_overview(FILE *out)
{
	fputs("Usage: opsis COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < OP_COUNT_OF(commands); i++)
		if (!commands[i]->is_oprofile_tool)
			fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nWith OProfile's options and layouts:\n ", out);
	for (size_t i = 0; i < OP_COUNT_OF(commands); i++)
		if (commands[i]->is_oprofile_tool)
			fprintf(out, " %s", commands[i]->name);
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

int main(int count, char **arguments)
{
	const char **words = (const char **)(void *)arguments;

	occupy_closed_streams();
	/* Names are taken as UTF-8 everywhere, so that output does not depend on the locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	const struct op_command *command = count ? find_command(op_path_base(words[0])) : NULL;
	if (command && command->is_oprofile_tool)
		return op_command_run(command, count, words);
	if (count < 2 || (count == 2 && is_help(words[1]))) {
		print_overview(count < 2 ? stderr : stdout);
		return count < 2 ? OP_EXIT_USAGE : 0;
	}
	if (!strcmp(words[1], "--version") || !strcmp(words[1], "-v")) {
		puts(PACKAGE_STRING);
		return 0;
	}
	if (is_help(words[1]))
		words[1] = OP_EXCHANGE(words[2], "--help");

	if ((command = find_command(words[1])))
		return op_command_run(command, count - 1, words + 1);
	op_say("unknown command '%s'; 'opsis --help' lists the commands", words[1]);
	return OP_EXIT_USAGE;
}
