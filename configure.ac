AC_PREREQ([2.69])
AC_INIT([instr], [0.1.0])
AC_CONFIG_SRCDIR([tools/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
INSTR_CHECK_SYSTEM
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

# For the libraries inside the user's program. They find each other wherever the prefix moves,
# and dlclose cannot take them away under a running thread. Their symbols are bound at load time:
# the lazy way is not safe in a signal handler or on a small stack.
RUNTIME_LDFLAGS='$(AM_LDFLAGS) -avoid-version -Wl,-z,now -Wl,-z,nodelete -Wl,--gc-sections'
AC_SUBST([RUNTIME_LDFLAGS], ["$RUNTIME_LDFLAGS -Wl,-rpath,'\$\$ORIGIN'"])
AC_SUBST([FUZZ_LDFLAGS], ['-XCClinker -fsanitize=fuzzer'])

AC_SEARCH_LIBS([dladdr1], [dl]) # a library of its own before glibc 2.34
INSTR_CHECK_OTF2
PKG_CHECK_MODULES([EXPAT], [expat])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.11])
PKG_CHECK_MODULES([LIBELF], [libelf >= 0.176])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2])
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [have_demangler=yes; break])
AC_CHECK_LIB([iberty], [cplus_demangle_v3], [:], [have_demangler=no])
AS_IF([test "$have_demangler" != yes],
      [AC_MSG_ERROR([libiberty is needed: install libiberty-dev or binutils-devel])])
INSTR_OPTIONAL_PACKAGE([LIBDW], [libdw], [libdw >= 0.176], [names and lines for code addresses])
INSTR_OPTIONAL_PACKAGE([CMOCKA], [cmocka], [cmocka], [the unit tests])

INSTR_CHECK_MPI
INSTR_CHECK_COMPILER
AC_SUBST([instr_gcc])
AC_SUBST([instr_clang])
AC_SUBST([instr_clangxx])
AC_SUBST([instr_flang])
INSTR_CHECK_OMP
INSTR_CHECK_COUNTERS
INSTR_CHECK_BLAS
INSTR_CHECK_MIX
INSTR_CHECK_STATIC_SEALER

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_ECHO(["
$PACKAGE_STRING will install in $prefix
$instr_summary
"]) >&AS_MESSAGE_FD
