# shellcheck disable=SC2154 # bats sets stderr
load subject

@test "runs are numbered, and an earlier one is never overwritten" {
    subject naps 0
    subject naps 0
    INSTR_DIR="deep/my run" subject naps 0
    INSTR_DIR="deep/my run" run -0 subject naps 0 0
    contains "$output" "deep/my run holds an earlier run; this one goes to deep/my run-2"
    equals "$(experiments)" "deep instr-subject-1 instr-subject-2"
    inspect "deep/my run"
    equals "$(visits 'main;nap')" 1
}

@test "a directory with other files gets the run inside it, and nothing beside it" {
    mkdir -p work/processes
    touch work/processes/notes
    cd work
    INSTR_DIR=. run -0 subject naps 0
    contains "$output" "holds other files; this run goes to instr-subject-1"
    INSTR_DIR=. INSTR_BUFFER=mapped run -137 subject die kill
    equals "$(ls -A ..)" work
    instr recover .
    equals "$(experiments)" "instr-program-1 instr-subject-1 processes"
    equals "$(ls -A ..) $(ls processes)" "work notes"
    inspect instr-subject-1
    inspect instr-program-1
}

@test "jobs that start at once each get a directory" {
    local job pids=() all=
    for job in 1 2 3 4 5 6; do
        subject leaves $job &
        pids+=($!)
    done
    wait "${pids[@]}" || equals $? 7
    for job in 1 2 3 4 5 6; do
        inspect instr-subject-$job
        all+=$(visits 'main;leaf')$'\n'
    done
    equals "$(sort <<<"$all" | paste -sd '')" 123456
}

@test "an unwritable INSTR_DIR is reported at the start, and the program runs on" {
    touch file
    INSTR_DIR=file/run run -7 subject leaves 10
    equals "${#lines[@]}" 2
    contains "${lines[0]}" "cannot record in $PWD/file/run: Not a directory"
    equals "${lines[1]}" "done"
}

@test "so is one that exists but is read-only" {
    mkdir locked
    chmod 555 locked
    # In a user namespace without a mapping, root has no privileges either.
    unshare -U true || skip "cannot drop privileges"
    INSTR_DIR=locked run -7 unshare -U subject leaves 10
    contains "${lines[0]}" "cannot record in $PWD/locked: Permission denied"
    equals "$(experiments)" locked
}

@test "the program may change directory, close all descriptors and clear its environment" {
    mkdir elsewhere
    INSTR_DIR=run subject moves-away elsewhere
    inspect run
    equals "$(visits 'main;leaf')" 100010
    equals "$(ls elsewhere)" ""
}

@test "the program's descriptors get the numbers that they would have without us" {
    subject descriptors >measured
    INSTR_MODE=off subject descriptors >plain
    cmp measured plain
}

@test "a forked child records beneath its parent, on the call path of the fork" {
    local way buffer
    for way in fork clone; do
        for buffer in mapped memory; do
            INSTR_BUFFER=$buffer INSTR_DIR=$way-$buffer subject forks $way 70000
            inspect $way-$buffer
            equals "$(visits '.*leaf')" 20
            inspect $way-$buffer/children/instr-subject-1
            equals "$(visits 'main;forks;leaf')" 70000
        done
    done
    equals "$(experiments)" "clone-mapped clone-memory fork-mapped fork-memory"
}

@test "a forked child that enters nothing leaves nothing" {
    subject forks fork 0
    inspect
    equals "$(find . -name 'instr-subject*')" ./instr-subject-1
}

@test "a program that system() starts records beneath its parent, silently" {
    INSTR_DIR=run run -0 subject runs-command "subject leaves 5"
    equals "$(grep -c pattern-analyzer <<<"$output")" 1
    inspect run
    equals "$(visits 'main;leaf')" 20
    inspect run/children/instr-subject-1
    equals "$(visits 'main;leaf')" 5
    equals "$(experiments)" run
}

@test "exec completes the trace, and one that fails does not end it" {
    INSTR_BUFFER=memory run -7 subject executes "$(command -v subject)" leaves 5
    inspect instr-subject-1
    equals "$(visits 'main;leaf')" 20
    equals "$(fact ending)" "4 code 0"
    inspect instr-subject-2
    equals "$(visits 'main;leaf')" 5
}

@test "events from before MPI_Init move into the job's experiment" {
    subject job finalises
    inspect
    equals "$(visits 'main;leaf')" 60000
    equals "$(visits 'main;MPI_Send')" 2
    equals "$(experiments)" instr-subject-1
}

@test "a host that was not instrumented can load and unload a library that was" {
    need_command python3
    echo 'int spin(int n) { volatile int s = 0; while (n--) s += n; return s; }' >spin.c
    instr-cc -O2 -shared -fPIC spin.c -o spin.so
    INSTR_DIR=run python3 -c '
import _ctypes, ctypes
for round in range(3):
    library = ctypes.CDLL("./spin.so")
    library.spin(100)
    _ctypes.dlclose(library._handle)'
    inspect run
    equals "$(visits spin)" 3
}

@test "the library's thread-local block is a few words, and it needs only the C library's kin" {
    need_command readelf
    between "$(($(readelf -lW "$STAGE_LIB/libinstr.so" | awk '$1 == "TLS" { print $6 }')))" 8 64
    refute grep -E 'NEEDED.*(otf2|stdc\+\+|mpi|LLVM|libdw)' <(readelf -d "$STAGE_LIB/libinstr.so")
}
