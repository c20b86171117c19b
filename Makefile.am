# One non-recursive build, with a fragment for each folder.

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wwrite-strings -Wimplicit-fallthrough \
	-Wno-missing-field-initializers $(WERROR)
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(top_srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu17 -pthread $(WARNINGS)

ARFLAGS = cr

# Each library uses only those after it; libpp and the daemon do not use each other.
OPSIS_LIBS = utils/libutils.a libpp/libpp.a libimport/libimport.a daemon/libdaemon.a \
	pt/libdecode.a libjit/libconvert.a libop/libop.a
noinst_LIBRARIES = $(OPSIS_LIBS)

EXTRA_DIST = build.sh CHANGELOG.md COPYING.MIT \
	debian/changelog debian/control debian/copyright debian/rules debian/source
CLEANFILES =

include libop/Fragment.am
include libjit/Fragment.am
include libitt/Fragment.am
include pt/decode/Fragment.am
include pt/marks/Fragment.am
include daemon/Fragment.am
include libimport/Fragment.am
include libpp/Fragment.am
include utils/Fragment.am
include utils/completion/Fragment.am
include utils/format/html/Fragment.am
include doc/Fragment.am
include testsuite/Fragment.am
include testsuite/fuzz/Fragment.am
