# shellcheck shell=bash
export OPENBLAS_NUM_THREADS=1

# Builds ./program in the file's directory, and goes there.
build_program() {
    cd "$BATS_FILE_TMPDIR" || return
    cc -g "$SRCDIR/tests/blas/program.c" -o program -pthread -llapack -lblas 2>/dev/null ||
        skip "BLAS, CBLAS and LAPACK cannot be linked"
}

# backend NAME: its file.
backend() {
    instr blas backends 2>/dev/null | awk -v name="$1" '$1 == name { print $NF }'
}

need_backend() {
    [ -n "$(backend "$1")" ] || skip "$1 is not installed"
}

# profile ARGUMENT...: leaves profile.csv and messages.
profile() {
    instr blas profile --csv -o profile.csv "$@" 2>messages
}

# field ROUTINE COLUMN [INTERNAL]: from profile.csv.
field() {
    cell profile.csv "$2" routine="$1" internal="${3:-0}"
}
