# On a program whose stacks are known, no sample has a false caller.
load sampling

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -O2 -shared -fPIC -DNAME=in_first_plugin -DFRAME=400 "$HERE/replaced.c" -o first.so
    cc -O2 -shared -fPIC -DNAME=in_second_plugin -DFRAME=4000 "$HERE/replaced.c" -o second.so
}

# check_stacks FLAG...: builds callers.c with them, and compares each sampled path with the truth.
check_stacks() {
    cd "$BATS_TEST_TMPDIR" || return
    cc "$@" -fno-optimize-sibling-calls -pthread "$HERE/callers.c" -o callers
    INSTR_STACKS=250 instr run -o run -- ./callers "$BATS_FILE_TMPDIR"/{first,second}.so
    pattern-analyzer run >/dev/null
    instr dump run --metric stack_samples --csv >values.csv

    # What lies in the C library has other names where that has no debug file.
    local libc='([^;]*;)*' cut='\(unknown callers\)' path
    local -A callers=(
        [alloca]='main;case_alloca;' [realigned]='main;case_realigned;' [prologue]='main;case_prologue;'
        [handler]="main;case_signal;${libc}handle;" [comparison]="main;case_qsort;$libc"
        [first_plugin]='main;case_first_plugin;run_plugin;' [second_plugin]='main;case_second_plugin;run_plugin;'
        [thread]='thread;case_thread;' [recursion]="$cut;(descend;)+" [context]="($cut;)?")
    [ "$(uname -m)" != x86_64 ] || callers+=([tableless]="$cut;" [miscounted]="$cut;" [misplaced]="$cut;")
    for path in "${!callers[@]}"; do
        between "$(total values.csv stack_samples "(^|;)in_$path(;|\$)")" 10 100
        equals "$path $(total values.csv stack_samples "^callers;${callers[$path]}in_$path(;|\$)")" \
            "$path $(total values.csv stack_samples "(^|;)in_$path(;|\$)")"
    done
    no_path values.csv ';case_.*;case_'
    no_path values.csv ';in_.*;(in_|case_|main)'
    no_path values.csv "$cut;.*(main|case_)"
}

@test "stacks are true without optimisation" {
    check_stacks -O0
}

@test "stacks are true without frame pointers" {
    check_stacks -O2 -fomit-frame-pointer
}

@test "stacks are true with frame pointers, at a fixed address" {
    check_stacks -O2 -g -fno-omit-frame-pointer -no-pie
}
