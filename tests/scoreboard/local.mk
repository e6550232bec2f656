SCRIPT_TESTS += %D%/rules.test.mjs %D%/sample.bats
EXTRA_DIST += %D%/calls.mjs %D%/flaws.mjs %D%/generate.mjs %D%/judge.mjs %D%/measure.mjs \
    %D%/planted.h %D%/random.mjs %D%/scoreboard.mjs %D%/source.mjs %D%/ways.mjs
