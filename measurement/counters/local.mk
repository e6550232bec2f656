# Finding and reading counters, for both the measurement and `instr counters`.
noinst_LTLIBRARIES += %D%/libcounters.la
%C%_libcounters_la_SOURCES = \
    %D%/counter.h \
    %D%/kernel.c %D%/kernel.h \
    %D%/library.h \
    %D%/modifier.c %D%/modifier.h \
    %D%/pmu.c %D%/pmu.h \
    %D%/reader.c %D%/reader.h \
    %D%/wish.c %D%/wish.h
%C%_libcounters_la_CPPFLAGS = $(AM_CPPFLAGS) $(PAPI_CFLAGS)
%C%_libcounters_la_LIBADD = -ldl
if HAVE_PAPI
%C%_libcounters_la_SOURCES += %D%/library.c
else
%C%_libcounters_la_SOURCES += %D%/library_absent.c
endif
LINT_CFLAGS += $(PAPI_CFLAGS)

measurement_libinstr_la_SOURCES += %D%/source.c
measurement_libinstr_la_LIBADD += %D%/libcounters.la
