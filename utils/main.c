#include "config.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "utils/command.h"

static const struct op_command *const commands[] = {
	&op_record_command, &op_report_command, &op_export_command, &op_images_command,
	&op_import_command, &op_pause_command,	&op_resume_command,
};

static void print_overview(FILE *out)
{
	fputs("Usage: opsis COMMAND [OPTION]...\n\n", out);
	for (size_t i = 0; i < OP_COUNT_OF(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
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

	for (size_t i = 0; i < OP_COUNT_OF(commands); i++)
		if (!strcmp(words[1], commands[i]->name))
			return op_command_run(commands[i], count - 1, words + 1);
	op_say("unknown command '%s'; 'opsis --help' lists the commands", words[1]);
	return OP_EXIT_USAGE;
}
