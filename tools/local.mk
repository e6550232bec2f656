bin_PROGRAMS += %D%/instr
INSTR_COMMANDS =
%C%_instr_SOURCES = %D%/main.c
%C%_instr_LDADD =

include %D%/blas/local.mk
include %D%/counters/local.mk
include %D%/cut/local.mk
include %D%/diff/local.mk
include %D%/doctor/local.mk
include %D%/dump/local.mk
include %D%/export/local.mk
include %D%/keeper/local.mk
include %D%/machine/local.mk
include %D%/merge/local.mk
include %D%/offload/local.mk
include %D%/plugin/local.mk
include %D%/recover/local.mk
include %D%/report/local.mk
include %D%/rewrite/local.mk
include %D%/run/local.mk
include %D%/scaling/local.mk
include %D%/score/local.mk
include %D%/support/local.mk
include %D%/variables/local.mk

%C%_instr_LDADD += $(ANALYZER_LIBS) $(JANSSON_LIBS) -lm

GENERATED += %D%/commands.def
%D%/commands.def: Makefile
	@$(MKDIR_P) $(@D)
	@printf 'X(%s)\n' $(INSTR_COMMANDS) | LC_ALL=C sort >$@.new
	@$(REPLACE_IF_CHANGED)
