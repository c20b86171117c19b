// SPDX-License-Identifier: MIT
/*
 * Where journals are kept: in $OPSIS_JOURNAL_DIR, or else in /tmp/opsis-UID, or if that is not the
 * user's own, in /tmp/opsis-UID-XXXXXX.
 */
#ifndef OP_JOURNAL_FOLDER_H
#define OP_JOURNAL_FOLDER_H

#include <stdbool.h>

#define OP_JOURNAL_FOLDER_PREFIX "opsis-"
/* For fnmatch() with FNM_EXTMATCH. */
#define OP_JOURNAL_FOLDER_PATTERN OP_JOURNAL_FOLDER_PREFIX "+([0-9])?(-+([[:alnum:]]))"

/* The path must fit in a memfd's name, beside the journal's own. */
struct op_journal_folder {
	char path[190];
};

/* Open it, and with `create` make it if need be. -1 if there is none that is ours. */
int op_journal_folder_open(struct op_journal_folder *folder, bool create);

/* Remove the journal `name` unless some process still has it mapped. True if it is gone, or is no
 * journal. */
bool op_journal_remove_unused(int folder, const char *name);

/* Do that for each journal in `folder` that a recorder has had time to open. */
void op_journal_sweep(int folder);

#endif
