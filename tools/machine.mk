INSTR_COMMANDS += machine
tools_instr_SOURCES += \
    tools/machine/crew.c tools/machine/crew.h \
    tools/machine/kernels.c tools/machine/kernels.h tools/machine/kernels.inc \
    tools/machine/main.c \
    tools/machine/measure.c tools/machine/measure.h \
    tools/machine/processor.c tools/machine/processor.h \
    tools/report/roofline.c
tools_instr_LDADD += $(ANALYZER_LIBS)
