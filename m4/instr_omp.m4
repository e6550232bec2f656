# Finds omp-tools.h and libomp, which come with Clang. Sets OMPT_CFLAGS and LIBOMP.
# It follows INSTR_CHECK_COMPILER, whose default Clang is asked first.
AC_DEFUN([INSTR_CHECK_OMP], [
    AC_ARG_WITH([ompt], [AS_HELP_STRING([--without-ompt], [observe OpenMP only by rewriting])])
    AC_ARG_VAR([LIBOMP], [full path of LLVM's OpenMP runtime])
    have_ompt=no
    AS_IF([test "$with_ompt" != no], [
        for instr_name in $CLANG "$instr_clang" INSTR_LLVM_NAMES([clang]); do
            instr_resources=`"$instr_name" -print-resource-dir 2>/dev/null` || continue
            for instr_file in "$instr_resources"/include/omp-tools.h \
                              "$instr_resources"/../../../include/omp-tools.h; do
                test -f "$instr_file" || continue
                dnl Searched last, so that Clang's other headers never replace those of CC.
                OMPT_CFLAGS="-idirafter `cd "${instr_file%/*}" && pwd -P`"
                break 2
            done
        done
        AS_IF([test -n "$OMPT_CFLAGS" && test "$cross_compiling" != yes], [
            for instr_file in "$instr_resources"/../../libomp.so "$instr_resources"/../../*/libomp.so \
                              "$instr_resources"/../../../lib64/libomp.so; do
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
    AC_DEFINE_UNQUOTED([INSTR_LIBOMP_LIBRARY], ["$LIBOMP"], [LLVM's OpenMP runtime, or nothing.])
    AC_SUBST([OMPT_CFLAGS])
    AM_CONDITIONAL([HAVE_OMPT], [test "$have_ompt" = yes])
    INSTR_SUMMARY([OMPT], [$have_ompt (OpenMP without rewriting) $LIBOMP])
])
