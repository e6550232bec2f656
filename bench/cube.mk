BENCHMARKS += bench/counters.sh
EXTRA_DIST += bench/counters.c
