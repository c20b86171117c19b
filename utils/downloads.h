/* The use of debuginfod by the commands that read a session, and its progress on stderr. */
#ifndef OP_UTILS_DOWNLOADS_H
#define OP_UTILS_DOWNLOADS_H

#include "libop/image/debuginfod.h"

/* Let `servers` be asked, if the user has set DEBUGINFOD_URLS. */
void op_downloads_allow(struct op_debuginfod *servers);

#endif
