// SPDX-License-Identifier: MIT
/* The agent that an iJIT stub loads. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libjit/client/jitprofiling.h"
#include "libop/journal/listing.h"
#include "libop/journal/trace.h"
#include "libop/journal/writer.h"

unsigned Initialize(void);
unsigned NotifyEvent(unsigned event, void *data);

/* What the three kinds of load and an inlined call have in common. */
struct method {
	unsigned id, parent;
	const char *name;
	const void *address;
	unsigned size, line_count;
	const LineNumberInfo *lines;
	const char *file, *engine;
};

#define METHOD(data, parent_id, module)                                                            \
	((struct method){ (data)->method_id, (parent_id), (data)->method_name,                     \
			  (data)->method_load_address, (data)->method_size,                        \
			  (data)->line_number_size, (data)->line_number_table,                     \
			  (data)->source_file_name, (module) })

enum {
	KNOWN_CALLERS = 61,
	STARTS = 4093
};

/* Both are read and written as whole words, so they need no lock. */
static _Atomic uint64_t
	known_callers[KNOWN_CALLERS];	/* a call site's low half, then its id space */
static _Atomic uint32_t starts[STARTS]; /* how often a stub began in a library there */

static _Atomic bool wants_calls;

static uint32_t library_of(void *caller)
{
	Dl_info library = { 0 };

	dladdr(caller, &library);
	return (uint32_t)((uintptr_t)library.dli_fbase >> 12);
}

/*
 * Each library's stub counts ids by itself, and anew if the library is loaded again. So an id is
 * told apart by the library that sent it.
 */
static uint64_t id_space_of(void *caller)
{
	uint32_t site = (uint32_t)(uintptr_t)caller;
	uint64_t entry = known_callers[site % KNOWN_CALLERS];

	if (entry >> 32 != site) {
		uint32_t library = library_of(caller);

		entry = (uint64_t)site << 32 | (library ^ starts[library % STARTS] << 24);
		known_callers[site % KNOWN_CALLERS] = entry;
	}
	return entry << 32;
}

static bool refuse(const char *reason)
{
	op_journal_refuse(reason);
	return false;
}

static bool refuse_method(const struct method *method, const char *fault)
{
	char reason[200];

	snprintf(reason, sizeof(reason), "an iJIT method has %s (id %u, name '%.100s')", fault,
		 method->id, method->name ?: "");
	return refuse(reason);
}

static void list_lines(const struct method *method, struct op_listing *listing)
{
	const char *file = method->file ?: "";
	struct op_code_row row = { 0 };

	row.file = op_listing_string(listing, file, strlen(file));
	for (unsigned i = 0; i < method->line_count && row.offset < method->size; i++) {
		if (method->lines[i].Offset <= row.offset)
			continue;
		row.line = method->lines[i].LineNumber;
		op_listing_row(listing, row);
		row.offset = method->lines[i].Offset;
	}
	row.line = 0;
	if (row.offset < method->size)
		op_listing_row(listing, row);
}

static bool announce(enum op_code_kind kind, struct method method, uint64_t id_space)
{
	struct op_code_event event = { .kind = (uint16_t)kind,
				       .size = method.size,
				       .address = (uintptr_t)method.address,
				       .id = id_space | method.id,
				       .other = id_space | method.parent,
				       .text = method.name,
				       .code = kind == OP_CODE_LOAD ? method.address : NULL };
	struct op_listing listing = { 0 };

	if (!method.id || (kind == OP_CODE_INLINE && !method.parent))
		return refuse_method(&method, "the id 0");
	if (!method.name)
		return refuse_method(&method, "no name");
	if (!method.address || !method.size)
		return refuse_method(&method, "the address or size 0");
	bool has_lines = method.lines && method.line_count;
	bool has_engine = method.engine && *method.engine;
	if (!has_lines && !has_engine)
		return op_journal_write(&event);

	op_listing_string(&listing, method.name, strlen(method.name));
	if (has_lines)
		list_lines(&method, &listing);
	if (has_engine)
		op_listing_string(&listing, method.engine, strlen(method.engine));
	if (has_engine && !listing.failed)
		event.flags |= OP_CODE_IN_ENGINE;
	op_listing_attach(&listing, &event);
	bool written = op_journal_write(&event);
	op_listing_free(&listing);
	return written;
}

static bool update(const void *address, unsigned size, uint64_t id)
{
	if (!address || !size)
		return refuse("an iJIT update has the address or size 0");
	return op_journal_write(&(struct op_code_event){ .kind = OP_CODE_UPDATE,
							 .size = size,
							 .address = (uintptr_t)address,
							 .id = id,
							 .code = address });
}

/* The data may be a bare id, so more is read only if that is 0. */
static bool unload(const void *data, uint64_t id_space)
{
	const iJIT_Method_Load *load = data;
	struct op_code_event event = { .kind = OP_CODE_UNLOAD };
	unsigned id = *(const unsigned *)data;

	if (id) {
		event.id = id_space | id;
	} else {
		event.address = (uintptr_t)load->method_load_address;
		event.size = load->method_size;
	}
	return id || event.address ? op_journal_write(&event)
				   : refuse("an iJIT unload has neither an id nor an address");
}

static bool write_call(enum op_step step, const iJIT_Method_NIDS *call, uint64_t id_space)
{
	char number[32];

	if (!wants_calls || !op_trace_is_on(OP_CAPTURE_CALLS))
		return false;
	if (!call->method_name)
		snprintf(number, sizeof(number), "method %u", call->method_id);
	op_trace_write(step, OP_REGION_CALL, op_trace_name(call->method_name ?: number),
		       id_space | call->method_id);
	return true;
}

unsigned NotifyEvent(unsigned event, void *data)
{
	const iJIT_Method_Load *load = data;
	const iJIT_Method_Load_V2 *load_2 = data;
	const iJIT_Method_Inline_Load *inlined = data;
	const iJIT_Method_Update *change = data;

	/* Each record is in the journal once its call returns, so there is nothing to flush. */
	if (event == iJVM_EVENT_TYPE_SHUTDOWN)
		return true;
	if (!data)
		return refuse("an iJIT event has no data");

	uint64_t id_space = id_space_of(__builtin_return_address(0));
	switch (event) {
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED:
		return announce(OP_CODE_LOAD, METHOD(load, 0, NULL), id_space);
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2:
	case iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3: /* it only adds a field */
		return announce(OP_CODE_LOAD, METHOD(load_2, 0, load_2->module_name), id_space);
	case iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED:
		return announce(OP_CODE_INLINE, METHOD(inlined, inlined->parent_method_id, NULL),
				id_space);
	case iJVM_EVENT_TYPE_METHOD_UPDATE:
		return update(load->method_load_address, load->method_size,
			      id_space | load->method_id);
	case iJVM_EVENT_TYPE_METHOD_UPDATE_V2:
		return update(change->load_address, change->size, 0);
	case iJVM_EVENT_TYPE_METHOD_UNLOAD_START:
		return unload(data, id_space);
	case iJVM_EVENT_TYPE_ENTER_NIDS:
		return write_call(OP_STEP_BEGIN, data, id_space);
	case iJVM_EVENT_TYPE_LEAVE_NIDS:
		return write_call(OP_STEP_END, data, id_space);
	default:
		return refuse("an iJIT event is of an unknown type");
	}
}

unsigned Initialize(void)
{
	starts[library_of(__builtin_return_address(0)) % STARTS]++;
	for (size_t i = 0; i < KNOWN_CALLERS; i++)
		known_callers[i] = 0;
	wants_calls = op_capture_asked() & OP_CAPTURE_CALLS;
	return wants_calls ? iJIT_CALLGRAPH_ON : iJIT_SAMPLING_ON;
}

/*
 * A stub that is linked in statically finds its agent only by this variable. Setting it is safe
 * only before the program has threads, and so only when we were preloaded.
 */
__attribute__((constructor)) static void offer_when_preloaded(void)
{
	const char *preloaded = secure_getenv("LD_PRELOAD");
	Dl_info self;

	if (!preloaded || !dladdr((void *)offer_when_preloaded, &self) ||
	    !strstr(preloaded, basename(self.dli_fname)))
		return;
	char *path = realpath(self.dli_fname, NULL);
	if (path)
		setenv(sizeof(void *) == 8 ? "INTEL_JIT_PROFILER64" : "INTEL_JIT_PROFILER32", path,
		       false);
	free(path);
}
