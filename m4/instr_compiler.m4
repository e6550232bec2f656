# Finds the compilers that the wrappers drive, and those for which plugins are built.
# instrumenter/kit/describe knows which compilers can have one.

# _INSTR_COMPILER_EXPORT(NAME, VALUE, DESCRIPTION)
AC_DEFUN([_INSTR_COMPILER_EXPORT], [AC_DEFINE_UNQUOTED([INSTR_$1], ["$2"], [$3])])

# _INSTR_PLUGIN_FUNCTIONS
AC_DEFUN([_INSTR_PLUGIN_FUNCTIONS], [
# instr_value DESCRIPTION KEY
instr_value() {
  AS_ECHO(["$[]1"]) | sed -n "s/^$[]2=//p"
}

# instr_add_plugin FAMILY COMPILER: adds to PLUGINS and instr_versions, and keeps the family's first
# description in instr_first. On failure, instr_said holds the reason.
instr_add_plugin() {
  instr_said="a cross build has none; run 'instr plugin' on the target"
  test "$cross_compiling" != yes || return 1
  instr_said=`CXX="$CXX $CPPFLAGS" $SHELL "$srcdir/instrumenter/kit/describe" "$[]2" 2>&1` || return 1
  if test "`instr_value "$instr_said" family`" != $[]1; then
    instr_said="$[]2: this is a compiler of the other family"
    return 1
  fi
  instr_name=`instr_value "$instr_said" name`
  AS_CASE(["$PLUGINS"], [*" $instr_name="*], [return 0])
  instr_program=`command -v "$[]2"`
  PLUGINS="$PLUGINS $instr_name=`realpath -s "$instr_program"`"
  instr_versions="${instr_versions:+$instr_versions, }`instr_value "$instr_said" version`"
  if test -z "$instr_first"; then
    instr_first=$instr_said
    PLUGIN_CPPFLAGS="$PLUGIN_CPPFLAGS -isystem `instr_value "$instr_said" include`"
  fi
}
])

# _INSTR_CHOOSE_PLUGINS(FAMILY, OPTION, VALUE, CANDIDATES, TITLE): takes all of the list VALUE, or
# else the first candidate that will do. Leaves the description of the default in instr_first.
AC_DEFUN([_INSTR_CHOOSE_PLUGINS], [
AC_MSG_CHECKING([for the $5's compilers])
instr_first= instr_versions= instr_reason=
AS_CASE([$3],
  [no], [instr_reason="not wanted"],
  [yes | check], [
    for instr_candidate in $4; do
      command -v "$instr_candidate" >/dev/null || continue
      instr_add_plugin $1 "$instr_candidate" && break
      instr_reason=${instr_reason:-$instr_said}
    done
    instr_reason=${instr_reason:-"no m4_if([$1], [gcc], [gcc], [llvm-config]) is on the PATH"}
    AS_IF([test -z "$instr_first" && test "$3" = yes], [AC_MSG_ERROR([$2: $instr_reason])])],
  [instr_reason="not wanted"
   for instr_candidate in `AS_ECHO(["$3"]) | tr , ' '`; do
     instr_add_plugin $1 "$instr_candidate" || AC_MSG_ERROR([$2: $instr_said])
   done])
AC_MSG_RESULT([${instr_versions:-none}])
AS_IF([test -n "$instr_first"],
  [INSTR_SUMMARY([$5], [yes ($instr_versions)])],
  [INSTR_SUMMARY([$5], [no ($instr_reason)])])
])

# INSTR_LLVM_NAMES(PROGRAM): its names on the PATH. The plain one is that of a loaded module.
AC_DEFUN([INSTR_LLVM_NAMES], [$1 m4_for([instr_n], [22], [16], [-1], [$1-instr_n ])])

AC_DEFUN([_INSTR_CHECK_LLVM], [
AC_ARG_WITH([llvm],
  [AS_HELP_STRING([--with-llvm=LLVM-CONFIG,...],
    [build plugins for these Clangs and Flangs; the first is the default @<:@search the PATH@:>@])],
  [], [with_llvm=check])
_INSTR_CHOOSE_PLUGINS([llvm], [--with-llvm], [$with_llvm],
  [$LLVM_CONFIG INSTR_LLVM_NAMES([llvm-config])], [Clang plugin])
AS_IF([test -n "$instr_first"], [
  instr_clang=`instr_value "$instr_first" c`
  instr_clangxx=`instr_value "$instr_first" cxx`
  instr_flang=`instr_value "$instr_first" fortran`
], [
  AC_CHECK_PROGS([instr_clang], [INSTR_LLVM_NAMES([clang])], [clang])
  instr_clangxx=clang++${instr_clang#clang} instr_flang=flang-new${instr_clang#clang}
])
_INSTR_COMPILER_EXPORT([CLANG], [$instr_clang], [The default Clang.])
_INSTR_COMPILER_EXPORT([CLANGXX], [$instr_clangxx], [Its C++ driver.])
_INSTR_COMPILER_EXPORT([FLANG], [$instr_flang], [The Flang of the same LLVM.])
AC_DEFINE_UNQUOTED([INSTR_CLANG_HAS_PLUGIN], [`test -n "$instr_first" && echo 1 || echo 0`],
  [Whether a plugin is built for the default Clang.])
])

AC_DEFUN([_INSTR_CHECK_GCC], [
AC_ARG_WITH([gcc-plugin],
  [AS_HELP_STRING([--with-gcc-plugin=GCC,...],
    [build plugins for these GCCs; the first is the default @<:@gcc@:>@])],
  [], [with_gcc_plugin=check])
dnl Conda's GCC may have no plain name; it is then the CC of the environment.
instr_gcc=`command -v gcc || echo gcc`
AS_CASE([$cross_compiling:$CC], [no:*-conda*-cc | no:*-conda*-gcc], [instr_gcc=${CC%-*}-gcc])
_INSTR_CHOOSE_PLUGINS([gcc], [--with-gcc-plugin], [$with_gcc_plugin], ["$instr_gcc"], [GCC plugin])
AS_IF([test -n "$instr_first"], [
  instr_gcc=`instr_value "$instr_first" c`
  instr_gxx=`instr_value "$instr_first" cxx`
  instr_gfortran=`instr_value "$instr_first" fortran`
], [instr_gxx=${instr_gcc%gcc}g++ instr_gfortran=${instr_gcc%gcc}gfortran])
_INSTR_COMPILER_EXPORT([GCC], [$instr_gcc], [The default GCC.])
_INSTR_COMPILER_EXPORT([GXX], [$instr_gxx], [Its C++ driver.])
_INSTR_COMPILER_EXPORT([GFORTRAN], [$instr_gfortran], [Its Fortran driver.])
AC_DEFINE_UNQUOTED([INSTR_GCC_HAS_PLUGIN], [`test -n "$instr_first" && echo 1 || echo 0`],
  [Whether a plugin is built for the default GCC.])
])

AC_DEFUN([INSTR_CHECK_COMPILER], [
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
_INSTR_PLUGIN_FUNCTIONS
PLUGINS= PLUGIN_CPPFLAGS=
_INSTR_CHECK_LLVM
_INSTR_CHECK_GCC
AC_SUBST([PLUGINS])
AC_SUBST([PLUGIN_CPPFLAGS])
])
