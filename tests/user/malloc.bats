#!/usr/bin/env bats
# INSTR_MALLOC
load ../helpers
load user

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    instr-c++ -std=c++17 -O0 -pthread --instr-functions=all "$HERE/allocations.cpp" -o app
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# amounts DIR FUNCTION: calls, bytes, peak and unfreed.
amounts() {
    local metric
    for metric in calls bytes peak_bytes unfreed_bytes; do
        total_or_zero "$1/values.csv" "malloc_$metric" "(^|;)$2\$"
    done | xargs
}

@test "calls, bytes, peak and unfreed memory are exact, in both modes" {
    for mode in trace profile; do
        INSTR_MALLOC=1 INSTR_MODE=$mode measure $mode ./app
        equals "$(amounts $mode churn)" "100 100000 0 0"
        equals "$(amounts $mode hold)" "1 1000000 1000000 0"
        equals "$(amounts $mode spike)" "1 5000000 5000000 0"
        equals "$(amounts $mode leak)" "4 804 0 804"
        equals "$(amounts $mode grow)" "2 30010 0 30000"
        equals "$(amounts $mode produce)" "6003 50100 0 0"
    done
}

@test "without the variable there is no such metric" {
    measure unasked ./app
    refute grep -q '^malloc_' unasked/values.csv
}

@test "an allocator of the program's own stays in use, and that is said" {
    cat >own.c <<'END'
#include <stddef.h>
void *__libc_malloc(size_t size);
int calls;
void *malloc(size_t size) { calls++; return __libc_malloc(size); }
END
    echo '#include <stdlib.h>
extern int calls; void *volatile kept;
int main(void) { kept = malloc(1); return calls == 0; }' >main.c
    cc -c own.c
    ar rc libown.a own.o
    instr-cc main.c libown.a -o own
    INSTR_MALLOC=1 measure own-run ./own
    contains "$(cat own-run.err)" "another allocator comes before ours"
}

@test "instr run counts for a program that was not rebuilt" {
    c++ -std=c++17 -O0 -pthread "$HERE/allocations.cpp" -o plain
    INSTR_MALLOC=1 measure preloaded instr run -- ./plain
    between "$(total preloaded/values.csv malloc_peak_bytes)" 6000000 6100000
    between "$(total preloaded/values.csv malloc_unfreed_bytes)" 30804 130000
}
