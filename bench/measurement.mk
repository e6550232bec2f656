BENCHMARKS += bench/probe.sh
EXTRA_DIST += bench/measurement/batches.c bench/measurement/calls.c
