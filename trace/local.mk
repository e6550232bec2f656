# What goes into the user's program: no libotf2, and nothing from common/.
noinst_LTLIBRARIES += %D%/libcodec.la
%C%_libcodec_la_SOURCES = \
    %D%/definition.h \
    %D%/encode.c %D%/encode.h \
    %D%/identity.c %D%/identity.h \
    %D%/journal.c %D%/journal.h \
    %D%/journal_format.c %D%/journal_format.h \
    %D%/layout.c %D%/layout.h \
    %D%/sums.c %D%/sums.h \
    %D%/phrase.h %D%/profile_format.h %D%/records.h %D%/samples_format.h \
    %D%/vocabulary.h %D%/wire.h

# Reading and sealing. It holds libcodec; link common/libcommon.la after it.
noinst_LTLIBRARIES += %D%/libtrace.la
%C%_libtrace_la_SOURCES = \
    %D%/binary.c %D%/binary.h \
    %D%/decode.c %D%/decode.h %D%/decode_file.c %D%/decoder_state.h \
    %D%/demangle.c %D%/symbols.c %D%/symbols.h \
    %D%/journal_reader.c %D%/journal_reader.h \
    %D%/left_trees.c %D%/left_trees.h \
    %D%/library_errors.c %D%/library_errors.h \
    %D%/liveness.c %D%/liveness.h \
    %D%/local_definitions.c %D%/local_definitions.h \
    %D%/nesting.c %D%/nesting.h \
    %D%/peers.c %D%/peers.h \
    %D%/profile_file.c %D%/profile_file.h \
    %D%/read_definitions.c %D%/read_system.c %D%/reader.c %D%/reader.h %D%/reading.h \
    %D%/recover.c %D%/recover.h \
    %D%/repair.c %D%/repair.h \
    %D%/run.h %D%/run_clock.c %D%/seal.c %D%/seal_memory.c %D%/write_definitions.c \
    %D%/run_samples.c %D%/samples.c %D%/samples.h \
    %D%/storage.c %D%/storage.h \
    %D%/unclaimed.c %D%/unclaimed.h \
    %D%/unify.c %D%/unify_code.c %D%/unify_communication.c
%C%_libtrace_la_LIBADD = %D%/libcodec.la $(OTF2_LIBS) $(LIBDW_LIBS) $(JANSSON_LIBS) -ldl
