EXTRA_DIST += %D%/mpi-calls.c
BENCHMARKS += %D%/mpi.sh
