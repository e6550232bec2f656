# INSTR_HOLDS(CONDITION, IF SO, IF NOT, HEADER = limits.h): asks the preprocessor.
AC_DEFUN([INSTR_HOLDS], [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <]m4_default([$4], [limits.h])[>
#if !($1)
#error no
#endif]])], [$2], [$3])])

# Refuses a compiler or a C library that instr cannot be built with.
AC_DEFUN([INSTR_CHECK_SYSTEM], [
    AC_MSG_CHECKING([whether $CC is GCC 8, Clang 16 or later])
    INSTR_HOLDS([__clang_major__ >= 16 || __GNUC__ >= 8], [AC_MSG_RESULT([yes])], [
        AC_MSG_RESULT([no])
        instr_banner=`$CC --version 2>&1 | grep . | head -n 1`
        AC_MSG_ERROR([GCC 8 or Clang 16, or a later one, is needed: set CC. It is now $CC: $instr_banner])])

    AC_MSG_CHECKING([for glibc 2.28 or later])
    INSTR_HOLDS([__GLIBC__ * 100 + __GLIBC_MINOR__ >= 228], [AC_MSG_RESULT([yes])], [
        AC_MSG_RESULT([no])
        AC_MSG_ERROR([glibc 2.28 or later is needed, and $CC compiles for an older or another C library])])

    dnl These warn of a designated initializer that has a compound literal or a plain list in it.
    INSTR_HOLDS([__clang__ || __GNUC__ < 12],
                 [FALSE_WARNINGS=-Wno-missing-field-initializers])
    AC_SUBST([FALSE_WARNINGS])

    INSTR_HOLDS([__GLIBC_PREREQ(2, 30)], [instr_has_glibc_2_30=yes], [instr_has_glibc_2_30=no])
    AM_CONDITIONAL([GLIBC_BEFORE_2_30], [test $instr_has_glibc_2_30 = no])
    AM_CONDITIONAL([CAN_RUN_PROGRAMS], [test "$cross_compiling" != yes])
    AS_IF([test "$cross_compiling" = yes], [INSTR_SUMMARY([Man pages], [no (a cross build)])])
])
