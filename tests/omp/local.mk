SCRIPT_TESTS += %D%/constructs.bats %D%/pthreads.bats %D%/tasks.bats
EXTRA_DIST += %D%/omp.bash %D%/constructs.c %D%/serial-tail.c %D%/tasks.c %D%/thread-ends.c \
    %D%/threads.cpp
