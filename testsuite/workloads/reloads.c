/* Begins region 1 in the program and ends it in a plugin, which it loads 300 times. */
#include <dlfcn.h>
#include <ittnotify.h>
#include <ptmark.h>
#include <unistd.h>

#ifdef PLUGIN
void finish(void)
{
	__itt_mark_pt_region_end(1);
}
#else
int main(void)
{
	__itt_pt_region_create("first");
	if (__itt_pt_region_create("across") > 1)
		return 1;
	for (int load = 0; load < 300; load++) {
		void *plugin = dlopen("./plugin.so", RTLD_NOW);
		void (*finish)(void) = plugin ? (void (*)(void))dlsym(plugin, "finish") : NULL;

		if (!finish)
			return 1;
		for (int i = 0; i < 10; i++) {
			__itt_mark_pt_region_begin(1);
			finish();
		}
		dlclose(plugin);
		usleep(1000);
	}
	return 0;
}
#endif
