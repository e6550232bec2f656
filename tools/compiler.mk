INSTR_COMMANDS += doctor
tools_instr_SOURCES += \
    %D%/doctor/doctor.c %D%/doctor/doctor.h \
    %D%/doctor/machine.c \
    %D%/doctor/toolchain.c \
    %D%/doctor/trial.c
tools_instr_LDADD += instrumenter/libtoolchain.la
