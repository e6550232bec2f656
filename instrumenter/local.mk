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

# What builds a plugin. It is installed, so that `instr plugin` can add one for another compiler.
kitdir = $(pkglibdir)/kit
PLUGIN_FILES = \
    %D%/kit/build %D%/kit/describe %D%/kit/empty \
    %D%/probes/region.hpp %D%/probes/selection.h \
    common/error.h common/filter.h symbols/names.h \
    include/instr/memory_probe.h include/instr/probe.h
GCC_PLUGIN_FILES = \
    %D%/gcc/functions.cpp \
    %D%/gcc/gcc.hpp \
    %D%/gcc/jumps.cpp \
    %D%/gcc/loops.cpp \
    %D%/gcc/passes.hpp \
    %D%/gcc/plugin.cpp \
    %D%/gcc/probes.cpp %D%/gcc/probes.hpp \
    %D%/gcc/survey.cpp %D%/gcc/survey.hpp \
    %D%/gcc/thrift.cpp %D%/gcc/thrift.hpp \
    %D%/gcc/versions.hpp
LLVM_PLUGIN_FILES = \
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
    %D%/llvm/thrift.cpp %D%/llvm/thrift.hpp \
    %D%/llvm/versions.hpp
nobase_dist_kit_DATA = $(PLUGIN_FILES) $(GCC_PLUGIN_FILES) $(LLVM_PLUGIN_FILES)
LINT_CXXFLAGS += $(PLUGIN_CPPFLAGS)

# The plugins' C code. Any C++ compiler must be able to link it, so it too takes none of this
# build's flags. libiberty is hidden, since GCC has a copy of its own.
nobase_kit_DATA = %D%/kit/support.o
CLEANFILES += %D%/kit/support.o %D%/kit/support.new
SUPPORT_FILES = %D%/probes/selection.c symbols/names.c \
    common/alloc.c common/entries.c common/error.c common/filter.c common/input.c common/lines.c \
    common/path.c common/streams.c common/suggest.c common/text.c common/utf8.c common/vec.c
%D%/kit/support.new: %D%/libprobes.la symbols/libnames.la common/libcommon.la $(srcdir)/%D%/local.mk
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(CC) -std=gnu11 $(DEFS) -I. $(AM_CPPFLAGS) $(CPPFLAGS) -O2 -fPIC -w \
	    -fvisibility=hidden -ffunction-sections $(SUPPORT_FILES:%=$(srcdir)/%) \
	    -r -nostdlib $(filter -L%,$(LDFLAGS)) -liberty -o $@
	@$(OBJCOPY) -w --keep-global-symbol='instr_*' $@
%D%/kit/support.o: %D%/kit/support.new
	@cmp -s $< $@ || cp $< $@

# configure lists the plugins as NAME=COMPILER.
PLUGIN_NAMES = $(foreach pair,$(PLUGINS),$(firstword $(subst =, ,$(pair))))
CLEAN_DIRECTORIES += %D%/plugins
BUILD_PLUGIN = CXX='$(CXX)' CXXFLAGS='-Wall -Wextra $(WERROR) $(CPPFLAGS) $(CXXFLAGS)' \
    LDFLAGS='$(LDFLAGS)' SUPPORT=%D%/kit/support.o $(SHELL) $(srcdir)/%D%/kit/build \
    '$(patsubst $(notdir $(@D))=%,%,$(filter $(notdir $(@D))=%,$(PLUGINS)))' %D%/plugins $(notdir $(@D))
%D%/plugins/gcc-%/description: $(PLUGIN_FILES) $(GCC_PLUGIN_FILES) %D%/kit/support.o
	$(AM_V_GEN)$(BUILD_PLUGIN)
%D%/plugins/llvm-%/description: $(PLUGIN_FILES) $(LLVM_PLUGIN_FILES) %D%/kit/support.o
	$(AM_V_GEN)$(BUILD_PLUGIN)
all-local: $(PLUGIN_NAMES:%=%D%/plugins/%/description)

INSTALL_TARGETS += install-plugins
UNINSTALL_TARGETS += uninstall-plugins
.PHONY: install-plugins uninstall-plugins
install-plugins: all-local
	for name in $(PLUGIN_NAMES); do \
	    $(MKDIR_P) "$(DESTDIR)$(pkglibdir)/plugins/$$name" && \
	    $(INSTALL_PROGRAM) %D%/plugins/$$name/*.so "$(DESTDIR)$(pkglibdir)/plugins/$$name" && \
	    $(INSTALL_DATA) %D%/plugins/$$name/description "$(DESTDIR)$(pkglibdir)/plugins/$$name" || exit 1; \
	done

uninstall-plugins:
	rm -rf '$(DESTDIR)$(pkglibdir)/plugins'
