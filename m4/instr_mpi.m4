# Finds Open MPI and MPICH through their wrapper compilers, or takes one MPI's flags by hand. Both
# ABIs may be present. The wrapper compilers of instr ask an mpicc again each time that they run.
#
# For each ABI (OPENMPI, MPICH):
#   the conditional HAVE_<ABI>
#   <ABI>_MPICC, _MPIFC, _MPIRUN   the MPI's own commands, by full path; empty if missing
#   <ABI>_CFLAGS, _LIBS            to compile and link C
# MPI_DEFAULT is the ABI that was found first ("openmpi", "mpich" or ""), and MPI_CFLAGS are its.

# _INSTR_MPI_PUBLISH(ABI, TITLE)
AC_DEFUN([_INSTR_MPI_PUBLISH], [
AC_SUBST([$1_MPICC])
AC_SUBST([$1_MPIFC])
AC_SUBST([$1_MPIRUN])
AC_SUBST([$1_CFLAGS])
AC_SUBST([$1_LIBS])
AC_DEFINE_UNQUOTED([INSTR_$1_MPICC], ["$$1_MPICC"], [The C compiler of $2.])
AM_CONDITIONAL([HAVE_$1], [test "$instr_has_$1" = yes])
])

AC_DEFUN([INSTR_CHECK_MPI], [
AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi=MPICC,...],
    [the mpicc of each MPI to support, the default first @<:@search the PATH@:>@])],
  [], [with_mpi=check])
AC_ARG_VAR([MPI_CFLAGS], [for an MPI without mpicc: the flags that find mpi.h])
AC_ARG_VAR([MPI_LIBS], [for an MPI without mpicc: the flags that link C])
AC_ARG_VAR([MPI_FCFLAGS], [for an MPI without mpicc: the flags that find its Fortran modules])
AC_ARG_VAR([MPI_FCLIBS], [for an MPI without mpicc: the flags that link Fortran])

# Prints the words of a command line that compile (compile) or link (link), without their quotes.
instr_mpi_flags() {
  printf '%s\n' "$[]2" | sed -n '/\(^\| \)-@<:@IlL@:>@/p' | xargs printf '%s\n' 2>/dev/null |
  while IFS= read -r instr_word; do
    AS_CASE([$instr_word], [-I | -L | -l | -D], [read -r instr_value; instr_word=$instr_word$instr_value])
    AS_CASE([$[]1:$instr_word],
      [*:-I*' '* | *:-L*' '*], [printf ' %s' blank-in-path],
      [*:-pthread | compile:-I* | compile:-D* | link:-l* | link:/*/libmpi* | link:-L/usr/lib* | link:-L/lib*],
        [printf ' %s' "$instr_word"],
      [link:-L*], [printf ' %s' "$instr_word -Wl,--enable-new-dtags,-rpath,${instr_word@%:@-L}"])
  done | sed 's/^ //'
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

# instr_mpi_add COMMAND_LINE MPICC: takes that MPI, unless one of its ABI was taken before.
# Fails if it has neither ABI.
instr_mpi_add() {
  instr_cflags=`instr_mpi_flags compile "$[]1"`
  instr_libs=`instr_mpi_flags link "$[]1"`
  AS_CASE([$instr_cflags$instr_libs], [*blank-in-path*],
    [AC_MSG_ERROR([make cannot take a directory with a blank in its name, as in: $[]1
Reach this MPI through a symbolic link, and give MPI_CFLAGS and MPI_LIBS.])])
  instr_abi=`printf '%s\n' '#include <mpi.h>' '#if defined OPEN_MPI' 'abi=openmpi' \
      '#elif defined MPICH || defined MPICH_VERSION' 'abi=mpich' '#endif' |
    $CC -E $instr_cflags -x c - 2>&AS_MESSAGE_LOG_FD | sed -n 's/^abi=//p'`
  test -n "$instr_abi" || return 1
  instr_prefix=`echo $instr_abi | tr a-z A-Z`
  eval "test -z \"\$instr_has_$instr_prefix\"" || return 0

  eval "instr_has_$instr_prefix=yes ${instr_prefix}_MPICC=\$[]2"
  eval "${instr_prefix}_CFLAGS=\$instr_cflags ${instr_prefix}_LIBS=\$instr_libs"
  eval "${instr_prefix}_MPIFC=\`instr_mpi_sibling \"\$[]2\" mpifort mpif90\`"
  eval "${instr_prefix}_MPIRUN=\`instr_mpi_sibling \"\$[]2\" mpirun mpiexec\`"
  instr_mpi_found="${instr_mpi_found:+$instr_mpi_found, }$instr_abi (${[]2:-flags by hand})"
  test -n "$MPI_DEFAULT" || MPI_DEFAULT=$instr_abi MPI_CFLAGS=$instr_cflags
}

# Prints its argument as the inside of a C string.
instr_mpi_quote() {
  printf '%s\n' "$[]1" | sed 's/@<:@\\"@:>@/\\&/g'
}

AC_MSG_CHECKING([for MPI])
MPI_DEFAULT= instr_has_OPENMPI= instr_has_MPICH= instr_mpi_found=
instr_mpi_by_hand= instr_mpi_fortran_by_hand=
AS_IF([test "$with_mpi" != no && test -n "$MPI_CFLAGS$MPI_LIBS"], [
  test -n "$MPI_LIBS" || AC_MSG_ERROR([MPI_CFLAGS is given, but not MPI_LIBS])
  instr_mpi_by_hand=`instr_mpi_quote "$MPI_CFLAGS $MPI_LIBS"`
  instr_mpi_fortran_by_hand=`instr_mpi_quote "$MPI_FCFLAGS $MPI_FCLIBS"`
  instr_mpi_add "$MPI_CFLAGS $MPI_LIBS" "" ||
    AC_MSG_ERROR([MPI_CFLAGS ($MPI_CFLAGS) lead to no mpi.h with the ABI of Open MPI or MPICH])])

AS_CASE([$with_mpi],
  [no], [],
  [yes | check], [
    for instr_candidate in $MPICC mpicc mpicc.openmpi mpicc.mpich; do
      instr_candidate=`command -v "$instr_candidate"` &&
        instr_mpi_add "`"$instr_candidate" -show 2>&AS_MESSAGE_LOG_FD`" "$instr_candidate"
    done
    test "$with_mpi:$MPI_DEFAULT" != yes: ||
      AC_MSG_ERROR([no mpicc of Open MPI or MPICH is on the PATH])],
  [for instr_given in `echo "$with_mpi" | tr , ' '`; do
     instr_candidate=`command -v "$instr_given"` ||
       AC_MSG_ERROR([--with-mpi names $instr_given, which is no command])
     instr_mpi_add "`"$instr_candidate" -show 2>&AS_MESSAGE_LOG_FD`" "$instr_candidate" ||
       AC_MSG_ERROR(['$instr_given -show' leads to no mpi.h with the ABI of Open MPI or MPICH.
For an MPI without mpicc, give MPI_CFLAGS and MPI_LIBS instead.])
   done])
AC_MSG_RESULT([${instr_mpi_found:-no}])
INSTR_SUMMARY([MPI], [${instr_mpi_found:-no}])

_INSTR_MPI_PUBLISH([OPENMPI], [Open MPI])
_INSTR_MPI_PUBLISH([MPICH], [MPICH])
AC_SUBST([MPI_DEFAULT])
AC_DEFINE_UNQUOTED([INSTR_MPI_DEFAULT], ["$MPI_DEFAULT"], [The ABI of the default MPI.])
AC_DEFINE_UNQUOTED([INSTR_MPI_BY_HAND], ["$instr_mpi_by_hand"],
  [The flags for C of an MPI without mpicc.])
AC_DEFINE_UNQUOTED([INSTR_MPI_FORTRAN_BY_HAND], ["$instr_mpi_fortran_by_hand"],
  [Its flags for Fortran.])
])
