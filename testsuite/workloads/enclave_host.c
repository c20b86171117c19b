/*
 * enclave_host WAY FILE [WAY FILE]...: places each image at one address, announces it through ITT
 * in that way, and runs it. It builds against our client, or with -DINTEL against Intel's.
 */
#include <ittnotify.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>

#include "placing.h"

#ifdef INTEL
int __itt_init_ittlib(const char *library, int groups);
#define __itt_group_none 0
#endif

static char *base;

static bool has_collector(void)
{
#ifdef INTEL
	return __itt_init_ittlib(NULL, __itt_group_none) || __itt_module_load_ptr;
#else
	__itt_init_ittlib(NULL, __itt_group_none);
	return __itt_get_ittapi_global()->api_initialized && __itt_get_ittapi_global()->lib;
#endif
}

/* The ELF header is wiped, so that only an announcement can name the code. */
static size_t place(struct file file)
{
	size_t size = place_segments(file.bytes, new_memory(base, ROOM, ANY_ACCESS));

	memset(base, 0, sizeof(ElfW(Ehdr)));
	return size;
}

static void run_object(struct file file, const char *path)
{
	const ElfW(Shdr) *sections = (const void *)(file.bytes + header_of(file.bytes)->e_shoff);
	const ElfW(Shdr) *text = sections;

	while (!(text->sh_flags & SHF_EXECINSTR))
		text++;
	__itt_section_info section = { ".text", itt_section_type_text, 0,
				       base,	text->sh_size,	       text->sh_offset };
	__itt_module_object object = {
		1, { 1, 2, 3 }, __itt_module_type_elf, path, file.bytes, file.size, &section, 1
	};
	const ElfW(Shdr) *table = sections;

	while (table->sh_type != SHT_SYMTAB)
		table++;
	const ElfW(Sym) *symbol = (const void *)(file.bytes + table->sh_offset);
	while (strcmp(file.bytes + sections[table->sh_link].sh_offset + symbol->st_name, "enter") !=
	       0)
		symbol++;
	memcpy(base, file.bytes + text->sh_offset, text->sh_size);
	__itt_module_load_with_sections(&object);
	call_into(base + symbol->st_value);
	__itt_module_unload_with_sections(&object);
}

#ifdef __x86_64__
static void end_quietly(int signal)
{
	(void)signal;
	_exit(0);
}

/* Spins, until the process ends, with the registers that an interrupt in an enclave leaves. */
FRAME static void stay_on_trampoline(void)
{
	fflush(stdout);
	signal(SIGPROF, end_quietly);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 600000 }, NULL);
	__asm__ volatile("lea 1f(%%rip), %%rcx; 1: jmp 1b" : : "a"(3), "b"(base + PAGE) : "rcx");
}
#else
#define stay_on_trampoline abort
#endif

static void run_image(const char *way, struct file file, const char *path)
{
	const ElfW(Phdr) *code = code_of(file.bytes);
	char *last = base + place(file) - 1;

	if (!strcmp(way, "like_sdk") || !strcmp(way, "unloaded") || !strcmp(way, "like_hardware"))
		__itt_module_load(base, last, path);
	if (!strcmp(way, "like_gramine"))
		__itt_module_load(base + code->p_vaddr / PAGE * PAGE,
				  base + whole_pages(code->p_vaddr + code->p_filesz) - 1, path);
	if (!strcmp(way, "wrapping"))
		__itt_module_load(last, base, path);
	if (!strncmp(way, "as=", 3))
		__itt_module_load(base, last, way + 3);
	if (!strcmp(way, "unloaded"))
		__itt_module_unload(base);
	if (!strcmp(way, "deleted")) {
		__itt_module_load(base, last, path);
		unlink(path);
	}
	if (!strcmp(way, "patched")) {
		char *padding = memmem(base + code->p_vaddr, code->p_filesz, "PAD", 3);

		MUST(padding);
		*padding = 0;
		__itt_module_load(base, last, path);
		mprotect(base, ROOM, PROT_READ | PROT_EXEC);
	}
	if (!strcmp(way, "like_hardware"))
		stay_on_trampoline();
	MUST(!chdir("/"));
	call_into(base + header_of(file.bytes)->e_entry);
}

int main(int count, char **words)
{
	int folder = open(".", O_PATH);

	base = new_memory(NULL, ROOM, ANY_ACCESS);
	puts(has_collector() ? "collector" : "no collector");
	for (int i = 1; i + 1 < count; i += 2) {
		MUST(!fchdir(folder));
		if (!strcmp(words[i], "with_sections"))
			run_object(read_file(words[i + 1]), words[i + 1]);
		else
			run_image(words[i], read_file(words[i + 1]), words[i + 1]);
	}
	return 0;
}
