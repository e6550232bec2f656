# Which functions get probes, and their names.
noinst_LTLIBRARIES += %D%/libprobes.la
%C%_libprobes_la_SOURCES = \
    %D%/probes/calls.def \
    %D%/probes/region.hpp \
    %D%/probes/selection.c %D%/probes/selection.h

# These become part of the user's programs, so they take none of this build's flags.
bindingdir = $(pkglibdir)/link
binding_DATA = %D%/probes/bind-calls.o %D%/probes/bind-pomp.o
EXTRA_DIST += %D%/probes/binding.c
CLEANFILES += $(binding_DATA)
$(binding_DATA): $(srcdir)/%D%/probes/binding.c $(srcdir)/%D%/probes/calls.def
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)case $@ in *pomp.o) part=-DFOR_POMP ;; *) part= ;; esac; \
	    $(CC) -std=gnu11 -D_GNU_SOURCE -I$(top_srcdir) -O2 -fPIC -w $$part \
	    -c $(srcdir)/%D%/probes/binding.c -o $@

# A plugin finds the compiler's symbols in the process that loads it.
PLUGIN_CXXFLAGS = -std=gnu++17 -Wall -Wextra $(WERROR) -fvisibility=hidden -fno-exceptions
PLUGIN_LDFLAGS = -module -avoid-version -Wl,--gc-sections $(HIDE_LIBIBERTY)
PLUGIN_LIBS = %D%/libprobes.la symbols/libnames.la common/libcommon.la
LINT_CXXFLAGS += $(LLVM_PLUGIN_CXXFLAGS) $(GCC_PLUGIN_CXXFLAGS)

if HAVE_LLVM_PLUGIN
pkglib_LTLIBRARIES += %D%/instr_llvm.la
%C%_instr_llvm_la_SOURCES = \
    %D%/llvm/flang.cpp \
    %D%/llvm/functions.cpp \
    %D%/llvm/jumps.cpp \
    %D%/llvm/loops.cpp %D%/llvm/loops.hpp \
    %D%/llvm/memory/accesses.cpp %D%/llvm/memory/accesses.hpp \
    %D%/llvm/memory/calls.cpp %D%/llvm/memory/calls.hpp \
    %D%/llvm/memory/pass.cpp \
    %D%/llvm/memory/recurrences.cpp %D%/llvm/memory/recurrences.hpp \
    %D%/llvm/memory/sweeps.cpp %D%/llvm/memory/sweeps.hpp \
    %D%/llvm/memory/variables.cpp %D%/llvm/memory/variables.hpp \
    %D%/llvm/memory/work.cpp %D%/llvm/memory/work.hpp \
    %D%/llvm/passes.hpp \
    %D%/llvm/plugin.cpp \
    %D%/llvm/probes.cpp %D%/llvm/probes.hpp \
    %D%/llvm/survey.cpp %D%/llvm/survey.hpp \
    %D%/llvm/thrift.cpp %D%/llvm/thrift.hpp
%C%_instr_llvm_la_CXXFLAGS = $(PLUGIN_CXXFLAGS) $(LLVM_PLUGIN_CXXFLAGS)
%C%_instr_llvm_la_LDFLAGS = $(PLUGIN_LDFLAGS)
%C%_instr_llvm_la_LIBADD = $(PLUGIN_LIBS)
endif

if HAVE_GCC_PLUGIN
pkglib_LTLIBRARIES += %D%/instr_gcc.la
%C%_instr_gcc_la_SOURCES = \
    %D%/gcc/functions.cpp \
    %D%/gcc/gcc.hpp \
    %D%/gcc/jumps.cpp \
    %D%/gcc/loops.cpp \
    %D%/gcc/passes.hpp \
    %D%/gcc/plugin.cpp \
    %D%/gcc/probes.cpp %D%/gcc/probes.hpp \
    %D%/gcc/survey.cpp %D%/gcc/survey.hpp \
    %D%/gcc/thrift.cpp %D%/gcc/thrift.hpp
%C%_instr_gcc_la_CXXFLAGS = $(PLUGIN_CXXFLAGS) -fno-rtti $(GCC_PLUGIN_CXXFLAGS)
%C%_instr_gcc_la_LDFLAGS = $(PLUGIN_LDFLAGS)
%C%_instr_gcc_la_LIBADD = $(PLUGIN_LIBS)
endif
