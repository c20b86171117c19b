/*
 * Notes of the files that our settings make a runtime write. A recorder removes those files itself;
 * the notes let the next one do so if it was killed. They lie in the user's folder of journals.
 * Nothing here fails: without a note, the file is only left behind.
 */
#ifndef OP_CONVERT_NOTES_H
#define OP_CONVERT_NOTES_H

#include <stdint.h>
#include <sys/types.h>

enum {
	OP_NOTE_USERS = 3 /* real, effective and saved */
};

enum op_note_kind {
	OP_NOTE_MAP,
	OP_NOTE_LOG,
	OP_NOTE_REQUEST, /* the file that asks a JVM to listen */
	OP_NOTE_KINDS,
};

/*
 * Process `pid` writes, or is about to write, the files in `folder` that match `pattern`. Only
 * those that belong to one of its `users` will be removed.
 */
void op_notes_add(uint32_t pid, const uid_t users[OP_NOTE_USERS], enum op_note_kind kind,
		  int folder, const char *pattern);

/* Those files of `pid` have been seen to. */
void op_notes_drop(uint32_t pid);

/*
 * Drop our own notes. Remove the files in those of dead recorders, if their writers have ended too.
 * `journals` is the folder of journals.
 */
void op_notes_sweep(int journals);

#endif
