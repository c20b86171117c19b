#include "config.h"

#include "utils/command.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>

#include "libop/base/file.h"
#include "libop/base/parse.h"
#include "utils/output.h"
#include "utils/progress.h"
#include "utils/suggestion.h"
#include "utils/text.h"

enum {
	OPTION_VERSION = INT_MAX - 2,
	OPTION_USAGE,
	OPTION_HELP,
};

OP_DEFINE_AUTO(poptContext, poptFreeContext);

const struct op_command *const op_commands[] = {
#define OP_COMMAND(name) &op_##name##_command,
#include "utils/commands.h"
	NULL,
};

const struct op_command *op_command_find(const char *name)
{
	const struct op_command *const *command = op_commands;

	while (*command && strcmp(name, (*command)->name) != 0)
		command++;
	return *command;
}

void op_say(const char *format, ...)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	va_list arguments;

	va_start(arguments, format);
	OP_AUTO_FREE char *text = op_vformat(format, arguments);
	va_end(arguments);

	const char *safe = text ? op_text_escape(&pool, text, "") : NULL;
	op_progress_yield(stderr);
	/* Where both streams go to one place, this would else land in the middle of a line. */
	fflush(stdout);
	fprintf(stderr, "opsis: %s\n", safe ? safe : op_error_nomem()->message);
}

void op_error_report(struct op_error *error)
{
	op_say("%s%s%s", error->message, error->remedy ? "; " : "",
	       error->remedy ? error->remedy : "");
	op_error_free(error);
}

struct op_error *op_options_read(poptContext words, op_option_taker *take, void *context)
{
	int option;

	while ((option = poptGetNextOpt(words)) > 0) {
		OP_AUTO_FREE char *value = poptGetOptArg(words);

		OP_TRY(take(context, option, value));
	}
	if (option == -1)
		return NULL;
	return op_error_new(OP_EUSAGE, "%s: %s", poptBadOption(words, POPT_BADOPTION_NOALIAS),
			    poptStrerror(option));
}

struct op_error *op_option_keep_path(char **kept, const char *value)
{
	if (!*value)
		return op_error_new(OP_EUSAGE, "a path cannot be empty");
	free(*kept);
	OP_TRY_ALLOC(*kept = strdup(value));
	return NULL;
}

struct op_error *op_option_threshold(const char *value, double *percent)
{
	if (!op_parse_percent(value, percent) || *percent > 100)
		return op_error_new(
			OP_EUSAGE, "--threshold takes a percentage from 0 to 100, not '%s'", value);
	return NULL;
}

struct op_error *op_option_duration(const char *name, const char *value, uint64_t *ns)
{
	if (op_parse_duration(value, ns) && *ns)
		return NULL;
	return op_error_new(OP_EUSAGE, "%s takes a time such as 10, 0.5 or 2m, not '%s'", name,
			    value);
}

static struct op_error *take_pid(void *context, char *text)
{
	op_id_vec *pids = context;
	uint64_t pid;

	if (!op_parse_number(text, &pid) || !pid || pid > INT32_MAX)
		return op_error_new(OP_EUSAGE, "'%s' is not a process id", text);
	return op_vec_push(pids, (uint32_t)pid);
}

struct op_error *op_option_add_pids(op_id_vec *pids, const char *list)
{
	return op_parse_list(list, take_pid, pids);
}

char *op_command_line(void)
{
	OP_AUTO_FREE char *line = op_file_read_words("/proc/self/cmdline");
	size_t folders = (size_t)(program_invocation_short_name - program_invocation_name);

	if (!line || strlen(line) <= folders)
		return strdup(program_invocation_short_name);
	return strndup(line + folders, strlen(line + folders) - 1);
}

static struct op_error *note_question(void *question, int option, const char *value)
{
	(void)value;
	if (option >= OPTION_VERSION)
		*(int *)question = option;
	return NULL;
}

static const char *prefix_of(const struct op_command *command)
{
	return command->is_oprofile_tool ? "" : "opsis ";
}

static void answer(const struct op_command *command, poptContext parser, int question)
{
	poptSetOtherOptionHelp(parser, command->operands);
	if (question == OPTION_VERSION) {
		if (command->is_oprofile_tool)
			printf("%s: ", command->name);
		puts(PACKAGE_STRING);
	} else if (question == OPTION_USAGE) {
		poptPrintUsage(parser, stdout, 0);
	} else {
		poptPrintHelp(parser, stdout, 0);
		printf("\nExamples:\n%s", command->examples);
	}
}

/* They come after a command's own options, whose letters win. */
static const struct poptOption *questions_of(const struct op_command *command)
{
	static const struct poptOption ours[] = {
		{ "help", 'h', POPT_ARG_NONE, NULL, OPTION_HELP, "show this help" },
		{ "version", 0, POPT_ARG_NONE, NULL, OPTION_VERSION, "show the version" },
		POPT_TABLEEND,
	};
	static const struct poptOption oprofiles[] = {
		{ "help", 'h', POPT_ARG_NONE, NULL, OPTION_HELP, "show this help" },
		{ "help", '?', POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_HELP },
		{ NULL, 'u', POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_USAGE },
		{ "usage", 0, POPT_ARG_NONE, NULL, OPTION_USAGE, "list the options in brief" },
		{ "version", 'v', POPT_ARG_NONE, NULL, OPTION_VERSION, "show the version" },
		POPT_TABLEEND,
	};

	return command->is_oprofile_tool ? oprofiles : ours;
}

static struct op_error *list_table(const struct poptOption *table, op_option_vec *options)
{
	for (; table->longName || table->shortName || table->arg; table++) {
		if (table->arg)
			OP_TRY(list_table(table->arg, options));
		else if (table->longName && !(table->argInfo & POPT_ARGFLAG_DOC_HIDDEN))
			OP_TRY(op_vec_push(options, *table));
	}
	return NULL;
}

struct op_error *op_command_list_options(const struct op_command *command, op_option_vec *options)
{
	OP_TRY(list_table(command->options, options));
	return list_table(questions_of(command), options);
}

/* Gives `error` a remedy if `word` is nearly one of the command's long options. */
static struct op_error *suggest_option(struct op_error *error, const struct op_command *command,
				       const char *word)
{
	OP_AUTO_VEC op_option_vec options = { 0 };
	const char *start = word + strspn(word, "-");
	OP_AUTO_FREE char *name = strndup(start, strcspn(start, "="));
	struct op_suggestion suggestion = { name };

	if (!name || !op_succeeded(op_command_list_options(command, &options)))
		return error;
	op_vec_each(option, &options)
		op_suggestion_consider(&suggestion, option->longName);
	/* With the right name and two dashes, it is the value that is wrong. */
	if (!suggestion.best || (!strcmp(name, suggestion.best) && start == word + 2))
		return error;
	return op_error_remedy(error, "did you mean '--%s'?", suggestion.best);
}

static struct op_error *run(const struct op_command *command, int count, const char **words,
			    int *status)
{
	const struct poptOption options[] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)command->options },
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)questions_of(command) },
		POPT_TABLEEND,
	};
	unsigned flags = command->options_end_at_operand ? POPT_CONTEXT_POSIXMEHARDER : 0;
	char title[64];
	int question = 0;

	snprintf(title, sizeof(title), "%s%s", prefix_of(command), command->name);
	words[0] = title;
	OP_AUTO(poptFreeContext)
	poptContext survey = poptGetContext(NULL, count, words, options, flags);
	OP_AUTO(poptFreeContext)
	poptContext parser = poptGetContext(NULL, count, words, options, flags);
	OP_TRY_ALLOC(survey && parser);
	struct op_error *error = op_options_read(survey, note_question, &question);
	if (error)
		return suggest_option(error, command,
				      poptBadOption(survey, POPT_BADOPTION_NOALIAS));
	if (!question)
		return command->run(parser, status);
	answer(command, parser, question);
	return NULL;
}

int op_command_run(const struct op_command *command, int count, const char **words)
{
	int status = 0;

	/* A reader that leaves is no failure to tell of. A workload inherits what we were given. */
	if (!command->options_end_at_operand)
		signal(SIGPIPE, SIG_DFL);
	struct op_error *error = run(command, count, words, &status);
	op_progress_end();
	op_closed_pipe_heed();
	if (!error)
		return status;
	if (!status)
		status = error->code == OP_EUSAGE ? OP_EXIT_USAGE : command->failure_status;
	if (error->code == OP_EUSAGE && !error->remedy)
		error = op_error_remedy(error, "see '%s%s --help'", prefix_of(command),
					command->name);
	op_error_report(error);
	return status;
}
