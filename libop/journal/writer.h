// SPDX-License-Identifier: MIT
/*
 * The agents' side of a journal. It needs libc alone, prints nothing, and keeps no descriptor open.
 * Any thread may call it, but no signal handler. A forked child starts a journal of its own.
 */
#ifndef OP_JOURNAL_WRITER_H
#define OP_JOURNAL_WRITER_H

#include <stdbool.h>
#include <stddef.h>

#include "libop/journal/event.h"

/*
 * Stamp the event and add it, with a copy of its code if that can be read. A `text_size` of 0 means
 * that the text is one string, or NULL. False if there was no room. Leaves errno alone.
 */
bool op_journal_write(const struct op_code_event *event);

/* Note, for `opsis record --verbose`, that a call was turned down. */
void op_journal_refuse(const char *reason);

/* Whether reading these bytes would not fault. It takes a system call for each page. */
bool op_memory_is_readable(const void *bytes, size_t size);

#endif
