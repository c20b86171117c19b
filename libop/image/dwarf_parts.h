/* libdw opens the files that debug information names by itself, and would wait for ever at a FIFO.
 */
#ifndef OP_IMAGE_DWARF_PARTS_H
#define OP_IMAGE_DWARF_PARTS_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Each tells whether a regular file, or nothing, is wherever libdw looks. `path` is the image's. */

/* For the .dwo file of a skeleton unit. */
bool op_dwarf_may_seek_split_part(Dwarf_Die *unit, const char *path);

/* For the file in .gnu_debugaltlink. */
bool op_dwarf_may_seek_shared_part(Dwarf *dwarf, const char *path);

#endif
