# Threads, processes and many ranks.
load ../helpers
load analyzer

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "$GENERATE" mixed run -n 7 -t 3 -c 300 --offset 20000
    pattern-analyzer run -j 1 -o one.cubex >one.txt
}

# shared_by MPIRUN PROCESSES
shared_by() {
    allow_leaks_of_mpi
    timeout 120 "$1" -n "$2" pattern-analyzer "$BATS_FILE_TMPDIR/run" --all-processes -o many.cubex \
        >many.txt </dev/null
    cmp "$BATS_FILE_TMPDIR/one.cubex" many.cubex
    cmp "$BATS_FILE_TMPDIR/one.txt" many.txt
}

@test "any number of threads gives the same bytes" {
    for jobs in 2 5; do
        pattern-analyzer "$BATS_FILE_TMPDIR/run" -j "$jobs" -o many.cubex
        cmp "$BATS_FILE_TMPDIR/one.cubex" many.cubex
    done
}

@test "any number of Open MPI processes gives the same bytes" {
    need_library exchange-openmpi.so
    shared_by "$OPENMPI_MPIRUN" 3
    shared_by "$OPENMPI_MPIRUN" 9
}

@test "MPICH's processes give the same bytes" {
    need_library exchange-mpich.so
    shared_by "$MPICH_MPIRUN" 2
}

@test "under mpirun a fault is reported once, and every process finishes" {
    need_library exchange-openmpi.so
    allow_leaks_of_mpi
    "$GENERATE" mixed lost --damage lost-receive
    timeout 120 "$OPENMPI_MPIRUN" -n 2 pattern-analyzer lost --all-processes --json \
        >findings.json </dev/null
    contains "$(notes)" "1 message has no receive"
    "$GENERATE" mixed cut --damage cut-file
    run -1 timeout 120 "$OPENMPI_MPIRUN" -n 2 pattern-analyzer cut --all-processes </dev/null
    equals "$(grep -c '3.evt' <<<"$output")" 1
    run -2 timeout 120 "$OPENMPI_MPIRUN" -n 2 pattern-analyzer --jbos 2 cut </dev/null
    equals "$(grep -c 'did you mean' <<<"$output")" 1
}

@test "short of memory, it says how many processes would do, and goes on with files" {
    need_plain_memory
    "$GENERATE" ranks run -n 16 -c 25000
    pattern-analyzer run -o roomy.cubex
    mkdir scratch
    (ulimit -d 90000 && TMPDIR=scratch pattern-analyzer run -j 1 -o tight.cubex 2>messages)
    contains "$(cat messages)" "and has 87.9 MiB"
    contains "$(cat messages)" "\`mpirun -n 8\` would do"
    cmp roomy.cubex tight.cubex
    equals "$(ls scratch)" ""
}

@test "--memory takes a size" {
    run -2 pattern-analyzer "$BATS_FILE_TMPDIR/run" --memory lots
    contains "$output" "--memory takes a size such as 8G, not 'lots'"
    run -0 pattern-analyzer "$BATS_FILE_TMPDIR/run" --memory 10k -o tight.cubex
    contains "$output" "a run with a smaller INSTR_BUDGET"
    cmp "$BATS_FILE_TMPDIR/one.cubex" tight.cubex
}

@test "MPI is not loaded without a launcher" {
    refute grep -q libmpi <(LD_DEBUG=libs pattern-analyzer "$BATS_FILE_TMPDIR/run" -o alone.cubex 2>&1)
    [ -s alone.cubex ]
}

@test "more ranks than file descriptors" {
    "$GENERATE" ranks run -n 300 -c 3
    (ulimit -n 32 && look run)
    equals "$(found '.findings[0].cause.ranks[]')" 0
}

@test "a pipe gets no progress bar, only the next command" {
    pattern-analyzer "$BATS_FILE_TMPDIR/run" -o piped.cubex 2>messages
    equals "$(cat messages)" "pattern-analyzer: next: cube-viewer piped.cubex"
}

@test "a window deep in a long trace has its open regions and its messages" {
    {
        echo "0: 0 +main +solve"
        printf '+tiny - %.0s' {1..20000}
        echo "1000 +late 1100 - +MPI_Send send:1:7 - - -"
        echo "1: 0 +main +solve"
        printf '+tiny - %.0s' {1..20000}
        echo "1000 +MPI_Recv 1101 recv:0:7 - - -"
    } | scripted
    window='.patterns[0].worst[0].window'
    equals "$(member instances "$window | .regions as \$regions | [.lanes[0].visits[] | \$regions[.[0]].name]")" \
        '["main","solve","late","MPI_Send"]'
    equals "$(member instances "$window.messages")" '[{"from":0,"to":1,"sent":1.1,"received":1.101,"bytes":8,"tag":7}]'
}
