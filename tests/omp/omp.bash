load ../helpers

# record WAY SOURCE [ARGUMENT...]: builds, runs and analyses in the current directory. Leaves the
# experiment in WAY/ and the program's output in WAY.out.
record() {
    local way=$1 source=$2 flags
    shift 2
    case $way in
    ompt) flags=(--instr-compiler=clang --instr-omp=ompt) ;;
    rewritten) flags=(--instr-compiler=clang --instr-omp=rewrite) ;;
    gcc) flags=(--instr-compiler=gcc --instr-omp=rewrite) ;;
    esac
    local program=$BATS_FILE_TMPDIR/$way-${source%.c}
    [ -x "$program" ] ||
        instr-cc "${flags[@]}" --instr-functions=all -O2 -fopenmp "$BATS_TEST_DIRNAME/$source" -o "$program"
    INSTR_DIR=$way INSTR_THROTTLE=off "$program" "$@" >"$way.out"
    analyse "$way"
}

setup() {
    need_plugin clang
    cd "$BATS_TEST_TMPDIR" || return
}

# records DIR KIND: how many records of that kind the trace has.
records() {
    otf2-print "$1/trace.otf2" | awk -v kind="$2" '$1 == kind { count++ } END { print count }' |
        required "$2 in $1"
}
