// SPDX-License-Identifier: MIT
/* The collector's side of the calls that announce images. */
#ifndef OP_ITT_MODULES_H
#define OP_ITT_MODULES_H

#include "libitt/ittnotify.h"

void op_itt_module_load(void *start, void *last, const char *path);
void op_itt_module_unload(void *start);
void op_itt_object_load(const __itt_module_object *module);
void op_itt_object_unload(const __itt_module_object *module);

#endif
