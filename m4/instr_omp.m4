# Finds omp-tools.h and libomp, which come with Clang. Sets OMPT_CFLAGS and LIBOMP.
AC_DEFUN([INSTR_CHECK_OMP], [
    AC_ARG_WITH([ompt], [AS_HELP_STRING([--without-ompt], [observe OpenMP only by rewriting])])
    AC_ARG_VAR([LIBOMP], [full path of LLVM's OpenMP runtime])
    have_ompt=no
    AS_IF([test "$with_ompt" != no], [
        AC_CHECK_PROGS([OMPT_CLANG], ["$CLANG" clang-19 clang])
        AS_IF([test -n "$OMPT_CLANG"], [
            instr_resources=`$OMPT_CLANG -print-resource-dir`
            dnl Searched last, so that Clang's other headers never replace those of CC.
            OMPT_CFLAGS="-idirafter $instr_resources/include"
            for instr_file in "$instr_resources"/../../libomp.so "$instr_resources"/../../*/libomp.so; do
                AS_IF([test -z "$LIBOMP" && test -f "$instr_file"],
                      [LIBOMP=`cd "${instr_file%/*}" && pwd -P`/libomp.so])
            done
        ])
        instr_saved_CPPFLAGS=$CPPFLAGS
        CPPFLAGS="$CPPFLAGS $OMPT_CFLAGS"
        AC_CHECK_HEADER([omp-tools.h], [have_ompt=yes], [], [ ])
        CPPFLAGS=$instr_saved_CPPFLAGS
    ])
    AS_IF([test "$have_ompt" = yes],
          [AC_DEFINE([HAVE_OMPT], [1], [Define if OpenMP can be observed through OMPT.])])
    AC_SUBST([OMPT_CFLAGS])
    AM_CONDITIONAL([HAVE_OMPT], [test "$have_ompt" = yes])
    INSTR_SUMMARY([OMPT], [$have_ompt (OpenMP without rewriting) $LIBOMP])
])
