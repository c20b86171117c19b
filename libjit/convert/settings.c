#include "libjit/convert/settings.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "libjit/convert/hazards.h"
#include "libjit/convert/notes.h"
#include "libop/base/file.h"
#include "libop/base/folders.h"
#include "libop/journal/folder.h"
#include "libop/journal/jvmti_protocol.h"

#define DUMPS_PREFIX "dumps-"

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
	static const char *const beside_program[] = { "agents", OP_AGENTS_FROM_PROGRAM, NULL };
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
	OP_TRY_ALLOC(*options = op_pool_printf(
			     &settings->text, "%s-agentpath:%s=" OP_JVMTI_NOT_INHERITED "%s%s%s",
			     quote, agent, quote, *options ? " " : "", *options ?: ""));
	return NULL;
}

/* Without one, the dumps pile up in the home folder. Its lock shows that a recorder needs it. */
static struct op_error *add_dump_folder(struct op_settings *settings)
{
	struct op_journal_folder journals;
	OP_AUTO_CLOSE int parent = op_journal_folder_open(&journals, true);
	uint64_t token;
	bool made;

	if (parent < 0)
		return NULL;
	if (getrandom(&token, sizeof(token), 0) < 0)
		return op_error_errno("cannot name a folder for dumps");
	const char *folder = op_pool_printf(&settings->text, "%s/" DUMPS_PREFIX "%016" PRIx64,
					    journals.path, token);
	OP_TRY_ALLOC(folder);
	OP_TRY(add(settings, &(struct op_runtime_setting){ "JITDUMPDIR" }, folder, &made));
	if (!made || mkdir(folder, S_IRWXU))
		return NULL;
	settings->dumps = folder;
	settings->dumps_lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(settings->dumps_lock, LOCK_EX);
	return NULL;
}

static struct op_error *add_runtime(struct op_settings *settings, enum op_runtime_id id,
				    const char *const *command)
{
	const struct op_runtime *runtime = &op_runtimes[id];

	for (size_t i = 0; i < OP_COUNT_OF(runtime->settings) && runtime->settings[i].variable;
	     i++) {
		const struct op_runtime_setting *setting = &runtime->settings[i];
		const char *value = setting->value;
		bool made;

		if (setting->is_agent)
			OP_TRY(find_agent(settings, setting->value, &value));
		if (id == OP_RUNTIME_JAVA && settings->jvmti_agent && op_is_java_launcher(*command))
			OP_TRY(add_java_agent(settings, &value));
		OP_TRY(add(settings, setting, value, &made));
		if (!made && !i)
			return NULL;
		settings->made |= op_runtime_bit(runtime);
	}
	return id == OP_RUNTIME_JULIA ? add_dump_folder(settings) : NULL;
}

static bool is_in_the_way(const struct op_settings *settings, const struct op_runtime *runtime,
			  const char *const *command)
{
	bool found =
		op_has_option(getenv(runtime->settings[0].variable) ?: "", runtime->map_options);

	for (const char *const *word = command; *word; word++)
		found |= op_has_option(*word, runtime->map_options) ||
			 op_has_option(*word, runtime->spoiled_options);
	if (found)
		op_explain(
			&settings->explainer,
			"%s is left alone: our setting would change what one of its options does",
			runtime->name);
	return found || (runtime == &op_runtimes[OP_RUNTIME_NODE] &&
			 !op_node_is_safe(command, &settings->explainer));
}

struct op_error *op_settings_make(struct op_settings *settings, op_runtime_set wanted,
				  op_runtime_set forced, const char *const *command)
{
	for (enum op_runtime_id id = 0; id < OP_RUNTIME_COUNT; id++) {
		op_runtime_set bit = op_runtime_bit(&op_runtimes[id]);

		if (wanted & bit &&
		    (forced & bit || !is_in_the_way(settings, &op_runtimes[id], command)))
			OP_TRY(add_runtime(settings, id, command));
	}
	return NULL;
}

/* Remove the folder of dumps at `path`, if it is this user's and no recorder needs it. */
static void remove_unused_dumps(const char *path)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd >= 0 && !fstat(fd, &status) && status.st_uid == geteuid() &&
	    !flock(fd, LOCK_EX | LOCK_NB))
		op_folder_remove(path);
}

static void sweep_dumps(const char *journals)
{
	OP_AUTO(closedir) DIR *listing = opendir(journals);
	char path[PATH_MAX];

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (fnmatch(DUMPS_PREFIX "????????????????", entry->d_name, 0))
			continue;
		snprintf(path, sizeof(path), "%s/%s", journals, entry->d_name);
		remove_unused_dumps(path);
	}
}

void op_settings_free(struct op_settings *settings)
{
	struct op_journal_folder journals;
	OP_AUTO_CLOSE int folder = op_journal_folder_open(&journals, false);

	if (settings->dumps)
		op_close(&settings->dumps_lock);
	if (folder >= 0) {
		op_journal_sweep(folder);
		op_notes_sweep(folder);
		sweep_dumps(journals.path);
	}
	op_vec_free(&settings->all);
	op_pool_free(&settings->text);
}
