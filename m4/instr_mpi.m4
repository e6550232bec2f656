# Finds Open MPI and MPICH through their wrapper compilers. Both may be present.
#
# For each ABI (OPENMPI, MPICH), and as MPI_* for the default one, which is the first found:
#   conditional and define  HAVE_<ABI>
#   <ABI>_MPICC, _MPICXX, _MPIFC, _MPIRUN   the MPI's own commands, by full path; empty if missing
#   <ABI>_CFLAGS, _LIBS                     to compile and link C
#   <ABI>_CXXLIBS                           to link C++
#   <ABI>_FCFLAGS, _FCLIBS                  to compile and link Fortran
# Each is substituted, and defined as a string with the prefix INSTR_. So is MPI_DEFAULT, the
# name of the default ABI: "openmpi", "mpich" or "".

# _INSTR_MPI_EXPORT(NAME, DESCRIPTION)
AC_DEFUN([_INSTR_MPI_EXPORT], [
AC_SUBST([$1])
AC_DEFINE_UNQUOTED([INSTR_$1], ["$$1"], [$2])
])

# _INSTR_MPI_PUBLISH(ABI, TITLE)
AC_DEFUN([_INSTR_MPI_PUBLISH], [
_INSTR_MPI_EXPORT([$1_MPICC], [The C compiler of $2.])
_INSTR_MPI_EXPORT([$1_MPICXX], [The C++ compiler of $2.])
_INSTR_MPI_EXPORT([$1_MPIFC], [The Fortran compiler of $2.])
_INSTR_MPI_EXPORT([$1_MPIRUN], [The launcher of $2.])
_INSTR_MPI_EXPORT([$1_CFLAGS], [Flags that compile C and C++ for $2.])
_INSTR_MPI_EXPORT([$1_LIBS], [Flags that link C with $2.])
_INSTR_MPI_EXPORT([$1_CXXLIBS], [Flags that link C++ with $2.])
_INSTR_MPI_EXPORT([$1_FCFLAGS], [Flags that compile Fortran for $2.])
_INSTR_MPI_EXPORT([$1_FCLIBS], [Flags that link Fortran with $2.])
AS_IF([test -n "$$1_MPICC"], [AC_DEFINE([HAVE_$1], [1], [Define if $2 was found.])])
AM_CONDITIONAL([HAVE_$1], [test -n "$$1_MPICC"])
])

AC_DEFUN([INSTR_CHECK_MPI], [
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi=MPICC,...],
    [the mpicc of each MPI to support, the default first @<:@search the PATH@:>@])],
  [], [with_mpi=check])

# Prints the words of a wrapper compiler's command line that compile (compile) or link (link).
instr_mpi_flags() {
  test -n "$[]1" || return 0
  instr_words=
  instr_previous=
  for instr_word in `"$[]1" -show 2>/dev/null`; do
    AS_CASE([$[]2:$instr_previous:$instr_word],
      [*:*:-pthread | compile:*:-I* | compile:*:-D* | compile:*:-fallow-*],
        [instr_words="$instr_words $instr_word"],
      [link:*:-L* | link:*:-l* | link:*:-Wl,-rpath* | link:-Wl,-rpath:*],
        [instr_words="$instr_words $instr_word"])
    instr_previous=$instr_word
  done
  echo $instr_words
}

# Prints the first of the named commands that lies beside an mpicc and is spelt like it.
instr_mpi_sibling() {
  instr_mpicc=$[]1
  shift
  for instr_name; do
    instr_path=`echo "$instr_mpicc" | sed "s|mpicc\(@<:@^/@:>@*\)\$|$instr_name\1|"`
    if test "$instr_path" != "$instr_mpicc" && test -x "$instr_path"; then
      echo "$instr_path"
      return
    fi
  done
}

# Prints the ABI of an mpicc, or nothing.
instr_mpi_abi() {
  printf '#include <mpi.h>\n#if defined OPEN_MPI\nabi=openmpi\n#elif defined MPICH\nabi=mpich\n#endif\n' |
    $CC -E `instr_mpi_flags "$[]1" compile` -x c - 2>/dev/null | sed -n 's/^abi=//p'
}

# Sets the variables that start with the given prefix from an mpicc.
instr_mpi_describe() {
  instr_cxx=`instr_mpi_sibling "$[]2" mpicxx mpic++`
  instr_fc=`instr_mpi_sibling "$[]2" mpifort mpif90`
  eval "$[]1_MPICC=\$[]2 $[]1_MPICXX=\$instr_cxx $[]1_MPIFC=\$instr_fc"
  eval "$[]1_MPIRUN=\`instr_mpi_sibling \"\$[]2\" mpirun mpiexec\`"
  eval "$[]1_CFLAGS=\`instr_mpi_flags \"\$[]2\" compile\`"
  eval "$[]1_LIBS=\`instr_mpi_flags \"\$[]2\" link\`"
  eval "$[]1_CXXLIBS=\`instr_mpi_flags \"\${instr_cxx:-\$[]2}\" link\`"
  eval "$[]1_FCFLAGS=\`instr_mpi_flags \"\$instr_fc\" compile\`"
  eval "$[]1_FCLIBS=\`instr_mpi_flags \"\$instr_fc\" link\`"
}

AS_CASE([$with_mpi],
  [no], [instr_mpi_candidates=],
  [yes | check], [instr_mpi_candidates="$MPICC mpicc mpicc.openmpi mpicc.mpich"],
  [instr_mpi_candidates=`echo "$with_mpi" | tr , ' '`])

AC_MSG_CHECKING([for MPI])
MPI_DEFAULT= MPI_MPICC= OPENMPI_MPICC= MPICH_MPICC= instr_mpi_found=
for instr_candidate in $instr_mpi_candidates; do
  instr_candidate=`command -v "$instr_candidate"` || continue
  instr_abi=`instr_mpi_abi "$instr_candidate"`
  AS_CASE([$instr_abi:$OPENMPI_MPICC:$MPICH_MPICC],
    [openmpi::*], [instr_mpi_describe OPENMPI "$instr_candidate"],
    [mpich:*:], [instr_mpi_describe MPICH "$instr_candidate"],
    [continue])
  instr_mpi_found="${instr_mpi_found:+$instr_mpi_found, }$instr_abi"
  AS_IF([test -z "$MPI_DEFAULT"], [
    MPI_DEFAULT=$instr_abi
    instr_mpi_describe MPI "$instr_candidate"])
done
AC_MSG_RESULT([${instr_mpi_found:-no}])
INSTR_SUMMARY([MPI], [${instr_mpi_found:-no}])
AS_CASE([$with_mpi:$MPI_DEFAULT],
  [no:* | check:*], [],
  [*:], [AC_MSG_ERROR([no mpicc of Open MPI or MPICH among: $instr_mpi_candidates])])

_INSTR_MPI_PUBLISH([OPENMPI], [Open MPI])
_INSTR_MPI_PUBLISH([MPICH], [MPICH])
_INSTR_MPI_PUBLISH([MPI], [the default MPI])
_INSTR_MPI_EXPORT([MPI_DEFAULT], [The ABI of the default MPI.])
])
