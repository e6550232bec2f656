# What the measurement's tests share: the subject program, and questions about its trace.
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # The installed library is the one that finds the instr command.
    export LD_LIBRARY_PATH=$STAGE_LIB PATH=$BUILDDIR/tests/measurement/programs:$PATH
    export ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_segv=0
    export UBSAN_OPTIONS=${UBSAN_OPTIONS:-}:handle_segv=0
    ulimit -Sc 0
}

# inspect [DIR]: checks the trace with libotf2 and with our decoder, and keeps its call paths.
inspect() {
    local directory=${1:-instr-subject-1}
    valid_trace "$directory" && call-paths "$directory" >paths.txt
}

sum_column() {
    PATTERN="^($2)\$" awk -F'\t' -v column="$1" -v thread="${3:-}" \
        'NF == 4 && $1 ~ ENVIRON["PATTERN"] && (thread == "" || $2 == thread) { sum += $column }
        END { print sum }' paths.txt | required "call path '$2'${3:+ on thread $3}"
}

# visits PATH_REGEX [THREAD], seconds PATH_REGEX [THREAD]: of the trace last inspected.
visits() {
    sum_column 3 "$@"
}

seconds() {
    sum_column 4 "$@"
}

# fact NAME: what call-paths printed after "# NAME".
fact() {
    sed -n "s/^# $1 //p" paths.txt | required "$1 in paths.txt" | sort | paste -sd' '
}

experiments() {
    find . -maxdepth 1 -mindepth 1 -type d | sed 's|^\./||' | sort | paste -sd' '
}

# kills FIRST_SEED LAST_SEED SIGNAL
kills() {
    local seed begun ended
    for seed in $(seq "$1" "$2"); do
        killer "$seed" "$3" counts "$(command -v subject)" count-until-killed counts >counted 2>log
        read -r begun ended <counted
        echo "seed $seed: $begun visits begun, $ended ended"
        instr recover instr-subject-1 2>log
        inspect instr-subject-1
        if [ "$ended" -gt 0 ] || grep -q leaf paths.txt; then # or it died in its first probe
            between "$(visits 'main;leaf')" "$ended" "$begun"
        fi
        rm -r instr-subject-1
    done
}
