BENCHMARKS += %D%/footprint.sh
