EXTRA_DIST += %D%/example.h %D%/example.inc \
    %D%/critical-contention.c %D%/critical-contention.f90 \
    %D%/flush.c %D%/flush.f90 \
    %D%/fork.c %D%/fork.f90 \
    %D%/idle-threads.c %D%/idle-threads.f90 \
    %D%/limited-parallelism.c %D%/limited-parallelism.f90 \
    %D%/lock-contention.c %D%/lock-contention.f90 \
    %D%/ordered.c %D%/ordered.f90 \
    %D%/tasks-in-barrier.c %D%/tasks-in-barrier.f90 \
    %D%/taskwait.c %D%/taskwait.f90 \
    %D%/wait-at-barrier.c %D%/wait-at-barrier.f90 \
    %D%/wait-at-implicit-barrier.c %D%/wait-at-implicit-barrier.f90
