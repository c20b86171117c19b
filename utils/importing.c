#include "utils/importing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "daemon/live/host.h"
#include "libimport/csv/counts_reader.h"
#include "libimport/oprofile/sample_file.h"
#include "libimport/perf/container.h"
#include "libimport/perf/samples.h"
#include "libimport/pt/perf_data.h"
#include "libimport/pt/session.h"
#include "libop/base/file.h"
#include "libop/base/shell.h"
#include "libop/session/copy.h"
#include "utils/output.h"
#include "utils/progress.h"

void op_import_request_free(struct op_import_request *request)
{
	op_source_free(&request->source);
	free(request->program);
}

static void warn(void *context, const char *text)
{
	(void)context;
	op_say("%s", text);
}

static struct op_error *read_raw(struct op_import_request *request, struct op_pt_trace *trace)
{
	if (!request->program || !request->raw.tsc_hz)
		return op_error_new(OP_EUSAGE, "a raw trace needs --program and --tsc-hz");
	if (request->has_mtc_period != !!request->raw.ratios.tsc_ticks)
		return op_error_new(OP_EUSAGE, "--tsc-ratio and --mtc-period go together");
	request->raw.program = request->program;
	return op_pt_raw_read(trace, &request->raw);
}

struct import {
	struct op_import_request *request;
	struct op_store *store;
	struct op_writer *writer;
	struct op_counts counts; /* of all CSV files, which make one run */
	uint64_t samples, marks;
};

static void import_free(struct import *import)
{
	op_counts_free(&import->counts);
	op_writer_close(import->writer);
	op_store_close(import->store);
}

static struct op_error *import_trace(struct import *import, const char *path)
{
	struct op_import_request *request = import->request;
	OP_AUTO_CLEAR(op_pt_trace_free)
	struct op_pt_trace trace = { path, request->source.search.root, { NULL, warn } };

	OP_TRY(request->describes_raw ? read_raw(request, &trace) : op_pt_perf_data_read(&trace));
	return op_pt_session_store(&trace, import->writer, &import->marks);
}

static void let_perf_end(int number)
{
	(void)number;
}

static struct op_error *import_perf_data(struct import *import, int fd, const char *path)
{
	struct op_perf_import samples = { fd,
					  strcmp(path, "-") ? path : "the standard input",
					  import->request->source.search.root,
					  { NULL, warn } };
	struct sigaction once = { .sa_handler = let_perf_end,
				  .sa_flags = (int)(SA_RESETHAND | SA_RESTART) };

	if (import->request->describes_raw)
		return op_error_new(OP_EUSAGE, "%s is a perf.data, not a raw trace", samples.name);
	if (op_pt_perf_data_is_at(path))
		return import_trace(import, path);
	/* The Ctrl-C that ends a perf at the other end of a pipe reaches us too. */
	if (lseek(fd, 0, SEEK_CUR) < 0)
		sigaction(SIGINT, &once, NULL);
	/* `perf inject --jit` makes a file of each method. */
	op_host_raise_descriptor_limit();
	return op_perf_samples_import(&samples, import->writer, &import->samples);
}

static void tell_of_images(const struct op_session *session)
{
	op_vec_each(image, &session->images) {
		if (session->runs.at[0].scope == OP_SCOPE_IMPORT && image->counts.count &&
		    image->header.kind == OP_IMAGE_FILE && *image->header.problem)
			op_say("%s has no names: %s", image->header.path, image->header.problem);
	}
}

static bool is_session(const char *word)
{
	struct stat status;

	return stat(word, &status) ? op_source_names_session(word) : S_ISDIR(status.st_mode);
}

/* `word` is a folder, an archive, or archive:DIR or session:PATH as in a profile specification. */
static struct op_error *import_session(struct import *import, const char *word)
{
	const struct op_search *search = &import->request->source.search;
	OP_AUTO_CLEAR(op_source_free) struct op_source source = { .search.root = search->root };
	OP_AUTO(op_session_close) struct op_session *session = NULL;

	op_vec_each(folder, &search->image_folders)
		OP_TRY(op_vec_push(&source.search.image_folders, *folder));
	op_vec_each(folder, &search->debug_folders)
		OP_TRY(op_vec_push(&source.search.debug_folders, *folder));
	if (access(word, F_OK))
		OP_TRY(op_source_take_word(&source, NULL, word));
	else
		source.store = word;
	OP_TRY(op_source_open(&source, OP_READ_REGIONS, &session));
	if (session->damaged_file)
		return op_error_remedy(op_error_new(OP_ECORRUPT, "%s/%s is damaged or cut short",
						    session->path, session->damaged_file),
				       "'opsis report' reads what is whole, in place");
	if (!is_session(session->path))
		op_say("the programs and sources of %s stay there: only its samples and names are "
		       "imported",
		       word);
	tell_of_images(session);
	op_progress_step("importing %s", word);
	op_vec_each(image, &session->images) {
		op_vec_each(count, &image->counts)
			import->samples += count->samples;
	}
	return op_session_copy(session, import->writer);
}

static bool is_zip(int fd)
{
	char magic[4];

	return op_file_read_at(fd, 0, magic, sizeof(magic)) &&
	       !memcmp(magic, "PK\3\4", sizeof(magic));
}

static struct op_error *import_one(struct import *import, const char *word)
{
	if (is_session(word))
		return import_session(import, word);

	/* Only once, since a pipe's writer ends when its reader does. */
	OP_AUTO_CLOSE int fd =
		strcmp(word, "-") ? open(word, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	if (fd < 0)
		return op_error_errno("cannot read %s", word);
	/* A pipe's writer sets the pace, and may itself be using the terminal. */
	if (lseek(fd, 0, SEEK_CUR) < 0)
		op_progress_end();
	else
		op_progress_step("importing %s", word);
	op_progress_follow(fd);
	if (op_perf_data_comes_from(fd))
		return import_perf_data(import, fd, word);
	if (import->request->describes_raw)
		return import_trace(import, word);
	if (is_zip(fd))
		return import_session(import, word);
	if (op_odb_is_at(word))
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED, "%s is only one of OProfile's sample files",
				     word),
			"import the session's folder, whose paths say what was sampled");
	return op_counts_read_csv(&import->counts, fd, word);
}

static const char *amount(struct op_pool *pool, uint64_t count, const char *noun)
{
	return op_pool_printf(pool, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static struct op_error *tell_result(const struct import *import)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const struct op_source *source = &import->request->source;
	uint64_t samples = import->samples + import->counts.samples;
	const char *counted = samples || !import->marks ? amount(&pool, samples, "sample") : "";
	const char *marked = import->marks ? amount(&pool, import->marks, "marker") : "";
	const char *store = source->store ? op_shell_quote(&pool, source->store) : "";

	OP_TRY_ALLOC(counted && marked && store);
	op_say("imported %s%s%s; next: %sreport%s%s%s", counted, *counted && *marked ? " and " : "",
	       marked, source->for_oprofile_tool ? "op" : "opsis ", *counted ? "" : " --regions",
	       *store ? " --session-dir " : "", store);
	return NULL;
}

struct op_error *op_import_operands(struct op_import_request *request, poptContext words)
{
	OP_AUTO_CLEAR(import_free) struct import import = { request, .counts.warnings.hear = warn };
	const struct op_source *source = &request->source;
	const char *usual = source->for_oprofile_tool ? OP_OPROFILE_STORE : OP_DEFAULT_STORE;

	if (!poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "import needs a file or a folder");
	op_closed_pipe_defer();
	OP_TRY(op_store_open_draft(source->store ?: usual, &import.store));
	OP_TRY(op_writer_open(import.store, false, &import.writer));
	for (const char *word; (word = poptGetArg(words));)
		OP_TRY(import_one(&import, word));
	op_progress_step("storing the session");
	if (import.counts.inputs)
		OP_TRY(op_counts_store(&import.counts, import.writer));
	OP_TRY(op_store_publish(import.store));
	return tell_result(&import);
}
