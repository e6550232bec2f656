INSTR_COMMANDS += machine
tools_instr_SOURCES += %D%/crew.c %D%/crew.h %D%/kernels.c %D%/kernels.h %D%/kernels.inc \
    %D%/main.c %D%/measure.c %D%/measure.h %D%/processor.c %D%/processor.h
tools_instr_LDADD += $(HWLOC_LIBS)
