#include "libjit/convert/settings.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/random.h>

#include "libjit/agent/jvmti_protocol.h"
#include "libop/base/file.h"
#include "libop/image/image.h"
#include "libop/journal/folder.h"

/* How many of the coming pids are checked for maps in their way. */
enum {
	PIDS_AHEAD = 1000
};

/* `*path` is NULL if there is no such file. */
static struct op_error *find_agent(struct op_settings *settings, const char *name,
				   const char **path)
{
	*path = NULL;
	if (!settings->agents)
		return NULL;
	OP_TRY_ALLOC(*path = op_pool_printf(&settings->text, "%s%s%s", settings->agents,
					    *name ? "/" : "", name));
	if (access(*path, R_OK))
		*path = NULL;
	return NULL;
}

struct op_error *op_settings_find_agents(struct op_settings *settings)
{
	static const char *const beside_program[] = { "agents", "../lib/opsis", NULL };
	OP_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	int folder_length = program ? (int)(op_path_base(program) - program) : 0;
	const char *probe = NULL;

	for (size_t i = 0; !probe && i < OP_COUNT_OF(beside_program); i++) {
		const char *place =
			beside_program[i] ? op_pool_printf(&settings->text, "%.*s%s", folder_length,
							   program ?: "", beside_program[i])
					  : OP_INSTALLED_AGENTS;
		OP_TRY_ALLOC(place);
		OP_AUTO_FREE char *folder = realpath(place, NULL);

		settings->agents = NULL;
		if (folder)
			OP_TRY_ALLOC(settings->agents = op_pool_string(&settings->text, folder));
		OP_TRY(find_agent(settings, op_runtimes[OP_RUNTIME_IJIT].settings[0].value,
				  &probe));
	}
	if (probe)
		return find_agent(settings, OP_JVMTI_AGENT, &settings->jvmti_agent);
	settings->agents = NULL;
	op_explain(&settings->explainer, "the agents are not beside opsis, nor in %s",
		   OP_INSTALLED_AGENTS);
	return NULL;
}

/* Node aborts if it cannot create its map. */
static bool is_map_blocked(const struct op_settings *settings)
{
	OP_AUTO(closedir) DIR *listing = access("/tmp", W_OK) ? NULL : opendir("/tmp");
	uint64_t own = (uint64_t)getpid();
	struct stat status;

	if (!listing)
		op_explain(&settings->explainer, "Node is left alone: it could not write in /tmp");
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		const char *name = entry->d_name;

		/* In a sticky folder, protected_regular keeps even root from another's file. */
		if (!strncmp(name, "perf-", 5) && strtoull(name + 5, NULL, 10) - own < PIDS_AHEAD &&
		    !fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) &&
		    (status.st_uid != geteuid() || !S_ISREG(status.st_mode))) {
			op_explain(&settings->explainer,
				   "Node is left alone: /tmp/%s could be in its way", name);
			return true;
		}
	}
	return !listing;
}

/* Only the JDK's own launcher is sure to see our files as we do. A script might change its root. */
static bool is_java_launcher(const char *program)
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

/* `*made` is false if the user's value stands. */
static struct op_error *add(struct op_settings *settings, const struct op_runtime_setting *setting,
			    const char *value, bool *made)
{
	const char *theirs = getenv(setting->variable);

	*made = value && (!theirs || (setting->separator && !strstr(theirs, value)));
	if (!*made)
		return NULL;
	if (theirs ? *theirs : setting->keeps_default)
		OP_TRY_ALLOC(value = op_pool_printf(&settings->text, "%s%c%s", value,
						    setting->separator, theirs ?: ""));
	op_explain(&settings->explainer, "setting %s=%s", setting->variable, value);
	return op_vec_push(&settings->all, (struct op_setting){ setting->variable, value });
}

static struct op_error *add_java_agent(struct op_settings *settings, const char **options)
{
	const char *agent = settings->jvmti_agent;
	const char *quote = strpbrk(agent, " \t\n") ? "\"" : "";

	/* The JVM would take the rest for options. */
	if (strpbrk(agent, "=\"'"))
		return NULL;
	OP_TRY_ALLOC(*options = op_pool_printf(&settings->text,
					       "%s-agentpath:%s=" OP_JVMTI_NOT_INHERITED "%s %s",
					       quote, agent, quote, *options));
	return NULL;
}

/* Its writer makes the folder. Without one, the dumps pile up in the home folder. */
static struct op_error *add_dump_folder(struct op_settings *settings)
{
	uint64_t token;
	bool made;

	if (getrandom(&token, sizeof(token), 0) < 0)
		return op_error_errno("cannot name a folder for dumps");
	const char *folder = op_pool_printf(&settings->text, "/tmp/opsis-dumps-%016" PRIx64, token);
	OP_TRY_ALLOC(folder);
	OP_TRY(add(settings, &(struct op_runtime_setting){ "JITDUMPDIR" }, folder, &made));
	if (made && !mkdir(folder, S_IRWXU))
		settings->dumps = folder;
	return NULL;
}

static struct op_error *add_runtime(struct op_settings *settings, enum op_runtime_id id,
				    const char *program)
{
	const struct op_runtime *runtime = &op_runtimes[id];

	for (size_t i = 0; i < OP_COUNT_OF(runtime->settings) && runtime->settings[i].variable;
	     i++) {
		const struct op_runtime_setting *setting = &runtime->settings[i];
		const char *value = setting->value;
		bool made;

		if (setting->is_agent)
			OP_TRY(find_agent(settings, setting->value, &value));
		if (id == OP_RUNTIME_JAVA && settings->jvmti_agent && is_java_launcher(program))
			OP_TRY(add_java_agent(settings, &value));
		OP_TRY(add(settings, setting, value, &made));
		if (made && !i)
			settings->made |= op_runtime_bit(runtime);
	}
	return id == OP_RUNTIME_JULIA && settings->made & op_runtime_bit(runtime)
		       ? add_dump_folder(settings)
		       : NULL;
}

struct op_error *op_settings_make(struct op_settings *settings, op_runtime_set wanted,
				  op_runtime_set forced, const char *program)
{
	for (enum op_runtime_id id = 0; id < OP_RUNTIME_COUNT; id++) {
		op_runtime_set bit = op_runtime_bit(&op_runtimes[id]);

		if (wanted & bit &&
		    (id != OP_RUNTIME_NODE || forced & bit || !is_map_blocked(settings)))
			OP_TRY(add_runtime(settings, id, program));
	}
	return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void op_settings_free(struct op_settings *settings)
{
	struct op_journal_folder journals;
	OP_AUTO_CLOSE int folder = op_journal_folder_open(&journals, false);

	if (folder >= 0)
		op_journal_sweep(folder);
	if (settings->dumps)
		nftw(settings->dumps, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	op_vec_free(&settings->all);
	op_pool_free(&settings->text);
}
