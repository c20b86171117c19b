/* What the commands have in common: options in, and an error or a status out. */
#ifndef OP_UTILS_COMMAND_H
#define OP_UTILS_COMMAND_H

#include <popt.h>
#include <stdbool.h>

#include "libop/base/cleanup.h"
#include "libop/base/error.h"
#include "libop/base/parse.h"

enum {
	OP_EXIT_FAILURE = 1,
	OP_EXIT_USAGE = 2,
	OP_EXIT_OWN_FAILURE = 125, /* where a workload's status is passed on */
};

struct op_command {
	const char *name, *summary;
	const char *operands; /* for the line of usage */
	const char *examples;
	/* Each has a `val`, and no `arg`. Completion goes by the names of their values. */
	const struct poptOption *options;
	bool options_end_at_operand;
	bool is_oprofile_tool; /* it is also reached by a link of its name to the program */
	int failure_status;
	/* `*status` starts as 0. An error makes it `failure_status`, unless it has been set. */
	struct op_error *(*run)(poptContext words, int *status);
};

/* Each is defined in utils/cmd, or for OProfile's tools in utils/oprofile. */
#define OP_COMMAND(name) extern const struct op_command op_##name##_command;
#include "utils/commands.h"
#undef OP_COMMAND

/* All of them, then NULL. */
extern const struct op_command *const op_commands[];

/* NULL if none has that name. */
const struct op_command *op_command_find(const char *name);

typedef OP_VEC(struct poptOption) op_option_vec;

/* Append all the options that the help of `command` shows. */
OP_MUST_CHECK struct op_error *op_command_list_options(const struct op_command *command,
						       op_option_vec *options);

/* `value` is NULL for an option that takes none, and lasts only for the call. */
typedef struct op_error *op_option_taker(void *context, int option, const char *value);

/* Call `take` with each option. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_options_read(poptContext words, op_option_taker *take,
					       void *context);

/* Replace `*kept`, which the caller frees, by a copy of `value`. An empty one is OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_option_keep_path(char **kept, const char *value);

/* The value of --threshold, such as "0.5" or "2%". Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_option_threshold(const char *value, double *percent);

/* The value of the option `name`: a time above 0. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_option_duration(const char *name, const char *value,
						  uint64_t *ns);

/* Append a list of process or thread ids. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_option_add_pids(op_id_vec *pids, const char *list);

/* Run `command` on its words, the first of which is its name. Returns the exit status. */
int op_command_run(const struct op_command *command, int count, const char **words);

/* The program's words, the first without its folders. The caller frees them. NULL on failure. */
char *op_command_line(void);

/* Print `error` to stderr, and free it. */
void op_error_report(struct op_error *error);

/* Print "opsis: " and a line of text, made safe, to stderr. */
OP_PRINTF(1, 2) void op_say(const char *format, ...);

#endif
