SCRIPT_TESTS += %D%/helpers.bats
