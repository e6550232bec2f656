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

# strangers DIR: how often a thread began a team whose definition does not list it.
strangers() {
    otf2-print -A "$1/trace.otf2" | awk '
        function id(text) { sub(/.*</, "", text); return text + 0 }
        $1 == "GROUP" { members[$2] = $0 }
        $1 == "COMM" { match($0, /Group: "[^"]*" <[0-9]+/); group[$2] = id(substr($0, RSTART, RLENGTH)) }
        $1 == "THREAD_TEAM_BEGIN" { begun++; strangers += !index(members[group[id($0)]], "<" $2 ">)") }
        END { print strangers + 0, "of", begun }'
}
