// SPDX-License-Identifier: MIT
#include "libjit/agent/opagent.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "libop/journal/listing.h"
#include "libop/journal/writer.h"

static int fail(int cause)
{
	errno = cause;
	return -1;
}

static int write_event(op_agent_t agent, const struct op_code_event *event)
{
	if (!agent)
		return fail(EINVAL);
	/* Agents give up, or stop their JVM, on an error. The journal counts what it drops. */
	op_journal_write(event);
	return 0;
}

/* There is one journal however many handles, so a handle only has to be no NULL. */
op_agent_t op_open_agent(void)
{
	static char handle;

	return &handle;
}

int op_close_agent(op_agent_t agent)
{
	return agent ? 0 : fail(EINVAL);
}

int op_write_native_code(op_agent_t agent, char const *name, uint64_t vma, void const *code,
			 unsigned int size)
{
	return write_event(agent, &(struct op_code_event){ .kind = OP_CODE_LOAD,
							   .size = size,
							   .address = vma,
							   .text = name,
							   .code = code });
}

int op_write_debug_line_info(op_agent_t agent, void const *code, size_t count,
			     struct debug_line_info const *lines)
{
	struct op_code_event event = { .kind = OP_CODE_LINES, .address = ULONG_MAX };
	struct op_listing listing = { 0 };

	/* The lines have the addresses that the method runs at, which `code` need not. */
	(void)code;
	if (!agent || (count && !lines))
		return fail(EINVAL);
	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++)
		event.address = MIN(event.address, lines[i].vma ?: ULONG_MAX);
	op_listing_string(&listing, "", 0);
	for (size_t i = 0; i < count; i++) {
		const char *file = lines[i].filename ?: "";
		uint64_t offset = lines[i].vma - event.address;

		if (offset <= UINT32_MAX)
			op_listing_row(&listing,
				       (struct op_code_row){
					       (uint32_t)offset, 0, lines[i].lineno,
					       op_listing_string(&listing, file, strlen(file)) });
	}
	op_listing_sort(&listing);
	op_listing_attach(&listing, &event);
	int result = write_event(agent, &event);
	op_listing_free(&listing);
	return result;
}

int op_unload_native_code(op_agent_t agent, uint64_t vma)
{
	return write_event(agent,
			   &(struct op_code_event){ .kind = OP_CODE_UNLOAD, .address = vma });
}

int op_major_version(void)
{
	return 1;
}

int op_minor_version(void)
{
	return 0;
}
