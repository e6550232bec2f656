INSTR_COMMANDS += offload
tools_instr_SOURCES += %D%/blas_recording.c %D%/evidence.c %D%/evidence.h %D%/join.c %D%/join.h \
    %D%/json.c %D%/main.c %D%/print.c %D%/reasons.c %D%/report.c %D%/report.h %D%/verdict.c \
    %D%/verdict.h

include %D%/memory/local.mk
include %D%/mix/local.mk
include %D%/model/local.mk

targetsdir = $(pkgdatadir)/targets
dist_targets_DATA = %D%/targets/fpga.target %D%/targets/gpu.target %D%/targets/vector.target
