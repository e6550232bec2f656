BENCHMARKS += bench/analyzer.sh
BENCH_TARGETS += bench/read-libotf2
bench_read_libotf2_LDADD = $(OTF2_LIBS)
