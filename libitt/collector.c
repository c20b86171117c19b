// SPDX-License-Identifier: MIT
/* The library that an ITT client loads. Each client in a process binds its own calls. */
#include <string.h>

#include "libitt/modules.h"

void __itt_api_init(__itt_global *client, __itt_group_id groups);

static const char *version(void)
{
	return "ITT-API-Version 3.0 (opsis)";
}

static const struct {
	const char *name;
	void *handler;
} handlers[] = {
	{ "__itt_api_version", version },
	{ "__itt_module_load", op_itt_module_load },
	{ "__itt_module_unload", op_itt_module_unload },
	{ "__itt_module_load_with_sections", op_itt_object_load },
	{ "__itt_module_unload_with_sections", op_itt_object_unload },
};

/* The SGX runtime asks for no group, and still expects its call to work. */
void __itt_api_init(__itt_global *client, __itt_group_id groups)
{
	(void)groups;
	for (__itt_api_info *call = client->api_list_ptr; call->name; call++) {
		void *bound = call->null_func;

		for (size_t i = 0; i < sizeof(handlers) / sizeof(*handlers); i++)
			if (!strcmp(call->name, handlers[i].name))
				bound = handlers[i].handler;
		*call->func_ptr = bound;
	}
}
