BENCHMARKS += bench/probe.sh bench/overhead.sh
EXTRA_DIST += bench/measurement/batches.c bench/measurement/calls.c bench/measurement/turns.c
