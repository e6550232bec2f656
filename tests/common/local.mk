SCRIPT_TESTS += %D%/commands.bats

if HAVE_CMOCKA
UNIT_TESTS += %D%/containers
%C%_containers_LDADD = common/libcommon.la $(CMOCKA_LIBS)
endif
