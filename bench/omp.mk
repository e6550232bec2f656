BENCHMARKS += %D%/omp.sh
EXTRA_DIST += %D%/omp-constructs.c
