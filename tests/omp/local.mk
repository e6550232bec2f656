SCRIPT_TESTS += %D%/constructs.bats %D%/kokkos.bats %D%/libgomp.bats %D%/pthreads.bats \
    %D%/races.bats %D%/tasks.bats
EXTRA_DIST += %D%/omp.bash %D%/constructs.c %D%/serial-tail.c %D%/tasks.c %D%/thread-ends.c \
    %D%/threads.cpp %D%/ordering.c %D%/logging-thread.c %D%/resizes.c %D%/target.c \
    %D%/entries.c %D%/half-rewritten.c %D%/plugin.c %D%/plugin-host.c %D%/task-data.cpp \
    %D%/kokkos-mock.c %D%/kokkos-user.c
TEST_SETTINGS += OMPT_CFLAGS='$(OMPT_CFLAGS)' LIBOMP='$(LIBOMP)'
