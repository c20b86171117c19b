# OP_OPTIONAL(NAME, PURPOSE, PACKAGES, TEST, [LIBRARIES])
#
# A feature that --without-NAME turns off, and --with-NAME insists on. TEST sets `found=yes` if it
# is there. Then HAVE_NAME is defined for C, and true for Automake. PACKAGES are Debian's.
AC_DEFUN([OP_OPTIONAL], [
  m4_pushdef([WISH], [$with_]AS_TR_SH([$1]))
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2])])
  found=no
  AS_IF([test "WISH" != no], [$4])
  AS_IF([test $found = yes],
      [AC_DEFINE(AS_TR_CPP([HAVE_$1]), [1], [For $2.])
       optional_libs="$optional_libs $5" verdict=yes],
    [test "WISH" = no], [verdict="no: --without-$1"],
    [test -n "WISH"], [AC_MSG_ERROR([--with-$1 needs $3])],
    [verdict="no: install $3${static_flag:+, with its archive}"])
  AM_CONDITIONAL(AS_TR_CPP([HAVE_$1]), [test $found = yes])
  OP_SUMMARY_ROW([$2], [$verdict])
  m4_popdef([WISH])
])

# OP_FIND_LIBRARY(HEADER, LIBRARIES, FUNCTION): a TEST for OP_OPTIONAL.
AC_DEFUN([OP_FIND_LIBRARY], [
  AC_MSG_CHECKING([for $3 in $1 and $2])
  saved_libs=$LIBS LIBS="$static_flag $2 $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$1>]], [[void *volatile used = $3; return !used;]])],
    [found=yes])
  LIBS=$saved_libs
  AC_MSG_RESULT([$found])
])

# OP_SUMMARY_ROW(LABEL, VALUE) adds a line to $summary.
AC_DEFUN([OP_SUMMARY_ROW], [summary=$(printf '%s\n  %-40s %s' "$summary" "$1" "$2")])
