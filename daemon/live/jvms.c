#include "daemon/live/jvms.h"

#include <pthread.h>
#include <sys/eventfd.h>

#include "daemon/live/jvm_attach.h"
#include "libop/base/vec.h"

struct job {
	struct op_jvm jvm;
	const struct op_jvms *all;
	pthread_t thread;
	bool is_joined;
};

struct op_jvms {
	const char *agents;
	bool may_signal_hosts;
	struct op_explainer explainer;
	int stop;
	OP_VEC(struct job *) jobs;
};

struct op_error *op_jvms_open(const char *agents, bool may_signal_hosts,
			      struct op_explainer explainer, struct op_jvms **jvms)
{
	OP_AUTO_CLOSE int stop = eventfd(0, EFD_CLOEXEC);

	if (stop < 0)
		return op_error_errno("cannot prepare for JVMs");
	OP_TRY_ALLOC(*jvms = malloc(sizeof(**jvms)));
	**jvms = (struct op_jvms){ agents, may_signal_hosts, explainer, OP_TAKE_FD(stop) };
	return NULL;
}

static void *run(void *context)
{
	struct job *job = context;
	struct op_error *error = op_jvm_load_agent(&job->jvm, job->all->agents, job->all->stop);

	if (error)
		op_explain(&job->all->explainer, "process %u: cannot attach to the JVM: %s",
			   job->jvm.pid, error->message);
	op_error_free(error);
	return NULL;
}

static void end_jobs(struct op_jvms *jvms, bool all)
{
	size_t kept = 0;

	op_vec_each(each, &jvms->jobs) {
		struct job *job = *each;

		job->is_joined = job->is_joined ||
				 !(all ? pthread_join : pthread_tryjoin_np)(job->thread, NULL);
		if (job->is_joined && (all || op_jvm_has_exited(&job->jvm))) {
			op_jvm_close(&job->jvm);
			free(job);
		} else {
			jvms->jobs.at[kept++] = job;
		}
	}
	jvms->jobs.count = kept;
}

struct op_error *op_jvms_attach(struct op_jvms *jvms, uint32_t pid)
{
	OP_AUTO_FREE struct job *job = calloc(1, sizeof(*job));

	OP_TRY_ALLOC(job);
	end_jobs(jvms, false);
	OP_TRY(op_vec_reserve(&jvms->jobs, jvms->jobs.count + 1));
	op_vec_each(other, &jvms->jobs) {
		if ((*other)->jvm.pid == pid && !(*other)->is_joined)
			return NULL;
	}
	job->all = jvms;
	if (!op_jvm_open(&job->jvm, pid))
		return NULL;
	job->jvm.may_signal_host = jvms->may_signal_hosts;
	if (pthread_create(&job->thread, NULL, run, job))
		op_jvm_close(&job->jvm);
	else
		jvms->jobs.at[jvms->jobs.count++] = OP_TAKE(job);
	return NULL;
}

void op_jvms_close(struct op_jvms *jvms)
{
	if (!jvms)
		return;
	eventfd_write(jvms->stop, 1);
	end_jobs(jvms, true);
	op_vec_free(&jvms->jobs);
	op_close(&jvms->stop);
	free(jvms);
}
