# A command that a signal ends leaves no temporary file, and dies of that signal.
load product

setup() {
    unpack_stored
    mkdir place
    cd place || return
    export TMPDIR=$PWD
    ulimit -c 0
}

# dies_tidily SIGNAL COMMAND...
dies_tidily() {
    run "-$((128 + $(kill -l "$1")))" "${@:2}"
    equals "$(ls -A)" ""
}

# with_room KIB COMMAND...
with_room() (
    ulimit -f "$1"
    exec "${@:2}"
)

@test "a command that may write no byte leaves no part of its result" {
    local result=../result-1.cubex
    dies_tidily XFSZ with_room 0 pattern-analyzer ../trace-1 -o out.cubex
    dies_tidily XFSZ with_room 0 cube-viewer $result -o out.html
    dies_tidily XFSZ with_room 0 instr export ../trace-1 -o out.json
    dies_tidily XFSZ with_room 0 instr score ../trace-1 -o out.filter
    dies_tidily XFSZ with_room 0 instr dump $result -o out.csv
    dies_tidily XFSZ with_room 0 instr mean $result $result -o out.cubex
}

@test "instr blas record leaves neither its spool nor a part of its database" {
    instr blas record --help >/dev/null 2>&1 || skip "this build has no SQLite"
    # shellcheck disable=SC2016
    dies_tidily XCPU instr blas record -- sh -c 'kill -XCPU $PPID'
    # The database holds the command, and so is the first file to reach this size.
    dies_tidily XFSZ with_room 200 instr blas record -- true "$(printf '%0100000d' 0)"{1,2,3}
}

@test "instr counters run leaves no empty directory" {
    # shellcheck disable=SC2016
    dies_tidily TERM instr counters run page-faults -- sh -c 'kill $PPID; exec sleep 20'
}

@test "instr doctor leaves no trial behind" {
    mkdir ../bin
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nkill $PPID\nexec sleep 20\n' >../bin/timeout
    chmod +x ../bin/timeout
    PATH=$PWD/../bin:$PATH dies_tidily TERM instr doctor
}
