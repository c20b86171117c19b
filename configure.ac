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
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_DEFUN([OP_MISSING], [AC_MSG_ERROR([$1 is missing; './build.sh deps' installs or lists all that is needed])])

PKG_CHECK_MODULES([DEPS], [libdw >= 0.186 libelf liblzma libzstd libxxhash jansson popt], [],
  [OP_MISSING([a library ($DEPS_PKG_ERRORS)])])
AC_CHECK_HEADER([bfd.h], [], [OP_MISSING([bfd.h (binutils-dev)])])
AC_CHECK_HEADER([libiberty/demangle.h], [], [OP_MISSING([libiberty/demangle.h (libiberty-dev)])])
AC_CHECK_HEADER([htslib/khash.h], [], [OP_MISSING([htslib/khash.h (libhts-dev)])])
AC_SEARCH_LIBS([cplus_demangle_v3], [iberty], [], [OP_MISSING([libiberty (libiberty-dev)])])
AC_SEARCH_LIBS([bfd_openr_iovec], [bfd], [], [OP_MISSING([libbfd (binutils-dev)])])
AC_CHECK_FUNC([closefrom], [], [AC_MSG_ERROR([opsis needs glibc 2.34 or later])])
AC_CHECK_DECL([PERF_FORMAT_LOST], [],
  [AC_DEFINE([PERF_FORMAT_LOST], [(1U << 4)], [Missing from the headers of Linux before 6.0.])],
  [#include <linux/perf_event.h>])

# Only the tests and the manual pages need these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_PROG([SCDOC], [scdoc], [scdoc])
AM_CONDITIONAL([HAVE_SCDOC], [test -n "$SCDOC"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
