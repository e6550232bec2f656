# PAPI is loaded at run time, so only its header and its directory matter here.
AC_DEFUN([INSTR_CHECK_COUNTERS], [
    INSTR_OPTIONAL_PACKAGE([PAPI], [papi], [papi >= 5.6], [hardware counters])
    AS_IF([test "$have_papi" = yes], [papi_libdir=`$PKG_CONFIG --variable=libdir papi`])
    AC_DEFINE_UNQUOTED([INSTR_PAPI_LIBDIR], ["$papi_libdir"],
                       [Where to look for PAPI if the loader does not find it.])
])
