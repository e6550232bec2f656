SCRIPT_TESTS += %D%/scaling.bats
EXTRA_DIST += %D%/planted.c
