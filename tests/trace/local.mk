TRACE_TEST_LIBS = trace/libtrace.la common/libcommon.la

SCRIPT_TESTS += %D%/properties.bats %D%/reading.bats %D%/recover.bats %D%/score.bats
SCRIPT_TESTS += %D%/programs.bats

# Benchmarks use these too.
noinst_PROGRAMS += %D%/describe %D%/thin
%C%_thin_LDADD = $(TRACE_TEST_LIBS)
check_PROGRAMS += %D%/addresses %D%/judge
%C%_addresses_LDADD = tests/generator/libwriter.la $(TRACE_TEST_LIBS)
%C%_describe_LDADD = $(TRACE_TEST_LIBS)
%C%_judge_SOURCES = %D%/judge.c %D%/reference.c %D%/reference.h
%C%_judge_LDADD = cube/libcube.la $(TRACE_TEST_LIBS) -lm

if HAVE_CMOCKA
UNIT_TESTS += %D%/codec %D%/sealing
%C%_codec_SOURCES = %D%/codec.c %D%/library.c %D%/library.h %D%/scratch.h
%C%_codec_LDADD = tests/generator/libwriter.la $(TRACE_TEST_LIBS) $(CMOCKA_LIBS)
%C%_sealing_LDADD = tests/generator/libwriter.la $(TRACE_TEST_LIBS) $(CMOCKA_LIBS)
endif

FUZZ_TARGETS += tests/fuzz/decoder tests/fuzz/journal
tests_fuzz_decoder_LDADD = $(TRACE_TEST_LIBS)
tests_fuzz_decoder_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_journal_LDADD = $(TRACE_TEST_LIBS)
tests_fuzz_journal_LDFLAGS = $(FUZZ_LDFLAGS)
