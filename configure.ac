AC_INIT([opsis], [0.1.0])
AC_CONFIG_SRCDIR([utils/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_AWK
AC_PROG_CC
AM_PROG_AR
AC_PROG_LN_S
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

# Loading two dozen shared libraries would take longer than most small commands do.
AC_ARG_WITH([static],
  [AS_HELP_STRING([--with-static=no|binutils|all],
    [what opsis links statically; by default, each library that has an archive, except libc])],
  [AS_CASE([$with_static], [no | binutils], [],
    [all], [static_flag=-static
      AC_DEFINE([OP_STATIC], [1], [opsis can load no library.])],
    [AC_MSG_ERROR([--with-static takes no, binutils or all])])],
  [with_static=auto])

# What opsis cannot do without.

AC_DEFUN([OP_MISSING], [AC_MSG_ERROR([$1 is missing; './build.sh deps' installs or lists all that is needed])])

modules="libdw >= 0.186 libelf libdeflate liblzma libzstd libxxhash minizip jansson popt"
PKG_CHECK_MODULES([DEPS], [$modules], [], [OP_MISSING([a library ($DEPS_PKG_ERRORS)])])
PKG_CHECK_MODULES([XXHASH], [libxxhash])
AC_CHECK_HEADER([bfd.h], [], [OP_MISSING([bfd.h (binutils-dev)])])
AC_CHECK_HEADER([libiberty/demangle.h], [], [OP_MISSING([libiberty/demangle.h (libiberty-dev)])])
AC_CHECK_HEADER([htslib/khash.h], [], [OP_MISSING([htslib/khash.h (libhts-dev)])])
AC_CHECK_MEMBER([struct disassemble_info.fprintf_styled_func], [],
  [AC_MSG_ERROR([opsis needs binutils 2.39 or later])], [#include <dis-asm.h>])
AC_CHECK_FUNC([closefrom], [], [AC_MSG_ERROR([opsis needs glibc 2.34 or later])])
AC_CHECK_DECL([PERF_FORMAT_LOST], [],
  [AC_DEFINE([PERF_FORMAT_LOST], [(1U << 4)], [Missing from the headers of Linux before 6.0.])],
  [#include <linux/perf_event.h>])

users_libs=$LIBS LIBS=
AC_SEARCH_LIBS([erfc], [m])
AC_SEARCH_LIBS([__b64_ntop], [resolv], [], [OP_MISSING([libresolv (libc6-dev)])])
AC_SEARCH_LIBS([cplus_demangle_v3], [iberty], [], [OP_MISSING([libiberty (libiberty-dev)])])
AC_SEARCH_LIBS([sframe_decode], [sframe]) dnl libbfd needs it from 2.40.
AC_SEARCH_LIBS([bfd_openr_iovec], [bfd], [], [OP_MISSING([libbfd (binutils-dev)])])
AC_SEARCH_LIBS([disassemble_free_target], [opcodes], [], [OP_MISSING([libopcodes (binutils-dev)])])
required_libs=$LIBS LIBS=$users_libs

# What serves one feature.

OP_OPTIONAL([zydis], [JIT stacks without frame pointers], [libzydis-dev],
  [OP_FIND_LIBRARY([Zydis/Zydis.h], [-lZydis], [ZydisDecoderDecodeFull])], [-lZydis])
OP_OPTIONAL([libipt], [Intel Processor Trace], [libipt-dev],
  [OP_FIND_LIBRARY([intel-pt.h], [-lipt], [pt_pkt_next])], [-lipt])
OP_OPTIONAL([libcsv], [importing CSV], [libcsv-dev],
  [OP_FIND_LIBRARY([csv.h], [-lcsv], [csv_parse])], [-lcsv])
OP_OPTIONAL([protobuf-c], [exporting to pprof], [libprotobuf-c-dev and protobuf-c-compiler],
  [AC_CHECK_PROGS([PROTOC_C], [protoc-c])
   AS_IF([test -n "$PROTOC_C"],
     [OP_FIND_LIBRARY([protobuf-c/protobuf-c.h], [-lprotobuf-c], [protobuf_c_message_pack])])],
  [-lprotobuf-c])
OP_OPTIONAL([ncursesw], [opsis top], [libncurses-dev],
  [PKG_CHECK_MODULES([NCURSESW], [ncursesw], [found=yes], [:])], [$NCURSESW_LIBS])

# These two are loaded on demand, which a static program cannot do.
OP_OPTIONAL([libpfm], [the events of a CPU's vendor], [libpfm4-dev],
  [OP_FIND_LIBRARY([perfmon/pfmlib.h], [-lpfm], [pfm_initialize])], [${static_flag:+-lpfm}])
AS_IF([test "$with_static" = all], [with_debuginfod=no])
OP_OPTIONAL([debuginfod], [downloading debug files], [libdebuginfod-dev],
  [AC_CHECK_HEADER([elfutils/debuginfod.h], [found=yes])])

OP_OPTIONAL([jdk], [the names of Java methods], [default-jdk-headless],
  [javac=$(readlink -f "$(command -v javac)" 2>/dev/null)
   AS_CASE([$with_jdk], ["" | yes],
     [for jdk in "$JAVA_HOME" /usr/lib/jvm/default-java "${javac%/bin/javac}"; do
        test -f "$jdk/include/jvmticmlr.h" && break
      done],
     [jdk=$with_jdk])
   AS_IF([test -f "$jdk/include/jvmticmlr.h"], [found=yes
     AC_SUBST([JDK_CFLAGS], ["-isystem $jdk/include -isystem $jdk/include/linux"])])])

OP_OPTIONAL([multilib], [agents for 32-bit programs], [gcc-multilib],
  [AC_MSG_CHECKING([whether $CC also builds for 32 bits])
   saved_cflags=$CFLAGS CFLAGS=-m32
   AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <errno.h>]])], [found=yes])
   CFLAGS=$saved_cflags
   AC_MSG_RESULT([$found])])

OP_OPTIONAL([scdoc], [manual pages], [scdoc], [AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
  test -z "$SCDOC" || found=yes])
OP_OPTIONAL([cmocka], [the tests], [libcmocka-dev],
  [PKG_CHECK_MODULES([CMOCKA], [cmocka], [found=yes], [:])])

# The tests link with DEPS_LIBS, which is quicker.
DEPS_LIBS="$DEPS_LIBS $optional_libs $required_libs"
OP_PROGRAM_LIBS([$DEPS_LIBS $($PKG_CONFIG --static --libs "$modules")],
  [disassembler bfd_openr_iovec dwfl_report_elf lzma_code ZSTD_compress unzOpen2_64 poptGetContext])

AC_CONFIG_FILES([Makefile libjit/client/opsis-jit.pc libitt/opsis-itt.pc pt/marks/opsis-pt.pc])
AC_OUTPUT

AS_IF([test "$silent" != yes], [printf '\n%s\n' "$PACKAGE_STRING, for $prefix:$summary"])
