SCRIPT_TESTS += %D%/kernels.bats %D%/parallel.bats %D%/stored.bats
EXTRA_DIST += %D%/footprint.bash %D%/programs

if HAVE_CMOCKA
UNIT_TESTS += %D%/bytes
%C%_bytes_SOURCES = %D%/bytes.c wrappers/footprint/bitmap.c wrappers/footprint/bytes.c \
    wrappers/footprint/hot.c wrappers/footprint/pool.c wrappers/footprint/table.c
# Flags of its own give it objects of its own, apart from those that Libtool builds.
%C%_bytes_CPPFLAGS = $(AM_CPPFLAGS)
%C%_bytes_LDADD = common/libcommon.la $(CMOCKA_LIBS)
endif

FUZZ_TARGETS += tests/fuzz/memory
tests_fuzz_memory_SOURCES = tests/fuzz/memory.c tools/offload/memory/footprint.c \
    tools/offload/memory/json.c tools/offload/memory/read.c tools/offload/memory/text.c \
    tools/offload/memory/growth.c
tests_fuzz_memory_LDADD = common/libcommon.la $(JANSSON_LIBS) -lm
tests_fuzz_memory_LDFLAGS = $(FUZZ_LDFLAGS)
