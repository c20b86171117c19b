/* Loads, runs and unloads each library that it is given, and prints where its code was. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
	for (int i = 1; i < count; i++) {
		void *library = dlopen(words[i], RTLD_NOW);
		void (*run)(void) = library ? (void (*)(void))dlsym(library, "run") : NULL;

		if (!run)
			return 1;
		printf("%p\n", (void *)run);
		run();
		dlclose(library);
	}
	return 0;
}
