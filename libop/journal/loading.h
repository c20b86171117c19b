// SPDX-License-Identifier: MIT
/*
 * Keeps forks out while a client loads its agent: a child that is forked in the middle of dlopen()
 * dies when it next loads a library. Each file that includes this has a guard of its own.
 */
#ifndef OP_JOURNAL_LOADING_H
#define OP_JOURNAL_LOADING_H

#include <pthread.h>

/* The agent's constructor may fork too. A recursive mutex could not be unlocked in the child. */
static pthread_mutex_t op_loading_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned op_loading_depth;

static void op_loading_begin(void)
{
	if (!op_loading_depth++)
		pthread_mutex_lock(&op_loading_lock);
}

static void op_loading_end(void)
{
	if (!--op_loading_depth)
		pthread_mutex_unlock(&op_loading_lock);
}

__attribute__((constructor)) static void op_loading_watch_forks(void)
{
	pthread_atfork(op_loading_begin, op_loading_end, op_loading_end);
}

#endif
