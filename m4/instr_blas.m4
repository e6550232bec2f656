# The adapter needs no BLAS at build time. SQLite goes into the command alone.
AC_DEFUN([INSTR_CHECK_BLAS], [
    INSTR_OPTIONAL_PACKAGE([SQLITE], [sqlite], [sqlite3 >= 3.26],
                           [the database of BLAS calls])
])
