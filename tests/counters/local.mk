SCRIPT_TESTS += %D%/counters.bats %D%/doubts.bats %D%/events.bats
EXTRA_DIST += %D%/counted.c %D%/crowd.c %D%/native_names.c
if HAVE_PAPI
TEST_SETTINGS += HAVE_PAPI=yes
endif

if HAVE_CMOCKA
UNIT_TESTS += %D%/machine
%C%_machine_SOURCES = %D%/machine.c tools/counters/plan.c
%C%_machine_LDADD = measurement/counters/libcounters.la common/libcommon.la $(CMOCKA_LIBS)
endif
