# INSTR_SUMMARY(WHAT, FOUND): adds a line to the summary that ends configure.
# Both are expanded by the shell.
AC_DEFUN([INSTR_SUMMARY], [instr_summary="$instr_summary
`printf '  %-22s %s' "$1:" "$2"`"])

# INSTR_OPTIONAL_PACKAGE(PREFIX, option, MODULES, WHAT IT GIVES): a pkg-config package that
# --without-option leaves out. Sets have_option, PREFIX_CFLAGS and PREFIX_LIBS, and the
# define and the conditional HAVE_PREFIX.
AC_DEFUN([INSTR_OPTIONAL_PACKAGE], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [build without $4])])
    have_$2=no
    AS_IF([test "$with_$2" != no], [PKG_CHECK_MODULES([$1], [$3], [have_$2=yes], [:])])
    AS_IF([test "$have_$2" = yes], [AC_DEFINE([HAVE_$1], [1], [Define to build $4.])],
          [test "$with_$2" = yes], [AC_MSG_ERROR([--with-$2 was given, but pkg-config finds no $3])])
    AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = yes])
    INSTR_SUMMARY([$2], [$have_$2 ($4)])
])
