# What the tests of the wrapper compilers share.
export PROGRAMS=$SRCDIR/tests/compiler/programs

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# The compiler families for which this build has a plugin.
families() {
    ! has_plugin clang || echo clang
    ! has_plugin gcc || echo gcc
}

need_mpi() {
    need_library "libinstr-mpi-$1.so"
}

# tree_of DIR: the visits of the first thread in order, as in "main{f g{h}}".
tree_of() {
    valid_trace "$1" || return
    otf2-print "$1/trace.otf2" | awk '
        $1 != "ENTER" && $1 != "LEAVE" || $2 != 0 { next }
        { name = $0; sub(/^[^"]*"/, "", name); sub(/" <[0-9]+>$/, "", name) }
        name == "TRACE BUFFER FLUSH" { next }
        $1 == "ENTER" { printf "%s%s", last == "ENTER" ? "{" : last ? " " : "", name }
        $1 == "LEAVE" && last == "LEAVE" { printf "}" }
        { last = $1 }' | required "visits in $1"
}

# measure COMMAND...: runs it into ./run, and leaves its standard output in ./output.
measure() {
    rm -rf run
    INSTR_DIR=run timeout 60 "$@" >output
}

# place_of DIR REGION: its file and lines, as FILE:BEGIN-END.
place_of() {
    otf2-print -G "$1/trace.otf2" | grep -F "Name: \"$2\" " |
        sed -n 's/^REGION.*File: "\(.*\)" <[0-9]*>, Begin: \([0-9]*\), End: \([0-9]*\).*/\1:\2-\3/p' |
        required "region $2 in $1"
}

needed_by() {
    readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | tr '\n' ' ' | required "libraries of $1"
}
