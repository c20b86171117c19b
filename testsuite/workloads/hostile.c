/* Time in functions that e2e/hostile.bash renames, with a thread, regions and a file as bad. */
#include <ittnotify.h>
#include <sys/prctl.h>

#include "spin.h"

#line 1 "<b>\"file\";\n=\033[31m\377.c"
#define BUSY(name)                                                                                 \
	FRAME void name(void)                                                                      \
	{                                                                                          \
		SPIN(15);                                                                          \
	}

BUSY(markup)
BUSY(quotes)
BUSY(lines)
BUSY(escapes)
BUSY(formula)
BUSY(not_utf8)
BUSY(numbered)

int main(void)
{
	__itt_domain *domain = __itt_domain_create("hostile");
	__itt_string_handle *name = __itt_string_handle_create("</script>\"task\"\n\377");

	prctl(PR_SET_NAME, "<i>\";\n\377 2");
	__itt_task_begin(domain, __itt_null, __itt_null, name);
	markup();
	quotes();
	lines();
	escapes();
	formula();
	not_utf8();
	numbered();
	__itt_task_end(domain);
	return 0;
}
