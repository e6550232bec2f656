common_libcommon_la_SOURCES += common/filter.c common/filter.h
