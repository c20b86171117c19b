/* The variables that make a command's runtimes announce their code. */
#ifndef OP_CONVERT_SETTINGS_H
#define OP_CONVERT_SETTINGS_H

#include "libjit/convert/runtimes.h"
#include "libop/base/explainer.h"
#include "libop/base/pool.h"
#include "libop/base/vec.h"

struct op_setting {
	const char *variable, *value; /* with the user's own part */
};
typedef OP_VEC(struct op_setting) op_setting_vec;

/* Set `explainer`, and zero the rest. */
struct op_settings {
	struct op_explainer explainer;
	const char *agents;	 /* their folder, or NULL */
	const char *jvmti_agent; /* its path, or NULL */
	op_setting_vec all;
	op_runtime_set made; /* those whose first setting is ours */
	const char *dumps;   /* the folder for the dumps of runtimes, or NULL */
	int dumps_lock;
	struct op_pool text;
};

/* Beside the running program in a build tree, else where it was installed. */
OP_MUST_CHECK struct op_error *op_settings_find_agents(struct op_settings *settings);

/* For `command`. A setting that could make a child fail needs to be `forced`. */
OP_MUST_CHECK struct op_error *op_settings_make(struct op_settings *settings, op_runtime_set wanted,
						op_runtime_set forced, const char *const *command);

/* Call it once the command has ended. It removes `dumps`, and what dead processes and recorders
 * have left. */
void op_settings_free(struct op_settings *settings);

#endif
