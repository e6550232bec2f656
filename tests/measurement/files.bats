# What a run asks of the file system, counted with strace.
load subject

# calls FILE CLASS COMMAND...: of the command and all its helpers, one a line.
calls() {
    need_command strace
    strace -o /dev/null true || skip "ptrace is not allowed here"
    LSAN_OPTIONS=detect_leaks=0 strace -f -o "$1.all" -e "trace=$2" "${@:3}" || [ $? = 7 ] # as "leaves" ends
    grep -v 'AT_EMPTY_PATH\|resumed>\| +++\| ---' "$1.all" >"$1"
}

@test "more events and more regions need no more opens, closes or lookups" {
    local mode buffer scene
    for mode in trace profile; do
        for buffer in mapped memory; do
            export INSTR_MODE=$mode INSTR_BUFFER=$buffer INSTR_THROTTLE=off INSTR_STACKS=off
            for scene in leaves:400000 many-regions:1000; do
                INSTR_DIR=a calls few %file,close subject "${scene%:*}" 1
                INSTR_DIR=b calls many %file,close subject "${scene%:*}" "${scene#*:}"
                # On a slow machine, the keeper may have had a round.
                between "$(wc -l <many)" 50 $(($(wc -l <few) + 20))
                rm -r a b
            done
        done
    done
}

@test "a binary's path is resolved once, however many places in it are named" {
    [ -n "$LIBOMP" ] || skip "this build has no OMPT"
    printf '%s\n' 'int main(void) {' '#pragma omp barrier'{,,,,,,,,,,,,,,,,,,,} '}' >sites.c
    instr-cc --instr-compiler=clang --instr-omp=ompt -g -fopenmp sites.c -o sites
    INSTR_DIR=run calls links readlink,readlinkat ./sites
    between "$(grep -c '/sites"' links)" 1 4
    equals "$(otf2-print -G run/trace.otf2 | grep -c '^REGION.*barrier @sites.c')" 20
}

@test "sealing a rank that ended in good order takes eight path operations" {
    "$GENERATE" ranks run --ranks 40 --count 1 --unsealed
    calls sealing %file instr recover --quiet run
    equals "$(grep -cE 'processes/17[/"]|"17"|trace/17\.' sealing)" 8
    [ ! -e run/processes ]
}
