#include "libpp/interpreters.h"

#include <fnmatch.h>

#define NOTABLE_SHARE 10.0

static const struct interpreter {
	const char *runtime;
	const char *prefix, *symbols; /* the prefix spares most symbols the pattern */
	const char *own_frames;	      /* a prefix of the generated frames that make up for it */
	const char *advice;
} interpreters[] = {
	{ "Python", "_PyEval_EvalFrame", "*", "py::",
	  "with Python 3.12 or later, 'opsis record --jit python' shows them in the stacks" },
	{ "PHP", "execute_ex", "execute_ex", NULL,
	  "its JIT needs '-d opcache.enable_cli=1 -d opcache.jit=tracing -d "
	  "opcache.jit_buffer_size=64M', and skips scripts that changed in the last 2 s" },
	{ "the JVM", "Interpreter", "Interpreter", NULL,
	  "record for longer so that they are compiled, and leave out -Xint" },
	{ "Node", "Builtins_", "*Handler", "JS:~",
	  "start it with opsis record, and leave out --jitless" },
};

static bool starts_with(const char *text, const char *prefix)
{
	return *text == *prefix && !strncmp(text, prefix, strlen(prefix));
}

static bool has_generated_symbol(const struct op_session *session, const char *prefix)
{
	op_vec_each(image, &session->images) {
		for (size_t i = 0;
		     image->header.kind == OP_IMAGE_GENERATED && i < image->symbols.count; i++)
			if (starts_with(image->symbols.at[i].name, prefix))
				return true;
	}
	return false;
}

static uint64_t samples_in(const struct op_profile *profile, const struct interpreter *interpreter)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->function_samples.count; i++) {
		const char *symbol = op_profile_function(profile, (uint32_t)i)->symbol;

		if (starts_with(symbol, interpreter->prefix) &&
		    !fnmatch(interpreter->symbols, symbol, 0))
			samples += profile->function_samples.at[i];
	}
	return samples;
}

struct op_error *op_note_interpreters(struct op_assessment *assessment,
				      const struct op_profile *profile)
{
	for (size_t i = 0; i < OP_COUNT_OF(interpreters); i++) {
		const struct interpreter *each = &interpreters[i];
		double share = op_percent(samples_in(profile, each), profile->samples);

		if (share >= NOTABLE_SHARE &&
		    !(each->own_frames && has_generated_symbol(profile->session, each->own_frames)))
			OP_TRY(OP_NOTE(assessment,
				       "%.1f%% of samples are in the interpreter of %s, which "
				       "hides the functions that it runs; %s",
				       share, each->runtime, each->advice));
	}
	return NULL;
}
