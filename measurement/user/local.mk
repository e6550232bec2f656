pkginclude_HEADERS += include/instr/instr.h include/instr/instr.F90
measurement_libinstr_la_SOURCES += \
    %D%/echo.c %D%/echo.h \
    %D%/fortran.c \
    %D%/interface.c %D%/interface.h \
    %D%/nesting.c %D%/nesting.h
EXTRA_DIST += examples/cg-poisson.c
