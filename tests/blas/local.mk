SCRIPT_TESTS += %D%/observe.bats %D%/database.bats
EXTRA_DIST += %D%/blas.bash %D%/backend.c %D%/conventions.f90 %D%/every-routine.py %D%/host.c \
    %D%/program.c %D%/unusual.c examples/blas/tiled-qr.c

FUZZ_TARGETS += tests/fuzz/blas_shape
tests_fuzz_blas_shape_SOURCES = tests/fuzz/blas_shape.c tools/blas/shape.c tools/blas/trial.c
tests_fuzz_blas_shape_LDADD = wrappers/blas/libroutines.la common/libcommon.la $(JANSSON_LIBS) -ldl -lm
tests_fuzz_blas_shape_LDFLAGS = $(FUZZ_LDFLAGS)

if HAVE_SQLITE
FUZZ_TARGETS += tests/fuzz/blas_calls
endif
tests_fuzz_blas_calls_SOURCES = tests/fuzz/blas_calls.c tools/support/command.c tools/blas/advise.c \
    tools/blas/export.c tools/blas/logs.c tools/blas/shape.c tools/blas/store.c tools/blas/timeline.c
tests_fuzz_blas_calls_LDADD = $(tests_fuzz_blas_shape_LDADD) $(SQLITE_LIBS)
tests_fuzz_blas_calls_LDFLAGS = $(FUZZ_LDFLAGS)
