# Zydis decodes x86-64 for `instr offload mix`. It has no pkg-config file; version 4 is needed.
AC_DEFUN([INSTR_CHECK_MIX], [
    AC_ARG_WITH([zydis], [AS_HELP_STRING([--without-zydis], [build without the instruction mix])])
    have_zydis=no
    AS_IF([test "$with_zydis" != no && test "$have_libdw" = yes], [
        AC_CHECK_HEADER([Zydis/Zydis.h],
                        [AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [have_zydis=yes])])])
    AS_IF([test "$have_zydis" = yes], [
        AC_DEFINE([HAVE_ZYDIS], [1], [Define to build the instruction mix.])
        AC_SUBST([ZYDIS_LIBS], [-lZydis])],
          [test "$with_zydis" = yes],
          [AC_MSG_ERROR([--with-zydis was given, but Zydis 4 or libdw is missing])])
    AC_SUBST([have_zydis])
    INSTR_SUMMARY([zydis], [$have_zydis (the instruction mix)])
])
