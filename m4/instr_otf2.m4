# OTF2 installs otf2-config, and on some systems a pkg-config file.
AC_DEFUN([INSTR_CHECK_OTF2], [
    PKG_CHECK_MODULES([OTF2], [otf2 >= 3], [], [
        AC_PATH_PROG([OTF2_CONFIG], [otf2-config])
        AS_IF([test -z "$OTF2_CONFIG"],
              [AC_MSG_ERROR([OTF2 3 is needed: put otf2-config on PATH, or set OTF2_CFLAGS and OTF2_LIBS])])
        OTF2_CFLAGS=`$OTF2_CONFIG --cflags`
        OTF2_LIBS="`$OTF2_CONFIG --ldflags` `$OTF2_CONFIG --libs`"
    ])
    instr_saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $OTF2_CFLAGS"
    AC_MSG_CHECKING([for OTF2 3 or later])
    INSTR_HOLDS([OTF2_VERSION_MAJOR >= 3], [AC_MSG_RESULT([yes])], [
        AC_MSG_RESULT([no])
        AC_MSG_ERROR([OTF2 3 is needed, and the flags '$OTF2_CFLAGS' lead to an older otf2/otf2.h or to none])],
        [otf2/otf2.h])
    CPPFLAGS=$instr_saved_CPPFLAGS
    INSTR_SUMMARY([OTF2], [$OTF2_LIBS])
])
