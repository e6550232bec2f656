BENCHMARKS += bench/viewer.sh
BENCH_TARGETS += bench/viewer-result
EXTRA_DIST += bench/viewer.mjs
bench_viewer_result_SOURCES = bench/viewer-result.c
bench_viewer_result_LDADD = cube/libcube.la common/libcommon.la
EXTRA_bench_viewer_result_DEPENDENCIES = tests/viewer/make-result
