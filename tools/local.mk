bin_PROGRAMS += %D%/instr
INSTR_COMMANDS = variables
%C%_instr_SOURCES = %D%/command.c %D%/command.h %D%/main.c %D%/variables.c
%C%_instr_LDADD =

include %D%/trace.mk
include %D%/measurement.mk
include %D%/compiler.mk
include %D%/rewriter.mk
include %D%/mpi.mk
include %D%/cube.mk
include %D%/viewer.mk
include %D%/blas.mk
include %D%/machine.mk
include %D%/offload.mk

%C%_instr_LDADD += common/libcommon.la -lm

GENERATED += %D%/commands.def
%D%/commands.def: Makefile
	@$(MKDIR_P) $(@D)
	@printf 'X(%s)\n' $(INSTR_COMMANDS) | LC_ALL=C sort >$@.new
	@$(REPLACE_IF_CHANGED)
