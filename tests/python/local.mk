SCRIPT_TESTS += %D%/estimates.bats %D%/python.bats
EXTRA_DIST += %D%/callers.py %D%/events.py %D%/guest.py %D%/host.c %D%/lines.py %D%/solver.py \
    %D%/files.py %D%/waits.py

FUZZ_TARGETS += tests/fuzz/python_lines
tests_fuzz_python_lines_SOURCES = tests/fuzz/python_lines.c wrappers/python/lines.c \
    wrappers/python/memory.c
tests_fuzz_python_lines_CPPFLAGS = $(AM_CPPFLAGS)
tests_fuzz_python_lines_LDFLAGS = $(FUZZ_LDFLAGS)
