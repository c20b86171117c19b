/*
 * turnover SCENE [WORD]...: other code takes the place of this program's, or another process takes
 * its pid. Build it twice, with -DWORK=one and -DWORK=two.
 */
#include <dlfcn.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#ifndef WORK
#define WORK one
#endif

static char **words;

FRAME void WORK(void)
{
	SPIN(100);
}

static void *run_next(void *unused)
{
	execv(words[0], words);
	return unused;
}

static void work(void)
{
	WORK();
}

/* PROGRAM... */
static void exec_from_thread(void)
{
	pthread_t thread;

	WORK();
	pthread_create(&thread, NULL, run_next, NULL);
	pthread_join(thread, NULL);
}

static pid_t fork_as(pid_t pid)
{
	struct clone_args request = { .exit_signal = SIGCHLD,
				      .set_tid = (unsigned long)&pid,
				      .set_tid_size = 1 };

	return (pid_t)syscall(SYS_clone3, &request, sizeof(request));
}

/* PROGRAM...: its pid goes next to a child that runs our code with no exec. */
static void reuse_pid(void)
{
	enum {
		PID = 5000
	};

	if (!fork_as(PID))
		run_next(NULL);
	if (wait(NULL) != PID)
		exit(1);
	if (!fork_as(PID)) {
		WORK();
		_exit(0);
	}
	if (wait(NULL) != PID)
		exit(1);
}

static void run_library(void *library)
{
	((void (*)(void))dlsym(library, "run"))();
}

/* FIRST SECOND: the second is loaded while our parent, the recorder, is stopped with a full ring.
 */
static void load_unseen(void)
{
	void *library = dlopen(words[0], RTLD_NOW);

	kill(getppid(), SIGSTOP);
	run_library(library);
	dlclose(library);
	library = dlopen(words[1], RTLD_NOW);
	kill(getppid(), SIGCONT);
	run_library(library);
	WORK();
}

/* PROGRAM resume: likewise. */
static void exec_unseen(void)
{
	kill(getppid(), SIGSTOP);
	WORK();
	run_next(NULL);
}

static void resume(void)
{
	kill(getppid(), SIGCONT);
	TIMES(3)
		WORK();
}

int main(int count, char **all)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "work", work },
		       { "exec_from_thread", exec_from_thread },
		       { "reuse_pid", reuse_pid },
		       { "load_unseen", load_unseen },
		       { "exec_unseen", exec_unseen },
		       { "resume", resume } };

	words = all + 2;
	for (size_t i = 0; count > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(all[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
