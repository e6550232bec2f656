check_PROGRAMS += %D%/make-result
%C%_make_result_LDADD = cube/libcube.la common/libcommon.la

if HAVE_CMOCKA
UNIT_TESTS += %D%/export-messages
%C%_export_messages_SOURCES = %D%/export-messages.c tools/export/messages.c
%C%_export_messages_LDADD = trace/libtrace.la common/libcommon.la $(CMOCKA_LIBS)
endif

SCRIPT_TESTS += \
    %D%/command.bats \
    %D%/export.bats \
    %D%/model.test.mjs \
    %D%/page.test.mjs
EXTRA_DIST += \
    %D%/browser.mjs \
    %D%/driver.mjs \
    %D%/findings.mjs \
    %D%/numbers.mjs \
    %D%/offload.mjs \
    %D%/plots.mjs \
    %D%/roofline.mjs \
    %D%/safety.mjs \
    %D%/trees.mjs
