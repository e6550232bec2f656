# Every run ends by starting instr-sealer, and loading its libraries takes a third of the time to
# seal a small one. So it is linked statically where all their archives are installed.
AC_DEFUN([INSTR_CHECK_STATIC_SEALER], [
    AC_ARG_ENABLE([static-sealer],
        [AS_HELP_STRING([--disable-static-sealer], [link instr-sealer with shared libraries])])
    AS_IF([test "$enable_static_sealer" != no], [
        AC_MSG_CHECKING([whether instr-sealer can be linked statically])
        instr_packages="libelf expat jansson zlib ${LIBDW_LIBS:+libdw}"
        instr_static_libs=`$PKG_CONFIG --static --libs $instr_packages 2>/dev/null`
        instr_saved_libs=$LIBS
        LIBS="-static -pthread ${LIBDW_LIBS:+-Wl,-u,dwfl_report_elf,-u,dwfl_module_getdwarf}"
        LIBS="$LIBS -Wl,-u,OTF2_Archive_Open,-u,elf_begin,-u,XML_Parse,-u,json_pack,-u,inflate"
        LIBS="$LIBS $OTF2_LIBS $LIBDW_LIBS $LIBELF_LIBS $EXPAT_LIBS $JANSSON_LIBS $ZLIB_LIBS"
        LIBS="$LIBS $instr_static_libs -liberty -lm -ldl"
        AC_LINK_IFELSE([AC_LANG_PROGRAM()], [enable_static_sealer=yes], [enable_static_sealer=no])
        LIBS=$instr_saved_libs
        AC_MSG_RESULT([$enable_static_sealer])
    ])
    AC_SUBST([STATIC_SEALER_LIBS], [$instr_static_libs])
    AM_CONDITIONAL([STATIC_SEALER], [test "$enable_static_sealer" = yes])
    INSTR_SUMMARY([Static sealer], [$enable_static_sealer])
])
