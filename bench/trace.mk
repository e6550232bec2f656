BENCHMARKS += %D%/sealing.sh
