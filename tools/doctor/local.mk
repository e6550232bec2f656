INSTR_COMMANDS += doctor
tools_instr_SOURCES += %D%/doctor.c %D%/doctor.h %D%/machine.c %D%/toolchain.c %D%/trial.c
tools_instr_LDADD += instrumenter/driver/libtoolchain.la
