AC_INIT([opsis], [0.1.0])
AC_CONFIG_SRCDIR([utils/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_AWK
AC_PROG_CC
AM_PROG_AR
AC_PROG_LN_S
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_DEFUN([OP_MISSING], [AC_MSG_ERROR([$1 is missing; './build.sh deps' installs or lists all that is needed])])

PKG_CHECK_MODULES([DEPS], [libdw >= 0.186 libelf libdeflate liblzma libzstd libxxhash minizip jansson popt], [],
  [OP_MISSING([a library ($DEPS_PKG_ERRORS)])])
AC_CHECK_HEADER([bfd.h], [], [OP_MISSING([bfd.h (binutils-dev)])])
AC_CHECK_HEADER([libiberty/demangle.h], [], [OP_MISSING([libiberty/demangle.h (libiberty-dev)])])
AC_CHECK_HEADER([htslib/khash.h], [], [OP_MISSING([htslib/khash.h (libhts-dev)])])
AC_CHECK_HEADER([perfmon/pfmlib.h], [], [OP_MISSING([perfmon/pfmlib.h (libpfm4-dev)])])
AC_SEARCH_LIBS([cplus_demangle_v3], [iberty], [], [OP_MISSING([libiberty (libiberty-dev)])])
AC_SEARCH_LIBS([bfd_openr_iovec], [bfd], [], [OP_MISSING([libbfd (binutils-dev)])])
AC_SEARCH_LIBS([disassemble_free_target], [opcodes], [], [OP_MISSING([libopcodes (binutils-dev)])])
AC_CHECK_MEMBER([struct disassemble_info.fprintf_styled_func], [],
  [AC_MSG_ERROR([opsis needs binutils 2.39 or later])], [#include <dis-asm.h>])
AC_SEARCH_LIBS([csv_parse], [csv], [], [OP_MISSING([libcsv (libcsv-dev)])])
AC_SEARCH_LIBS([__b64_ntop], [resolv], [], [OP_MISSING([libresolv (libc6-dev)])])
AC_SEARCH_LIBS([erfc], [m])
AC_SEARCH_LIBS([protobuf_c_message_pack], [protobuf-c], [], [OP_MISSING([protobuf-c (libprotobuf-c-dev)])])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [OP_MISSING([protoc-c (protobuf-c-compiler)])])
AC_CHECK_FUNC([closefrom], [], [AC_MSG_ERROR([opsis needs glibc 2.34 or later])])
AC_CHECK_DECL([PERF_FORMAT_LOST], [],
  [AC_DEFINE([PERF_FORMAT_LOST], [(1U << 4)], [Missing from the headers of Linux before 6.0.])],
  [#include <linux/perf_event.h>])

PKG_CHECK_MODULES([XXHASH], [libxxhash])

AC_CHECK_HEADER([Zydis/Zydis.h], [AC_SEARCH_LIBS([ZydisDecoderDecodeFull], [Zydis], [have_zydis=yes])])
AS_IF([test "$have_zydis" = yes], [AC_DEFINE([HAVE_ZYDIS], [1], [Zydis 4 decodes x86 code.])],
  [AC_MSG_WARN([Zydis 4 (libzydis-dev) is missing: generated code will need frame pointers])])

AC_CHECK_HEADER([intel-pt.h], [AC_SEARCH_LIBS([pt_pkt_next], [ipt], [have_libipt=yes])])
AM_CONDITIONAL([HAVE_LIBIPT], [test "$have_libipt" = yes])
AM_COND_IF([HAVE_LIBIPT], [AC_DEFINE([HAVE_LIBIPT], [1], [libipt decodes Processor Trace.])],
  [AC_MSG_WARN([libipt (libipt-dev) is missing: Intel Processor Trace cannot be imported])])

AC_CHECK_HEADERS([elfutils/debuginfod.h], [],
  [AC_MSG_WARN([libdebuginfod (libdebuginfod-dev) is missing: DEBUGINFOD_URLS will not be used])])

PKG_CHECK_MODULES([NCURSESW], [ncursesw],
  [AC_DEFINE([HAVE_NCURSESW], [1], [ncursesw draws 'opsis top'.])
   DEPS_LIBS="$DEPS_LIBS $NCURSESW_LIBS"],
  [AC_MSG_WARN([ncursesw (libncurses-dev) is missing: there will be no 'opsis top'])])

AC_ARG_WITH([jdk], [AS_HELP_STRING([--with-jdk=DIR], [the JDK whose headers the JVMTI agent uses])],
  [], [with_jdk=yes])
AS_IF([test "$with_jdk" = yes], [
  javac=$(readlink -f "$(command -v javac)" 2>/dev/null)
  for with_jdk in "$JAVA_HOME" /usr/lib/jvm/default-java "${javac%/bin/javac}" no; do
    test -f "$with_jdk/include/jvmticmlr.h" && break
  done])
AM_CONDITIONAL([HAVE_JDK], [test -f "$with_jdk/include/jvmticmlr.h"])
AM_COND_IF([HAVE_JDK],
  [AC_SUBST([JDK_CFLAGS], ["-isystem $with_jdk/include -isystem $with_jdk/include/linux"])],
  [AC_MSG_WARN([a JDK (default-jdk-headless) is missing: Java methods will have no names])])

AC_MSG_CHECKING([whether $CC also builds for 32 bits])
saved_cflags=$CFLAGS CFLAGS=-m32 saved_libs=$LIBS LIBS=
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <errno.h>]])], [multilib=yes], [multilib=no])
CFLAGS=$saved_cflags LIBS=$saved_libs
AC_MSG_RESULT([$multilib])
AM_CONDITIONAL([HAVE_MULTILIB], [test "$multilib" = yes])

# Only the tests and the manual pages need these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile libjit/client/opsis-jit.pc libitt/opsis-itt.pc pt/marks/opsis-pt.pc])
AC_OUTPUT
