SCRIPT_TESTS += %D%/commands.bats
CUBE_TEST_LIBS = cube/libcube.la common/libcommon.la

if HAVE_CMOCKA
UNIT_TESTS += %D%/hierarchy %D%/properties %D%/published %D%/rows
%C%_rows_LDADD = $(CUBE_TEST_LIBS) $(CMOCKA_LIBS)
%C%_hierarchy_LDADD = $(CUBE_TEST_LIBS) $(CMOCKA_LIBS)
%C%_properties_SOURCES = %D%/properties.c %D%/random_cube.c %D%/random_cube.h %D%/cnodes.h
%C%_properties_LDADD = $(CUBE_TEST_LIBS) $(CMOCKA_LIBS)
%C%_published_LDADD = $(CUBE_TEST_LIBS) $(CMOCKA_LIBS)
endif

FUZZ_TARGETS += tests/fuzz/cubex tests/fuzz/spec
tests_fuzz_cubex_LDADD = $(CUBE_TEST_LIBS)
tests_fuzz_cubex_LDFLAGS = $(FUZZ_LDFLAGS)
tests_fuzz_spec_LDADD = $(CUBE_TEST_LIBS)
tests_fuzz_spec_LDFLAGS = $(FUZZ_LDFLAGS)
