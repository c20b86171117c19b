/* private_loader WAY OPERAND...: places each image in that way and runs it, telling nobody. */
#include <dlfcn.h>

#include "placing.h"

/* FILE:OFFSET */
static void from_offset(char *operand)
{
	int fd = open(strsep(&operand, ":"), O_RDONLY);
	size_t offset = strtoul(operand, NULL, 0);
	char *pages = mmap(NULL, ROOM, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			   (off_t)(offset / PAGE * PAGE));

	MUST(pages != MAP_FAILED);
	close(fd);
	run_flat(pages + offset % PAGE);
	munmap(pages, ROOM);
}

static char *entry_of(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	MUST(library);
	return dlsym(library, "enter");
}

static int copy_to_memfd(const char *path, char link[32])
{
	struct file file = read_file(path);
	int fd = memfd_create("plugin", 0);

	MUST(write(fd, file.bytes, file.size) == (ssize_t)file.size);
	snprintf(link, 32, "/proc/self/fd/%d", fd);
	return fd;
}

static void from_memfd(char *path)
{
	char link[32];

	copy_to_memfd(path, link);
	call_into(entry_of(link));
}

static void from_closed_memfd(char *path)
{
	char link[32];
	int fd = copy_to_memfd(path, link);
	char *entry = entry_of(link);

	/* Its number stays taken, or dlopen() would take the next library for this one. */
	dup2(STDERR_FILENO, fd);
	call_into(entry);
}

static void deleted_first(char *path)
{
	int fd = open(path, O_RDONLY);
	char link[32];

	unlink(path);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	char *entry = entry_of(link);
	close(fd);
	call_into(entry);
}

static void deleted_later(char *path)
{
	char *entry = entry_of(path);

	SPIN(300);
	unlink(path);
	call_into(entry);
}

/* Every image goes to one place, with no system call between them. */
static char *arena(void)
{
	static char *memory;

	return memory = memory ?: new_memory(NULL, ROOM, ANY_ACCESS);
}

static void as_copy(char *path)
{
	struct file file = read_file(path);

	run_flat(memcpy(arena() + 0x40, file.bytes, file.size));
}

static void by_segments(char *path)
{
	struct file file = read_file(path);
	char *base = new_memory(NULL, ROOM, PROT_READ | PROT_WRITE);
	const ElfW(Phdr) *code = code_of(file.bytes);

	place_segments(file.bytes, base);
	mprotect(base + code->p_vaddr / PAGE * PAGE, code->p_vaddr % PAGE + code->p_memsz,
		 PROT_READ | PROT_EXEC);
	call_into(base + header_of(base)->e_entry);
}

/* The arena is never writable and executable at once. */
static char *protected_copy(const char *path)
{
	struct file file = read_file(path);

	mprotect(arena(), ROOM, PROT_READ | PROT_WRITE);
	memcpy(arena(), file.bytes, file.size);
	mprotect(arena(), ROOM, PROT_READ | PROT_EXEC);
	return arena();
}

/* FIRST:SECOND. The second takes the place of the first, and never runs. */
static void with_idle_successor(char *paths)
{
	run_flat(protected_copy(strsep(&paths, ":")));
	protected_copy(paths);
	usleep(10000);
}

/* Its one segment is writable, and gets a secret while it runs. */
static void with_writable_code(char *path)
{
	struct file file = read_file(path);
	const ElfW(Phdr) *code = code_of(file.bytes);
	size_t size = place_segments(file.bytes, arena());
	char *secret = memmem(arena(), size, "PAYLOAD-SECRET", strlen("PAYLOAD-SECRET"));

	MUST(secret);
	memcpy(arena() + code->p_vaddr - code->p_offset, file.bytes, code->p_offset);
	secret[strlen("PAYLOAD-SECRET")] = '!';
	call_into(arena() + header_of(file.bytes)->e_entry);
}

/* Prints how many pages of a large shared arena exist after code with no header has run in it. */
static void high_in_shared_memory(char *path)
{
	static unsigned char exists[ROOM / PAGE];
	struct file file = read_file(path);
	char *low = mmap(NULL, ROOM, ANY_ACCESS, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	char *high = low + ROOM - 16 * PAGE;
	size_t pages = 0;

	place_segments(file.bytes, high);
	*high = 0;
	call_into(high + header_of(high)->e_entry);
	MUST(!mincore(low, ROOM, exists));
	TIMES((long)sizeof(exists))
		pages += exists[count] & 1;
	printf("%zu\n", pages);
}

/* As libhugetlbfs does: the copy is in a file, and may have the ELF header. */
static void onto_huge_file(char *path)
{
	char *entry = entry_of(path);
	int fd = memfd_create("huge", 0);
	Dl_info library;

	MUST(dladdr(entry, &library));
	const ElfW(Phdr) *code = code_of(library.dli_fbase);
	size_t size = whole_pages(code->p_vaddr + code->p_memsz);
	MUST(write(fd, library.dli_fbase, size) == (ssize_t)size);
	MUST(mmap(library.dli_fbase, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0) !=
	     MAP_FAILED);
	call_into(entry);
}

/* As the libraries do that move text to huge pages: copy it, and put the copy in its place. */
static void onto_huge_pages(char *path)
{
	char *entry = entry_of(path);
	Dl_info library;

	MUST(dladdr(entry, &library));
	const ElfW(Phdr) *code = code_of(library.dli_fbase);
	char *text = (char *)library.dli_fbase + code->p_vaddr / PAGE * PAGE;
	size_t size = whole_pages(code->p_vaddr % PAGE + code->p_memsz);
	char *copy = memcpy(new_memory(NULL, size, ANY_ACCESS), text, size);

	madvise(new_memory(text, size, PROT_READ | PROT_WRITE), size, MADV_HUGEPAGE);
	memcpy(text, copy, size);
	mprotect(text, size, PROT_READ | PROT_EXEC);
	puts("moved");
	fflush(stdout);
	if (getenv("PAYLOAD_WAITS"))
		sleep(1);
	call_into(entry);
}

/* Only the code of the image, under an ELF magic that starts nothing. */
static void under_stray_magic(char *path)
{
	struct file file = read_file(path);

	place_segments(file.bytes, arena());
	memset(arena() + SELFMAG, 0x55, sizeof(ElfW(Ehdr)));
	call_into(arena() + header_of(file.bytes)->e_entry);
}

#define WAY(name)                                                                                  \
	{                                                                                          \
#name, name                                                                        \
	}

static const struct {
	const char *name;
	void (*run)(char *operand);
} ways[] = { WAY(from_offset),		 WAY(from_memfd),
	     WAY(from_closed_memfd),	 WAY(deleted_first),
	     WAY(deleted_later),	 WAY(as_copy),
	     WAY(by_segments),		 WAY(onto_huge_pages),
	     WAY(under_stray_magic),	 WAY(with_writable_code),
	     WAY(high_in_shared_memory), WAY(onto_huge_file),
	     WAY(with_idle_successor) };

int main(int count, char **words)
{
	for (size_t way = 0; way < sizeof(ways) / sizeof(*ways); way++)
		for (int i = 2; i < count && !strcmp(words[1], ways[way].name); i++)
			ways[way].run(words[i]);
	return 0;
}
