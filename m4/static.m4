# OP_PROGRAM_LIBS(LIBRARIES, SYMBOLS)
#
# Sets PROGRAM_LIBS to LIBRARIES, with archives in place of those that $with_static asks for.
# SYMBOLS draw enough from the archives to show that they link.
AC_DEFUN([OP_PROGRAM_LIBS], [
  archives= chosen=
  for word in $1; do
    archive=lib${word#-l}.a
    AS_CASE([$with_static:$word],
      [*:-lc | *:-ldl | *:-lm | *:-lpthread | *:-lresolv | *:-lrt], [],
      [auto:-l* | binutils:-lbfd | binutils:-lopcodes | binutils:-lsframe],
        [AS_IF([test -f "$($CC $CFLAGS $LDFLAGS -print-file-name=$archive)"],
           [word=-l:$archive archives=yes])])
    chosen="$chosen $word"
  done
  PROGRAM_LIBS="$static_flag -Wl,--as-needed,--start-group $chosen -Wl,--end-group"

  AC_MSG_CHECKING([whether the libraries link as --with-static=$with_static asks])
  saved_libs=$LIBS LIBS="m4_map_args_w([$2], [-Wl,-u,], [], [ ]) $PROGRAM_LIBS $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM], [links=yes], [links=no])
  LIBS=$saved_libs
  AC_MSG_RESULT([$links])

  AS_CASE([$with_static:$links:$archives],
    [all:yes:*], [verdict="everything"],
    [binutils:yes:yes], [verdict="libbfd and libopcodes"],
    [auto:yes:yes], [verdict="each library that has an archive"],
    [auto:* | no:*], [verdict="nothing" PROGRAM_LIBS=$DEPS_LIBS],
    [AC_MSG_ERROR([--with-static=$with_static needs archives that are missing; see config.log])])
  AC_SUBST([PROGRAM_LIBS])
  OP_SUMMARY_ROW([linked statically], [$verdict])
])
