# What the MPI tests share. `use ABI` chooses the MPI that the other functions work with.
# shellcheck disable=SC2034,SC2153
PROGRAMS=$SRCDIR/tests/mpi/programs

# Open MPI 4.1's other topology component can hang in MPI_Dist_graph_create.
export OMPI_MCA_topo=basic

abis() {
    [ -z "$OPENMPI_MPICC" ] || echo openmpi
    [ -z "$MPICH_MPICC" ] || echo mpich
}

need_mpi() {
    [ -n "$(abis)" ] || skip "this build has no MPI"
}

use() {
    ABI=$1
    if [ "$ABI" = openmpi ]; then
        MPICC=$OPENMPI_MPICC MPIFC=$OPENMPI_MPIFC MPIRUN=$OPENMPI_MPIRUN
    else
        MPICC=$MPICH_MPICC MPIFC=$MPICH_MPIFC MPIRUN=$MPICH_MPIRUN
    fi
    [ -n "$MPICC" ] || skip "this build has no $ABI"
    mkdir -p "$BATS_FILE_TMPDIR/$ABI"
    cd "$BATS_FILE_TMPDIR/$ABI" || return
}

use_any() {
    need_mpi
    use "$(abis | head -n 1)"
}

# version_of_mpi: that of the standard in its mpi.h, such as 31.
version_of_mpi() {
    printf '#include <mpi.h>\nMPI_VERSION MPI_SUBVERSION\n' | "$MPICC" -E -P -x c - | tail -n 1 | tr -d ' '
}

use_mpi4() {
    use mpich
    [ "$(version_of_mpi)" -ge 40 ] || skip "this MPICH has only MPI 3"
}

# on_each_mpi COMMAND...
on_each_mpi() {
    need_mpi
    local abi
    for abi in $(abis); do
        echo "with $abi:"
        use "$abi"
        "$@"
    done
}

# build NAME: compiles a test program with the MPI's own compiler, once for each file of tests.
build() {
    [ -e "$1" ] || "$MPICC" -g -pthread "$PROGRAMS/$1.c" -o "$1"
}

# launch RANKS COMMAND...
launch() {
    timeout -k 5 120 "$MPIRUN" -n "$@" </dev/null
}

# measure DIR RANKS COMMAND...: leaves the checked trace, DIR.out, DIR.err and DIR/events.txt.
measure() {
    rm -rf "$1"
    launch "$2" instr run -o "$1" -- "${@:3}" >"$1.out" 2>"$1.err" || {
        cat "$1.out" "$1.err"
        return 1
    }
    print_events "$1"
}

# kill_when_blocked DIR RANKS COMMAND...: measures until each rank has printed "blocking".
kill_when_blocked() {
    : >"$1.out"
    # shellcheck disable=SC2016
    launch "$2" sh -c 'echo $$ >>"$0.pids"; exec instr run -o "$0" -- "$@"' "$1" "${@:3}" \
        >"$1.out" 2>"$1.err" 3>&- &
    local job=$!
    until [ "$(grep -o blocking "$1.out" | wc -l)" -ge "$2" ]; do
        kill -0 "$job"
        sleep 0.1
    done
    sleep 0.5
    xargs kill -KILL <"$1.pids" || true # the launcher may be quicker
    wait "$job" || true
}

print_events() {
    otf2-print -Werror "$1/trace.otf2" >"$1/events.txt"
}

# records DIR: see records.awk.
records() {
    awk -f "$SRCDIR/tests/mpi/records.awk" "$1/events.txt" | sort -s -n -k 1,1 |
        required "records in $1"
}

# all_received DIR COUNT: there are that many messages, and each has its receive.
all_received() {
    equals "$(awk -f "$SRCDIR/tests/mpi/balance.awk" "$1/events.txt")" "$2 messages"
}

# entered DIR RANK: the MPI functions that the rank called, in order.
entered() {
    awk -F'"' -v rank="$2" '{ split($1, word, " ") }
        word[1] == "ENTER" && word[2] == rank && $2 ~ /^MPIX?_/ { print $2 }' "$1/events.txt" | xargs |
        required "MPI calls of rank $2 in $1"
}
