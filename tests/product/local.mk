SCRIPT_TESTS += %D%/installed.bats %D%/manual.bats %D%/promises.bats %D%/voice.bats
EXTRA_DIST += %D%/interface.txt %D%/list-interface %D%/product.bash %D%/stored
