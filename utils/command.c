#include "config.h"

#include "utils/command.h"

#include <limits.h>
#include <stdarg.h>

#include "libop/base/file.h"
#include "libop/base/parse.h"
#include "utils/text.h"

enum {
	OPTION_VERSION = INT_MAX - 2,
	OPTION_USAGE,
	OPTION_HELP,
};

OP_DEFINE_AUTO(poptContext, poptFreeContext);

void op_say(const char *format, ...)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	va_list arguments;

	va_start(arguments, format);
	OP_AUTO_FREE char *text = op_vformat(format, arguments);
	va_end(arguments);

	const char *safe = text ? op_text_escape(&pool, text, "") : NULL;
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
		printf("%s: " PACKAGE_STRING "\n", command->name);
	} else if (question == OPTION_USAGE) {
		poptPrintUsage(parser, stdout, 0);
	} else {
		poptPrintHelp(parser, stdout, 0);
		printf("\nExamples:\n%s", command->examples);
	}
}

static struct op_error *run(const struct op_command *command, int count, const char **words,
			    int *status)
{
	/* A tool's own letters come first, and win. */
	static const struct poptOption oprofile_questions[] = {
		{ "help", '?', POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_HELP },
		{ NULL, 'u', POPT_ARGFLAG_DOC_HIDDEN, NULL, OPTION_USAGE },
		{ "usage", 0, POPT_ARG_NONE, NULL, OPTION_USAGE, "list the options in brief" },
		{ "version", 'v', POPT_ARG_NONE, NULL, OPTION_VERSION, "show the version" },
		POPT_TABLEEND,
	};
	struct poptOption options[4] = {
		{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)command->options },
		{ "help", 'h', POPT_ARG_NONE, NULL, OPTION_HELP, "show this help" },
	};
	unsigned flags = command->options_end_at_operand ? POPT_CONTEXT_POSIXMEHARDER : 0;
	char title[64];
	int question = 0;

	if (command->is_oprofile_tool)
		options[2] = (struct poptOption){ NULL, 0, POPT_ARG_INCLUDE_TABLE,
						  (void *)oprofile_questions };
	snprintf(title, sizeof(title), "%s%s", prefix_of(command), command->name);
	words[0] = title;
	OP_AUTO(poptFreeContext)
	poptContext survey = poptGetContext(NULL, count, words, options, flags);
	OP_AUTO(poptFreeContext)
	poptContext parser = poptGetContext(NULL, count, words, options, flags);
	OP_TRY_ALLOC(survey && parser);
	OP_TRY(op_options_read(survey, note_question, &question));
	if (!question)
		return command->run(parser, status);
	answer(command, parser, question);
	return NULL;
}

int op_command_run(const struct op_command *command, int count, const char **words)
{
	int status = 0;
	struct op_error *error = run(command, count, words, &status);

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
