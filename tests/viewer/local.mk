check_PROGRAMS += %D%/make-result
%C%_make_result_LDADD = cube/libcube.la common/libcommon.la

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
    %D%/offload.mjs %D%/scaling.mjs \
    %D%/plots.mjs \
    %D%/roofline.mjs \
    %D%/safety.mjs \
    %D%/trees.mjs
