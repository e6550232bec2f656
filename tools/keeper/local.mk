# Every process with memory buffers starts one, so it needs the C library alone.
keeperdir = $(pkglibdir)
keeper_PROGRAMS = %D%/instr-keeper
%C%_instr_keeper_SOURCES = %D%/main.c
%C%_instr_keeper_LDADD = trace/libcodec.la common/libcommon.la
%C%_instr_keeper_LDFLAGS = $(AM_LDFLAGS) -Wl,--gc-sections
