# What goes into the user's program: no libotf2, and no heap.
noinst_LTLIBRARIES += %D%/libcodec.la
%C%_libcodec_la_SOURCES = %D%/format/definition.h %D%/format/encode.c %D%/format/encode.h \
    %D%/format/cores.h \
    %D%/format/journal_format.c %D%/format/journal_format.h %D%/format/layout.c \
    %D%/format/layout.h %D%/format/live_format.h %D%/format/polls.h %D%/format/profile_format.h \
    %D%/format/script.h %D%/format/stacks_format.h %D%/format/unseen.h \
    %D%/format/records.h %D%/format/samples_format.h %D%/format/vocabulary.h %D%/format/wire.h \
    %D%/write/directory.c %D%/write/directory.h %D%/write/identity.c %D%/write/identity.h \
    %D%/write/journal.c %D%/write/journal.h %D%/write/process_dir.c %D%/write/process_dir.h \
    %D%/write/sums.c %D%/write/sums.h %D%/write/unload.c %D%/write/unload.h
%C%_libcodec_la_SOURCES += %D%/format/gaps.h %D%/windows/gap.c %D%/windows/plan.c \
    %D%/windows/plan.h %D%/windows/sieve.c %D%/windows/sieve.h %D%/windows/stream.c \
    %D%/windows/stream.h %D%/windows/tail.c %D%/windows/tail.h %D%/windows/tree.c %D%/windows/tree.h

# Reading and sealing. It holds libcodec and libsymbols; link common/libcommon.la after it.
noinst_LTLIBRARIES += %D%/libtrace.la
%C%_libtrace_la_SOURCES = %D%/read/decode.c %D%/read/decode.h %D%/read/decode_file.c \
    %D%/read/decoder_state.h %D%/read/library_errors.c %D%/read/library_errors.h \
    %D%/read/local_definitions.c %D%/read/local_definitions.h %D%/read/peers.c %D%/read/peers.h \
    %D%/read/profile_file.c %D%/read/profile_file.h %D%/read/read_definitions.c \
    %D%/read/read_system.c %D%/read/reader.c %D%/read/reader.h %D%/read/reading.h %D%/read/stack.c \
    %D%/read/stack.h %D%/read/storage.c %D%/read/storage.h %D%/read/walk.c %D%/read/walk.h \
    %D%/seal/copy.c %D%/seal/copy.h %D%/seal/journal_reader.c %D%/seal/journal_reader.h \
    %D%/seal/left_trees.c %D%/seal/left_trees.h %D%/seal/leftovers.c %D%/seal/leftovers.h \
    %D%/seal/listing.c %D%/seal/listing.h %D%/seal/liveness.c %D%/seal/liveness.h %D%/seal/load.c \
    %D%/seal/nesting.c %D%/seal/nesting.h %D%/seal/parallel.c %D%/seal/parallel.h \
    %D%/seal/pieces.c %D%/seal/pieces.h %D%/seal/recover.c %D%/seal/recover.h %D%/seal/repair.c \
    %D%/seal/repair.h %D%/seal/run.h %D%/seal/run_clock.c %D%/seal/run_samples.c \
    %D%/seal/samples.c %D%/seal/samples.h %D%/seal/seal.c %D%/seal/seal_memory.c %D%/seal/unify.c \
    %D%/seal/unify_code.c %D%/seal/unify_communication.c %D%/seal/write_definitions.c
%C%_libtrace_la_SOURCES += %D%/read/eztrace.c %D%/read/stacks.c %D%/read/stacks.h \
    %D%/seal/run_stacks.c %D%/seal/stack_log.c %D%/seal/stack_log.h %D%/seal/stack_names.c \
    %D%/seal/stack_names.h %D%/seal/tails.c %D%/seal/tails.h
%C%_libtrace_la_LIBADD = %D%/libcodec.la symbols/libsymbols.la $(OTF2_LIBS) $(JANSSON_LIBS) -lm
