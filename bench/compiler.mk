BENCHMARKS += %D%/probe-off.sh
EXTRA_DIST += %D%/probe-off.c
