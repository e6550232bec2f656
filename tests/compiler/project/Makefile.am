AM_CXXFLAGS = $(OPENMP_CXXFLAGS)
lib_LTLIBRARIES = libkernel.la libtwice.la
libkernel_la_SOURCES = kernel.cpp
libtwice_la_SOURCES = twice.f90
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = libkernel.la libtwice.la
