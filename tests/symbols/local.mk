SCRIPT_TESTS += %D%/reports.bats

if HAVE_CMOCKA
UNIT_TESTS += %D%/names %D%/shorten %D%/spans
%C%_names_LDADD = symbols/libsymbols.la common/libcommon.la $(CMOCKA_LIBS)
%C%_shorten_LDADD = symbols/libsymbols.la common/libcommon.la $(CMOCKA_LIBS)
%C%_spans_LDADD = symbols/libsymbols.la common/libcommon.la $(CMOCKA_LIBS)
endif
