SCRIPT_TESTS += %D%/files.bats %D%/jobs.bats %D%/processes.bats %D%/profile.bats %D%/recording.bats \
    %D%/selection.bats %D%/survival.bats %D%/unfiltered.bats %D%/cores.bats
EXTRA_DIST += %D%/cores.c %D%/job.c %D%/no_counters.c %D%/subject.bash %D%/unfiltered.cpp

check_PROGRAMS += %D%/programs/subject %D%/programs/call-paths %D%/programs/killer
%C%_programs_subject_SOURCES = %D%/subject/adapters.c %D%/subject/endings.c %D%/subject/main.c \
    %D%/subject/processes.c %D%/subject/subject.h %D%/subject/threads.c %D%/subject/visits.c
%C%_programs_subject_LDADD = measurement/libinstr.la -lm
# Its search path yields to LD_LIBRARY_PATH, by which the tests choose the installed library.
%C%_programs_subject_LDFLAGS = $(AM_LDFLAGS) -no-install -Wl,--enable-new-dtags
%C%_programs_call_paths_SOURCES = %D%/call_paths.c
%C%_programs_call_paths_LDADD = trace/libtrace.la common/libcommon.la
%C%_programs_killer_SOURCES = %D%/killer.c

FUZZ_TARGETS += tests/fuzz/profile
tests_fuzz_profile_LDADD = trace/libtrace.la common/libcommon.la
tests_fuzz_profile_LDFLAGS = $(FUZZ_LDFLAGS)
