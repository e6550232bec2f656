SCRIPT_TESTS += %D%/findings.bats %D%/recording.bats
EXTRA_DIST += %D%/cases.c %D%/forms.c %D%/layers.c %D%/streams.cpp %D%/units.f90

check_PROGRAMS += %D%/write-layers
%C%_write_layers_LDADD = $(OTF2_LIBS)
