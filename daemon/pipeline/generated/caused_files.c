#include "daemon/pipeline/generated/caused_files.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "libjit/convert/notes.h"
#include "libop/base/file.h"
#include "libop/base/folders.h"

struct log_pattern {
	char text[64];
};

static struct log_pattern log_pattern(const struct op_sources *sources)
{
	struct log_pattern pattern;

	snprintf(pattern.text, sizeof(pattern.text), "%s%u%s", sources->logger->log_prefix,
		 sources->author.inner_pid, sources->logger->log_suffix);
	return pattern;
}

void op_caused_files_claim(struct op_sources *sources, const struct op_runtime *runtime,
			   const char *recorded_command)
{
	char folder[32];

	op_author_look_up(&sources->author, sources->pid, sources->start);
	sources->caused_map |= op_author_has_only(sources->pid, runtime->settings,
						  runtime->map_options, recorded_command);
	if (sources->caused_map)
		op_notes_add(sources->pid, sources->author.users, OP_NOTE_MAP, sources->author.tmp,
			     op_path_base(op_author_map_path(sources->author.inner_pid).text));
	if (!sources->caused_map || !runtime->log_prefix || sources->logger ||
	    !op_author_has_only(sources->pid, runtime->settings, runtime->log_options,
				recorded_command))
		return;
	snprintf(folder, sizeof(folder), "/proc/%u/cwd", sources->pid);
	sources->log_folder = open(folder, O_PATH | O_CLOEXEC);
	sources->logger = runtime;
	op_notes_add(sources->pid, sources->author.users, OP_NOTE_LOG, sources->log_folder,
		     log_pattern(sources).text);
}

/* `path` is under `root`. */
static struct op_error *retire(struct op_sources *sources, int root, const char *path,
			       bool pid_lives_on)
{
	struct statx status;
	OP_AUTO_CLOSE int handle = op_author_find_file(root, path, &status);

	if (handle < 0 || !S_ISREG(status.stx_mode) ||
	    !op_author_owns(&sources->author, status.stx_uid) ||
	    op_sources_is_before(sources, status.stx_mtime, sources->author.start))
		return NULL;
	return op_leftovers_add(
		&sources->context->leftovers,
		(struct op_leftover){ pid_lives_on ? OP_LEFTOVER_IN_USE : OP_LEFTOVER_DONE, root,
				      (char *)path, status.stx_ino });
}

static struct op_error *retire_logs(struct op_sources *sources, bool pid_lives_on)
{
	OP_AUTO(closedir) DIR *listing = op_folder_list(sources->log_folder, ".");
	struct log_pattern pattern = log_pattern(sources);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!fnmatch(pattern.text, entry->d_name, 0))
			OP_TRY(retire(sources, sources->log_folder, entry->d_name, pid_lives_on));
	}
	return NULL;
}

struct op_error *op_caused_files_retire(struct op_sources *sources, bool pid_lives_on)
{
	OP_TRY(op_sources_retire_journals(sources));
	if (sources->logger)
		OP_TRY(retire_logs(sources, pid_lives_on));
	if (!sources->caused_map)
		return NULL;
	if (!pid_lives_on)
		op_notes_drop(sources->pid);
	op_author_look_up(&sources->author, sources->pid, sources->start);
	return retire(sources, sources->author.tmp,
		      op_path_base(op_author_map_path(sources->author.inner_pid).text),
		      pid_lives_on);
}
