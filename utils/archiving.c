#include "utils/archiving.h"

#include "utils/output.h"
#include "utils/progress.h"
#include "utils/text.h"

static const int stopping_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ };

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

sigset_t op_signals_hold(void)
{
	sigset_t held, before;

	sigemptyset(&held);
	for (size_t i = 0; i < OP_COUNT_OF(stopping_signals); i++)
		if (!is_ignored(stopping_signals[i]))
			sigaddset(&held, stopping_signals[i]);
	sigprocmask(SIG_BLOCK, &held, &before);
	return before;
}

void op_signals_release(sigset_t *before)
{
	sigprocmask(SIG_SETMASK, before, NULL);
}

struct op_error *op_signals_check(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < OP_COUNT_OF(stopping_signals); i++)
		if (sigismember(&pending, stopping_signals[i]))
			return op_error_new(OP_EREFUSED, "the archive was interrupted");
	return NULL;
}

static void archiving_free(struct op_archiving *archiving)
{
	op_session_close(archiving->session);
	op_selector_free(&archiving->request.selector);
	op_source_free(&archiving->source);
	free(archiving->output);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_archiving *archiving = context;

	if (option < OP_FIRST_OPTION_AFTER_SOURCE)
		return op_source_take_option(&archiving->source, option, value);
	archiving->only_lists |= option == OP_ARCHIVE_LIST;
	archiving->request.programs_only |= option == OP_ARCHIVE_PROGRAMS_ONLY;
	archiving->request.with_sources |= option == OP_ARCHIVE_SOURCES;
	return option == OP_ARCHIVE_OUTPUT ? op_option_keep_path(&archiving->output, value) : NULL;
}

static void warn(void *context, const char *text)
{
	(void)context;
	op_say("%s", text);
}

struct op_error *op_archiving_put(struct op_archiving *archiving, struct op_member_sink sink)
{
	return op_archive_write(archiving->session, &archiving->request, &sink,
				&archiving->summary);
}

static struct op_error *print_path(const char *path)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };

	OP_TRY_ALLOC(path = op_text_escape(&text, path, ""));
	puts(path);
	return NULL;
}

static struct op_error *list_member(void *context, const struct op_member *member)
{
	(void)context;
	return member->origin ? print_path(member->origin) : NULL;
}

static struct op_error *list(struct op_archiving *archiving)
{
	struct op_output output = { 0 };

	OP_TRY(op_output_open(&output, NULL));
	OP_TRY(print_path(archiving->session->path));
	OP_TRY(op_archiving_put(archiving, (struct op_member_sink){ NULL, list_member }));
	return op_output_finish(&output);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

struct op_error *op_archiving_run(poptContext words, bool for_oprofile_tool,
				  op_archive_former *form)
{
	OP_AUTO_CLEAR(archiving_free)
	struct op_archiving archiving = { { for_oprofile_tool }, .request.warnings.hear = warn };
	const struct op_archive_summary *summary = &archiving.summary;

	OP_TRY(op_options_read(words, take_option, &archiving));
	if (!archiving.output && !archiving.only_lists)
		return op_error_remedy(op_error_new(OP_EUSAGE, "the archive needs a name"),
				       "add -o %s", for_oprofile_tool ? "DIR" : "FILE");
	for (const char *word; (word = poptGetArg(words));)
		OP_TRY(op_source_take_word(&archiving.source, &archiving.request.selector, word));
	archiving.source.wants_our_format = !archiving.only_lists;
	OP_TRY(op_source_open(&archiving.source, OP_READ_REGIONS, &archiving.session));
	if (archiving.only_lists)
		return list(&archiving);
	if (archiving.session->damaged_file)
		op_say("the session's file '%s' is damaged, so the archive lacks its last %u s or "
		       "so",
		       archiving.session->damaged_file, archiving.session->epochs_dropped);
	op_progress_step("packing the archive");
	OP_TRY(form(&archiving));
	op_say("archived the session with %zu image%s, %zu debug file%s and %zu source%s in %s",
	       summary->images, plural(summary->images), summary->debug_files,
	       plural(summary->debug_files), summary->sources, plural(summary->sources),
	       archiving.output);
	return NULL;
}
