BENCHMARKS += %D%/blas.sh
EXTRA_DIST += %D%/blas-ddot.c
