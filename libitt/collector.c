// SPDX-License-Identifier: MIT
/* The library that an ITT client loads. Each client in a process binds its own calls. */
#include <string.h>

#include "libitt/handlers.h"
#include "libitt/modules.h"

#define PREFIX "__itt_"

void __itt_api_init(__itt_global *client, __itt_group_id groups);

static const char *api_version(void)
{
	return "ITT-API-Version 3.0 (opsis)";
}

static const struct op_itt_handler code_handlers[] = {
	OP_ITT_HANDLER(api_version),
	{ "module_load", op_itt_module_load },
	{ "module_unload", op_itt_module_unload },
	{ "module_load_with_sections", op_itt_object_load },
	{ "module_unload_with_sections", op_itt_object_unload },
	{ NULL },
};

static void *find(const struct op_itt_handler *handler, const char *name)
{
	while (handler->name && (strncmp(name, PREFIX, strlen(PREFIX)) != 0 ||
				 strcmp(name + strlen(PREFIX), handler->name) != 0))
		handler++;
	return handler->function;
}

/* The SGX runtime asks for no group, and still expects its call to work. */
void __itt_api_init(__itt_global *client, __itt_group_id groups)
{
	(void)groups;
	for (__itt_api_info *call = client->api_list_ptr; call->name; call++)
		*call->func_ptr = find(code_handlers, call->name)		     ?:
				  find(op_itt_region_handlers, call->name)  ?:
				  find(op_itt_counter_handlers, call->name) ?:
									      call->null_func;
}
