SCRIPT_TESTS += %D%/commands.bats

if HAVE_CMOCKA
UNIT_TESTS += %D%/containers %D%/table %D%/utf8
%C%_containers_LDADD = common/libcommon.la $(CMOCKA_LIBS)
UNIT_TESTS += %D%/lock
%C%_lock_LDADD = common/libcommon.la $(CMOCKA_LIBS)
UNIT_TESTS += %D%/processes
%C%_processes_LDADD = common/libcommon.la $(CMOCKA_LIBS)
UNIT_TESTS += %D%/temporary
%C%_temporary_LDADD = common/libcommon.la $(CMOCKA_LIBS)
%C%_table_LDADD = common/libcommon.la $(JANSSON_LIBS) $(CMOCKA_LIBS)
%C%_utf8_LDADD = common/libcommon.la $(JANSSON_LIBS) $(CMOCKA_LIBS)
endif
