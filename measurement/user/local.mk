pkginclude_HEADERS += include/instr/instr.h include/instr/instr.F90 include/instr/topology.h
measurement_libinstr_la_SOURCES += %D%/echo.c %D%/echo.h %D%/fortran.c %D%/interface.c \
    %D%/nesting.c %D%/nesting.h %D%/topology.c
EXTRA_DIST += examples/cg-poisson.c
