tools_instr_SOURCES += %D%/offload/commands.h %D%/offload/share.c %D%/offload/share.h \
    %D%/offload/target.c %D%/offload/target.h

targetsdir = $(pkgdatadir)/targets
dist_targets_DATA = %D%/offload/targets/fpga.target %D%/offload/targets/gpu.target \
    %D%/offload/targets/vector.target

# The instruction mix.
tools_instr_SOURCES += %D%/offload/mix.c %D%/offload/mix.h %D%/offload/mix_command.c \
    %D%/offload/mix_count.c %D%/offload/mix_count.h %D%/offload/mix_decode.c \
    %D%/offload/mix_decode.h %D%/offload/mix_reader.h
tools_instr_LDADD += $(ZYDIS_LIBS)

# Memory runs.
tools_instr_SOURCES += %D%/offload/footprint.c %D%/offload/footprint.h \
    %D%/offload/footprint_command.c %D%/offload/footprint_json.c %D%/offload/footprint_read.c \
    %D%/offload/footprint_report.h %D%/offload/footprint_text.c \
    %D%/offload/growth.c %D%/offload/growth.h

# The projection and the verdict.
INSTR_COMMANDS += offload
tools_instr_SOURCES += %D%/offload/blas_recording.c %D%/offload/evidence.c %D%/offload/evidence.h \
    %D%/offload/join.c %D%/offload/join.h \
    %D%/offload/json.c %D%/offload/main.c %D%/offload/model.c %D%/offload/model.h \
    %D%/offload/print.c %D%/offload/projection.c %D%/offload/projection.h %D%/offload/reasons.c \
    %D%/offload/report.c %D%/offload/report.h %D%/offload/verdict.c %D%/offload/verdict.h
