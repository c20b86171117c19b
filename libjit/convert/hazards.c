#include "libjit/convert/hazards.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libop/base/file.h"
#include "libop/image/image.h"

enum {
	PIDS_AHEAD = 1000, /* how many of the coming pids are checked for maps in their way */
	FIRST_NODE_THAT_LOGS = 23,
};

/* The folder that the command makes its root, as far as its words show; else "". */
static const char *new_root(const char *const *command)
{
	while (*command && strcmp(op_path_base(*command), "chroot") != 0)
		command++;
	while (*command && *++command && **command == '-')
		continue;
	return *command ?: "";
}

/* These leave out /tmp, or make it read-only, unless they are told otherwise. NULL for none. */
static const char *sandbox_of(const char *const *command)
{
	static const char *const launchers[] = { "bwrap", "nsjail", "minijail0", "landrun" };
	const char *found = NULL;

	for (; *command; command++) {
		for (size_t i = 0; i < OP_COUNT_OF(launchers); i++) {
			const char *at = strstr(*command, launchers[i]);

			/* It may be within a script. */
			if (at && (at == *command || strchr(" /", at[-1])) &&
			    strchr(" ", at[strlen(launchers[i])]))
				found = launchers[i];
		}
		if (strstr(*command, "--tmpfs /tmp ") ||
		    (!strcmp(*command, "--tmpfs") && command[1] && !strcmp(command[1], "/tmp")))
			return NULL;
	}
	return found;
}

/* Node aborts if it cannot create its map. */
static bool is_map_blocked(const char *const *command, const struct op_explainer *explainer)
{
	char tmp[PATH_MAX];

	snprintf(tmp, sizeof(tmp), "%s/tmp", new_root(command));
	OP_AUTO(closedir) DIR *listing = access(tmp, W_OK) ? NULL : opendir(tmp);
	uint64_t own = (uint64_t)getpid();
	struct stat status;

	if (!listing)
		op_explain(explainer, "Node is left alone: it could not write in %s", tmp);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		const char *name = entry->d_name;

		/* In a sticky folder, fs.protected_regular keeps even root from another's file. */
		if (!strncmp(name, "perf-", 5) && strtoull(name + 5, NULL, 10) - own < PIDS_AHEAD &&
		    !fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) &&
		    (status.st_uid != geteuid() || !S_ISREG(status.st_mode))) {
			op_explain(explainer, "Node is left alone: %s/%s could be in its way", tmp,
				   name);
			return true;
		}
	}
	return !listing;
}

/* The Node that the command names, else the one in PATH. NULL if a script in its words names one.
 */
static const char *node_of(const char *const *command)
{
	for (; *command; command++) {
		if (strstr(*command, "/node "))
			return NULL;
		if (!strcmp(op_path_base(*command), "node") && !strchr(*command, '='))
			return *command;
	}
	return "node";
}

/* Its major version; 0 if there is none. */
static long node_version(const char *node)
{
	const char *words[] = { node, "--version", NULL };
	OP_AUTO_CLOSE int output = -1;
	posix_spawn_file_actions_t actions;
	char text[16] = "";
	pid_t pid;

	if (!op_succeeded(op_file_from_bytes("", 0, &output)) ||
	    posix_spawn_file_actions_init(&actions))
		return 0;
	if (!posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, output, STDIN_FILENO) &&
	    !posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ))
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	posix_spawn_file_actions_destroy(&actions);
	return pread(output, text, sizeof(text) - 1, 0) > 0 && *text == 'v'
		       ? strtol(text + 1, NULL, 10)
		       : 0;
}

bool op_node_is_safe(const char *const *command, const struct op_explainer *explainer)
{
	const char *sandbox = sandbox_of(command);

	if (sandbox)
		op_explain(explainer,
			   "Node is left alone: under %s it may have no /tmp to write in", sandbox);
	if (sandbox || is_map_blocked(command, explainer))
		return false;
	const char *node = node_of(command);
	if (!access(".", W_OK) || (node && node_version(node) < FIRST_NODE_THAT_LOGS))
		return true;
	op_explain(explainer, "Node is left alone: it could not write its log in this folder, and "
			      "would print it");
	return false;
}

bool op_is_java_launcher(const char *program)
{
	OP_AUTO_FREE char *folders = strdup(strchr(program, '/') ? "" : getenv("PATH") ?: "");
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	char path[PATH_MAX];

	if (strcmp(op_path_base(program), "java") != 0)
		return false;
	for (char *rest = folders; rest;) {
		const char *folder = strsep(&rest, ":");

		snprintf(path, sizeof(path), "%s%s%s", folder, *folder ? "/" : "", program);
		if (access(path, X_OK))
			continue;
		OP_AUTO_FREE char *real = realpath(path, NULL);
		if (!real || !op_succeeded(op_image_open_path(real, OP_IMAGE_COPY, &image)))
			return false;
		snprintf(path, sizeof(path), "%.*s../lib/server/libjvm.so",
			 (int)(op_path_base(real) - real), real);
		return op_image_info(image)->word_size == sizeof(void *) && !access(path, F_OK);
	}
	return false;
}
