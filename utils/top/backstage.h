/*
 * A recording that runs behind the screen, in a temporary folder. A keeper process stops it and
 * removes the folder once this process lets go, even if that is by being killed.
 */
#ifndef OP_TOP_BACKSTAGE_H
#define OP_TOP_BACKSTAGE_H

#include <sys/types.h>

#include "daemon/live/recorder.h"
#include "utils/top/transcript.h"

/* Set the two descriptors to -1, and zero the rest. */
struct op_backstage {
	int socket; /* readable when op_backstage_listen() has something to take */
	int output; /* what the command writes to the terminal comes here instead */
	pid_t keeper;
	char *folder;
};

/*
 * Start recording, and return once the session in `folder` can be read. The store and the observer
 * of `request` are not used. Stop it even after a failure. Errors: the recorder's.
 */
OP_MUST_CHECK struct op_error *op_backstage_start(struct op_backstage *backstage,
						  const struct op_recorder_request *request);

/* Wait for the recorder's next word. Errors: the one that stopped it. */
OP_MUST_CHECK struct op_error *op_backstage_listen(struct op_backstage *backstage);

/* End the recording and the command, with its process group, and remove the folder. */
void op_backstage_stop(struct op_backstage *backstage, struct op_transcript *transcript);

#endif
