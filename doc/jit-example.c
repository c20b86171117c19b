/*
 * A runtime in miniature, for x86-64: it generates one function, announces it, and runs it.
 *
 *     cc jit-example.c $(pkg-config --cflags --libs opsis-jit) -o jit-example
 *     opsis record ./jit-example
 *     opsis report --debug-info
 */
#include <jitprofiling.h>
#include <string.h>
#include <sys/mman.h>

static const unsigned char countdown[] = {
	0xb9, 0x00, 0x00, 0x00, 0x40, /* line 1: mov $0x40000000, %ecx */
	0xff, 0xc9, 0x75, 0xfc,	      /* line 2: 1: dec %ecx; jnz 1b */
	0xc3,			      /* line 3: ret */
};

int main(void)
{
	void *code = mmap(NULL, sizeof(countdown), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, countdown, sizeof(countdown));

	/* Each offset is where its line ends. */
	LineNumberInfo lines[] = { { 5, 1 }, { 9, 2 }, { 10, 3 } };
	iJIT_Method_Load method = {
		.method_id = iJIT_GetNewMethodID(),
		.method_name = "countdown",
		.method_load_address = code,
		.method_size = sizeof(countdown),
		.line_number_size = 3,
		.line_number_table = lines,
		.source_file_name = "countdown.toy",
	};

	/* Announce the code once it is in place, and before it runs. */
	if (iJIT_IsProfilingActive())
		iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
	((void (*)(void))code)();
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &method);
	return 0;
}
