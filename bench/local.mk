# A benchmark is a script that sources bench/lib.sh. Its own programs are built for it:
#     BENCHMARKS += bench/NAME.sh
#     BENCH_TARGETS += bench/NAME
# One alone: make bench BENCHMARKS=bench/NAME.sh
BENCHMARKS =
BENCH_TARGETS =
EXTRA_PROGRAMS += $(BENCH_TARGETS)
EXTRA_DIST += $(BENCHMARKS) %D%/lib.sh

.PHONY: bench
bench: stage
	@$(MAKE) $(AM_MAKEFLAGS) $(BENCH_TARGETS) tests/env.sh
	@. tests/env.sh; status=0; for script in $(BENCHMARKS); do \
	    echo "== $$script"; bash $(top_srcdir)/$$script || status=1; \
	done; exit $$status

include %D%/trace.mk
include %D%/measurement.mk
include %D%/compiler.mk
include %D%/mpi.mk
include %D%/omp.mk
include %D%/analyzer.mk
include %D%/cube.mk
include %D%/viewer.mk
include %D%/blas.mk
include %D%/machine.mk
include %D%/footprint.mk
