#!/usr/bin/env bats
# Each example's planted wait is found, in C and in Fortran, by rewriting, through OMPT and by
# the calls of libgomp.
load ../helpers

WAYS=(c-gcc-rewrite c-clang-rewrite c-clang-ompt f90-gfortran-rewrite f90-flang-ompt
    c-gcc-libgomp f90-gfortran-libgomp)

compiler_of() {
    case $1 in
    *-gcc-*) echo gcc ;;
    *-clang-*) echo "$CLANG" ;;
    *-gfortran-*) echo gfortran ;;
    *-flang-*) echo "$FLANG" ;;
    esac
}

build_examples() {
    local way=$1 suffix=${1%%-*} wrapper=instr-cc
    [ "$suffix" = c ] || wrapper=instr-fc
    mkdir "$way"
    cd "$way" || return
    for source in "$EXAMPLES"/omp/*."$suffix"; do
        local build=("$wrapper" --instr-compiler="$(compiler_of "$way")" -fopenmp) omp=${way##*-} input=$source
        if [ "$omp" = libgomp ]; then
            "${build[@]}" --instr-omp=none -c "$source" -o plain.o || return
            omp=rewrite input=plain.o
        fi
        "${build[@]}" --instr-omp="$omp" "$input" -o "$(basename "$source" ".$suffix")" || return
    done
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local builds=()
    for way in "${WAYS[@]}"; do
        if command -v "$(compiler_of "$way")" >/dev/null; then
            build_examples "$way" &
            builds+=($!)
        fi
    done
    for build in "${builds[@]}"; do
        wait "$build"
    done
}

setup() {
    need_library libinstr-omp.so
    cd "$BATS_FILE_TMPDIR" || return
    ways=(*-*-*/)
    ways=("${ways[@]%/}")
}

# For a construct that GCC compiles without a call of its own.
leave_out_libgomp() {
    mapfile -t ways < <(printf '%s\n' "${ways[@]}" | grep -v libgomp)
}

# measure EXAMPLE: runs it every way. The programs mostly sleep, so they run side by side.
measure() {
    local runs=()
    for way in "${ways[@]}"; do
        rm -rf "$way/$1.run"
        INSTR_DIR=$way/$1.run "$way/$1" &
        runs+=($!)
    done
    for run in "${runs[@]}"; do
        wait "$run"
    done
    for way in "${ways[@]}"; do
        analyse "$way/$1.run"
    done
}

# finds EXAMPLE SECONDS METRIC CALLPATH [THREAD]
finds() {
    for way in "${ways[@]}"; do
        echo "$way: $3"
        timing_near "$(total "$way/$1.run/values.csv" "$3" "$4" 0 "${5:-}")" "$2"
    done
}

# The OpenMP nodes of each call path, one path a line.
constructs() {
    sed -n 's/^visits,"\?\(.*\)\(,[^,]*\)\{3\}$/\1/p' "$1" | tr -d '"' |
        awk -F';' '$NF ~ /^(!\$)?omp[ _]/ {
            path = ""
            for (i = 1; i <= NF; i++)
                if ($i ~ /^(!\$)?omp[ _]/)
                    path = path ";" $i
            print path
        }' | sort -u
}

# same_tree EXAMPLE: GCC's and Clang's rewritten C give the tree that OMPT gives.
same_tree() {
    [ -d c-clang-ompt ] || return 0
    constructs "c-clang-ompt/$1.run/values.csv" >wanted
    [ -s wanted ]
    for way in c-*-rewrite; do
        constructs "$way/$1.run/values.csv" | diff wanted -
    done
}

@test "all seven ways can be tested" {
    for way in "${WAYS[@]}"; do
        need_command "$(compiler_of "$way")"
    done
    equals "${#ways[@]}" 7
}

@test "Idle Threads" {
    measure idle-threads
    finds idle-threads 0.3 omp_idle_threads 'work$' 1
    same_tree idle-threads
}

@test "Limited Parallelism" {
    measure limited-parallelism
    finds limited-parallelism 0.3 omp_limited_parallelism 'omp parallel' 2
    same_tree limited-parallelism
}

@test "Fork and Thread Management" {
    measure fork
    finds fork 1 omp_fork 'omp parallel [^;]*$' 1
    finds fork 1 omp_management 'omp parallel [^;]*$' 1
}

@test "Wait at explicit Barrier" {
    measure wait-at-barrier
    ways=(*-libgomp)
    finds wait-at-barrier 0.3 omp_ibarrier_wait 'omp parallel [^;]*;..omp implicit barrier' 1
    setup
    leave_out_libgomp
    finds wait-at-barrier 0.3 omp_ebarrier_wait 'omp parallel [^;]*;..omp barrier' 1
    same_tree wait-at-barrier
}

@test "Wait at implicit Barrier" {
    measure wait-at-implicit-barrier
    # Flang gives the loop of a combined construct a barrier of its own.
    finds wait-at-implicit-barrier 0.3 omp_ibarrier_wait \
        'omp parallel [^;]*;(..omp do [^;]*;)?..omp implicit barrier' 0
    same_tree wait-at-implicit-barrier
}

@test "tasks that run in a barrier are no wait" {
    measure tasks-in-barrier
    finds tasks-in-barrier 0.3 omp_ibarrier_wait 'omp single [^;]*;..omp implicit barrier'
    same_tree tasks-in-barrier
}

@test "Critical Contention" {
    measure critical-contention
    finds critical-contention 0.3 omp_lock_contention_critical 'omp critical @[^;]*$'
    same_tree critical-contention
}

@test "Lock Contention" {
    measure lock-contention
    finds lock-contention 0.3 omp_lock_contention_api 'omp_set_lock$' 1
    same_tree lock-contention
}

@test "Ordered" {
    measure ordered
    finds ordered 0.3 omp_ordered 'omp ordered @[^;]*$' 1
    same_tree ordered
}

@test "Taskwait" {
    measure taskwait
    finds taskwait 0.9 omp_taskwait 'omp taskwait' 0
    same_tree taskwait
}

@test "Flush" {
    leave_out_libgomp
    measure flush
    for way in "${ways[@]}"; do
        equals "$(total "$way/flush.run/values.csv" visits 'omp flush' 0)" 200
    done
    between "$(total c-gcc-rewrite/flush.run/values.csv omp_flush 'omp flush')" 1e-9 1
    same_tree flush
}
