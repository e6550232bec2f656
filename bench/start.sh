#!/bin/bash
# What a run costs that does next to nothing: its start and end, its work on the file system, and
# its threads, children and ranks. PARTS chooses among "ends paths ranks crowds".
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

sources=$SRCDIR/bench/start
find_versions
export OMP_WAIT_POLICY=passive

# build NAME ARGUMENT...: leaves NAME.ours and NAME.released.
build() {
    local version
    for version in "${versions[@]}"; do
        $version instr-cc -O2 -g "${@:2}" -o "$1.$version"
    done
}

# added LABEL ROUNDS NAME [VERSION...]: the median of what measuring adds, in alternating runs.
added() {
    local round version plain start measured=("${versions[@]}" "${@:4}")
    local -A times=()
    mkdir runs
    for ((round = 0; round < $2; round++)); do
        for version in plain "${measured[@]}"; do
            start=${EPOCHREALTIME/./}
            INSTR_DIR=runs/$version$round SCOREP_EXPERIMENT_DIRECTORY=runs/$version$round \
                "./$3.$version" >/dev/null 2>&1
            times[$version]+=" $((${EPOCHREALTIME/./} - start))"
        done
    done
    rm -r runs
    # shellcheck disable=SC2086 # the times are words
    plain=$(median ${times[plain]})
    for version in "${measured[@]}"; do
        # shellcheck disable=SC2086
        figures[$version]=$(calculate "($(median ${times[$version]}) - $plain) / 1000")
    done
    show "$1" ms "<= 0.5"
}

part_ends() {
    echo 'int main(void) { return 0; }' >empty.c
    cc -O2 empty.c -o empty.plain
    build empty empty.c
    local peers=()
    if has_scorep; then
        unset SCOREP_TOTAL_MEMORY
        scorep --mpp=none --thread=none gcc -O2 -g empty.c -o empty.scorep
        peers=(scorep)
    fi
    added "start and end of an empty program" 300 empty "${peers[@]}"

    if [ -n "$LIBOMP" ]; then
        {
            echo 'volatile int sink; int main(void) {'
            for _ in {1..40}; do
                printf '#pragma omp parallel for num_threads(1)\nfor (int i = 0; i < 9; i++) sink = i;\n'
            done
            echo '}'
        } >loops.c
        "$CLANG" -O2 -g -fopenmp loops.c -o loops.plain
        build loops --instr-compiler=clang -fopenmp loops.c
        added "start and end with 40 OpenMP loops to name" 200 loops
    fi

    # Open MPI's start varies by more than all that is to be measured.
    if [ -n "$MPICH_MPICC" ]; then
        "$MPICH_MPICC" -O2 "$sources/job.c" -o mpich.plain
        build mpich --instr-mpi=mpich "$sources/job.c"
        added "start and end of an MPI job of one rank" 100 mpich
    fi
}

# path_operations VERSION RANK PATTERN: the calls of that rank and its helpers with such a path.
path_operations() {
    # shellcheck disable=SC2016
    INSTR_DIR=$PWD/run "$OPENMPI_MPIRUN" -n 2 sh -c \
        'exec strace -f -y -e trace=%file -o "calls.$OMPI_COMM_WORLD_RANK" "$0" late' "./job.$1" 2>log
    grep -v 'AT_EMPTY_PATH\|resumed>' "calls.$2" | grep -cE "$3"
}

part_paths() {
    [ -n "$OPENMPI_MPICC" ] && command -v strace >/dev/null || return 0
    build job --instr-mpi=openmpi "$sources/job.c"
    local buffer
    for buffer in mapped memory; do
        INSTR_BUFFER=$buffer compare "path operations of a rank, $buffer buffers" calls "<= 0.5" \
            path_operations 1 "$PWD/run"
        INSTR_BUFFER=$buffer compare "path operations to seal it" calls "<= 0.5" \
            path_operations 0 'processes/1[/">]|processes>, "1"|trace/1\.'
    done
}

# leave_ranks VERSION RANKS: an unsealed run, whose further ranks are copies of its second.
leave_ranks() {
    local file
    INSTR_DIR=run "$OPENMPI_MPIRUN" -n 2 "./job.$1" unsealed 2>log
    rm run/trace
    seq -f run/processes/%g 2 $(($2 - 1)) | xargs mkdir
    for file in run/processes/1/*; do
        # shellcheck disable=SC2016
        seq -f "run/processes/%g/${file##*/}" 2 $(($2 - 1)) | xargs -n 500 sh -c 'tee "$@" <"$0"' "$file" >/dev/null
    done
}

seal_ranks() {
    leave_ranks "$@"
    seconds "$1" instr recover run
}

# on_fuse COMMAND...: with the working directory at `mount`. A new mount has nothing in its caches.
on_fuse() {
    local status=0
    mkdir -p mount
    bindfs --no-allow-other --multithreaded . mount || return
    "$@" || status=$?
    fusermount -u mount
    return $status
}

seal_ranks_on_fuse() {
    leave_ranks "$@"
    on_fuse seconds "$1" instr recover mount/run
}

part_ranks() {
    [ -n "$OPENMPI_MPICC" ] || return 0
    build job --instr-mpi=openmpi "$sources/job.c"
    compare "sealing 4,096 ranks" s "" seal_ranks 4096
    if on_fuse true 2>/dev/null; then
        compare "sealing 1,024 ranks on FUSE" s "" seal_ranks_on_fuse 1024
    fi
}

# processor_seconds VERSION ARGUMENT...
processor_seconds() {
    INSTR_DIR=run /usr/bin/time -f '%U + %S' -o used "./crowd.$1" "${@:2}" 2>log
    calculate "$(<used)"
}

after_earlier_runs() {
    mkdir run
    cd run || return
    seq -f "instr-crowd.$1-%g/trace" "$2" | xargs mkdir -p
    calculate "1000 * $(seconds "../crowd.$1" team 1)"
}

part_crowds() {
    build crowd -fopenmp "$sources/crowd.c"
    local count
    for count in 60 300 1000; do
        INSTR_MODE=profile compare "profiling $count OpenMP threads" "s of CPU" "" processor_seconds team $count
    done
    for count in 300 1000; do
        compare "tracing $count OpenMP threads" "s of CPU" "" processor_seconds team $count
    done
    for count in 300 3000; do
        compare "tracing $count POSIX threads" "s of CPU" "" processor_seconds threads $count
    done
    for count in 100 1000; do
        compare "tracing $count forked children" "s of CPU" "" processor_seconds children $count
    done
    compare "a run after 5,000 earlier ones" ms "" after_earlier_runs 5000
}

for part in ${PARTS:-ends paths ranks crowds}; do
    "part_$part"
done
