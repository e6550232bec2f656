# A benchmark is a script that sources bench/lib.sh. BENCH_TARGETS are the programs built for them.
# One alone: make bench BENCHMARKS=bench/NAME.sh
BENCHMARKS = %D%/sealing.sh %D%/probe.sh %D%/overhead.sh %D%/probe-off.sh %D%/mpi.sh %D%/omp.sh \
    %D%/analyzer.sh %D%/counters.sh %D%/viewer.sh %D%/blas.sh %D%/machine.sh %D%/footprint.sh \
    %D%/start.sh %D%/io.sh %D%/scoreboard.sh
BENCHMARKS += %D%/python.sh %D%/stacks.sh %D%/budget.sh %D%/scaling.sh
EXTRA_DIST += %D%/python-loops.py %D%/stacks.c
BENCH_TARGETS = %D%/dgemm %D%/read-libotf2 %D%/viewer-result
%C%_dgemm_LDADD = -ldl
%C%_read_libotf2_LDADD = $(OTF2_LIBS)
%C%_viewer_result_LDADD = cube/libcube.la common/libcommon.la
EXTRA_%C%_viewer_result_DEPENDENCIES = tests/viewer/make-result
EXTRA_PROGRAMS += $(BENCH_TARGETS)
EXTRA_DIST += $(BENCHMARKS) %D%/lib.sh %D%/blas-ddot.c %D%/counters.c %D%/measurement \
    %D%/mpi-calls.c %D%/omp-constructs.c %D%/probe-off.c %D%/start %D%/viewer.mjs
EXTRA_DIST += %D%/io-calls.c %D%/libgomp-region.c

.PHONY: bench
bench: stage
	@$(MAKE) $(AM_MAKEFLAGS) $(BENCH_TARGETS) tests/env.sh
	@. tests/env.sh; status=0; for script in $(BENCHMARKS); do \
	    echo "== $$script"; bash $(top_srcdir)/$$script || status=1; \
	done; exit $$status
