SCRIPT_TESTS += %D%/events.bats %D%/malloc.bats %D%/petsc.bats %D%/summary.bats
EXTRA_DIST += %D%/user.bash %D%/allocations.cpp %D%/events.c %D%/events.f90 %D%/guards.cpp \
    %D%/laplace.c
