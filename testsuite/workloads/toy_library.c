/* A library with a stub of its own, which announces the method NAME with the id 1, and runs it. */
#include <jitprofiling.h>
#include <string.h>
#include <sys/mman.h>

#ifndef NAME
#define NAME "unnamed"
#endif

__attribute__((constructor)) static void generate_and_run(void)
{
	static const char loop[] = "\xb9\0\0\0\x10\xff\xc9\x75\xfc\xc3";
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	iJIT_NotifyEvent(
		iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED,
		&(iJIT_Method_Load){ 1, NAME, memcpy(code, loop, sizeof(loop)), sizeof(loop) });
	((void (*)(void))code)();
}

/* For loader.c. */
void run(void)
{
}
