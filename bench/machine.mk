BENCHMARKS += %D%/machine.sh
BENCH_TARGETS += %D%/dgemm
%C%_dgemm_LDADD = -ldl
