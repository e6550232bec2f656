# Finds the compilers that the wrappers drive, and what their plugins need.

# _INSTR_COMPILER_EXPORT(NAME, VALUE, DESCRIPTION)
AC_DEFUN([_INSTR_COMPILER_EXPORT], [AC_DEFINE_UNQUOTED([INSTR_$1], ["$2"], [$3])])

AC_DEFUN([_INSTR_CHECK_LLVM], [
AC_ARG_WITH([llvm],
  [AS_HELP_STRING([--with-llvm=LLVM-CONFIG],
    [build the plugin for this Clang and Flang @<:@search the PATH@:>@])],
  [], [with_llvm=check])
AS_CASE([$with_llvm],
  [no], [LLVM_CONFIG=],
  [yes | check], [AC_PATH_PROGS([LLVM_CONFIG],
    [llvm-config-19 llvm-config-20 llvm-config-18 llvm-config])],
  [LLVM_CONFIG=$with_llvm])

instr_llvm_plugin=no instr_llvm_version= instr_libomp=
instr_clang=clang instr_clangxx=clang++ instr_flang=flang-new
AS_IF([test -n "$LLVM_CONFIG" && instr_llvm_bin=`"$LLVM_CONFIG" --bindir`], [
  instr_llvm_version=`"$LLVM_CONFIG" --version | sed 's/@<:@^0-9.@:>@.*//'`
  instr_llvm_include=`"$LLVM_CONFIG" --includedir`
  instr_libomp=`"$LLVM_CONFIG" --libdir`/libomp.so
  AS_IF([test -x "$instr_llvm_bin/clang"], [
    instr_clang=$instr_llvm_bin/clang instr_clangxx=$instr_llvm_bin/clang++
    AS_IF([test "${instr_llvm_version%%.*}" -ge 18 &&
           test -f "$instr_llvm_include/llvm/Passes/PassPlugin.h"], [instr_llvm_plugin=yes])])
  for instr_name in flang-new flang; do
    test -x "$instr_llvm_bin/$instr_name" && instr_flang=$instr_llvm_bin/$instr_name
  done])

AS_IF([test $instr_llvm_plugin = yes], [
  LLVM_PLUGIN_CXXFLAGS="-isystem $instr_llvm_include"
  AS_IF([test "`"$LLVM_CONFIG" --has-rtti`" != YES],
    [LLVM_PLUGIN_CXXFLAGS="$LLVM_PLUGIN_CXXFLAGS -fno-rtti"])
  INSTR_SUMMARY([Clang plugin], [yes (LLVM $instr_llvm_version)])
], [test "$with_llvm" != no && test "$with_llvm" != check], [
  AC_MSG_ERROR([--with-llvm needs LLVM 18 or later, with its Clang and its headers])
], [
  INSTR_SUMMARY([Clang plugin], [no (needs LLVM 18 or later, with Clang and headers)])])
AC_SUBST([LLVM_PLUGIN_CXXFLAGS])
AM_CONDITIONAL([HAVE_LLVM_PLUGIN], [test $instr_llvm_plugin = yes])
_INSTR_COMPILER_EXPORT([CLANG], [$instr_clang], [The Clang that the plugin fits.])
_INSTR_COMPILER_EXPORT([CLANGXX], [$instr_clangxx], [Its C++ driver.])
_INSTR_COMPILER_EXPORT([FLANG], [$instr_flang], [The Flang of the same LLVM.])
_INSTR_COMPILER_EXPORT([LLVM_VERSION], [${instr_llvm_version%.*}.],
  [The start of each LLVM version that the plugin fits.])
_INSTR_COMPILER_EXPORT([LIBOMP_LIBRARY], [$instr_libomp], [Where that LLVM keeps libomp.])
])

AC_DEFUN([_INSTR_CHECK_GCC], [
AC_ARG_WITH([gcc-plugin],
  [AS_HELP_STRING([--with-gcc-plugin=GCC], [build the plugin for this GCC @<:@gcc@:>@])],
  [], [with_gcc_plugin=check])
AS_CASE([$with_gcc_plugin], [yes | no | check], [instr_gcc=gcc], [instr_gcc=$with_gcc_plugin])
instr_gcc=`command -v "$instr_gcc" || echo "$instr_gcc"`
instr_gxx=`echo "$instr_gcc" | sed 's|gcc\(@<:@^/@:>@*\)$|g++\1|'`
instr_gfortran=`echo "$instr_gcc" | sed 's|gcc\(@<:@^/@:>@*\)$|gfortran\1|'`
instr_gcc_version=`"$instr_gcc" -dumpfullversion 2>/dev/null`
instr_gcc_plugins=`"$instr_gcc" -print-file-name=plugin 2>/dev/null`

instr_gcc_plugin=no
AS_IF([test "$with_gcc_plugin" != no && test -f "$instr_gcc_plugins/include/gcc-plugin.h" &&
       test "${instr_gcc_version%%.*}" -ge 12], [
  instr_gcc_plugin=yes
  GCC_PLUGIN_CXXFLAGS="-isystem $instr_gcc_plugins/include"
  INSTR_SUMMARY([GCC plugin], [yes (GCC $instr_gcc_version)])
], [test "$with_gcc_plugin" != no && test "$with_gcc_plugin" != check], [
  AC_MSG_ERROR([--with-gcc-plugin needs GCC 12 or later, with its plugin headers])
], [
  INSTR_SUMMARY([GCC plugin], [no (needs GCC 12 or later, with its plugin headers)])])
AC_SUBST([GCC_PLUGIN_CXXFLAGS])
AM_CONDITIONAL([HAVE_GCC_PLUGIN], [test $instr_gcc_plugin = yes])
_INSTR_COMPILER_EXPORT([GCC], [$instr_gcc], [The GCC that the plugin fits.])
_INSTR_COMPILER_EXPORT([GXX], [$instr_gxx], [Its C++ driver.])
_INSTR_COMPILER_EXPORT([GFORTRAN], [$instr_gfortran], [Its Fortran driver.])
_INSTR_COMPILER_EXPORT([GCC_VERSION], [$instr_gcc_version], [Its version.])
_INSTR_COMPILER_EXPORT([GCC_PLUGIN_DIRECTORY], [$instr_gcc_plugins], [Where it keeps plugins.])
])

AC_DEFUN([INSTR_CHECK_COMPILER], [
_INSTR_CHECK_LLVM
_INSTR_CHECK_GCC
])
