/* Embeds a JVM, and takes SIGQUIT as an order to end. */
#include <jni.h>
#include <signal.h>
#include <unistd.h>

int main(void)
{
	JavaVM *vm;
	void *jni;

	if (JNI_CreateJavaVM(&vm, &jni, &(JavaVMInitArgs){ JNI_VERSION_1_8 }))
		return 1;
	signal(SIGQUIT, _exit);
	dprintf(STDOUT_FILENO, "ready\n");
	sleep(60);
}
