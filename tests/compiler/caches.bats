# What decides about an object must be visible to those who keep objects.
load ../helpers
load common

setup() {
    need_plugin
    cd "$BATS_TEST_TMPDIR" || return
    export CCACHE_DIR=$PWD/cache
    cp "$PROGRAMS/calls.c" .
    age calls.c
}

# ccache takes no shortcut for a file that may still be changing.
age() {
    touch -d '1 minute ago' "$1"
    export CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime
}

exclude() {
    printf 'SCOREP_REGION_NAMES_BEGIN\nEXCLUDE %s\nSCOREP_REGION_NAMES_END\n' "$1" >"my filter"
}

tree_from() {
    instr-cc "$1" -o app
    measure ./app
    tree_of run
}

@test "a changed filter changes the object, with ccache in front of the wrapper or under it" {
    need_command ccache
    for way in front under; do
        rm -rf cache
        for name in twin calling twin; do
            exclude $name
            if [ $way = front ]; then
                ccache instr-cc "--instr-filter=my filter" -O2 -c calls.c
            else
                instr-cc ccache gcc "--instr-filter=my filter" -O2 -c calls.c
            fi
            refute contains "$(tree_from calls.o)" $name
        done
        equals "$(ccache --print-stats | awk '/^(direct|preprocessed)_cache_hit/ { n += $2 } END { print n }')" 1
    done
}

@test "ccache does not hand out an object of the MPI that was loaded before" {
    need_command ccache
    need_mpi openmpi
    need_mpi mpich
    for mpi in "openmpi:$OPENMPI_MPICC" "mpich:$MPICH_MPICC"; do
        mkdir "${mpi%:*}"
        printf '#!/bin/sh\nexec %s "$@"\n' "${mpi#*:}" >"${mpi%:*}/mpicc"
        chmod +x "${mpi%:*}/mpicc"
        PATH=$PWD/${mpi%:*}:$PATH ccache instr-cc -c "$PROGRAMS/ranks.c" -o ranks.o
        nm ranks.o >"${mpi%:*}/symbols"
    done
    contains "$(cat openmpi/symbols)" ompi_mpi_comm_world
    refute contains "$(cat mpich/symbols)" ompi_mpi_comm_world
}

@test "make rebuilds after the filter has changed, and goes on when it is gone" {
    unset MAKEFLAGS MAKELEVEL
    printf 'calls.o: calls.c\n-include calls.d\n' >Makefile
    for family in $(families); do
        for flags in "-MD -MP" "-MMD -MP -fopenmp" "-Wp,-MD,calls.d -MP"; do
            rm -f calls.[od]
            exclude twin
            age "my filter"
            make -s CC="instr-cc --instr-compiler=$family '--instr-filter=my filter' $flags"
            make -q
            touch -d '1 minute' "my filter"
            run -1 make -q
            rm "my filter"
            run -1 make -q
        done
        instr-cc --instr-compiler="$family" -MD -c calls.c
        contains "$(cat calls.d)" "/lib/instr/"
    done
}

@test "-E -P gives the compiler's own text, unless a filter is at work" {
    echo 'int value = __LINE__;' >a.c
    equals "$(instr-cc -E -P a.c)" "int value = 1;"
    exclude twin
    first=$(instr-cc "--instr-filter=my filter" -E -P a.c)
    exclude calling
    refute equals "$(instr-cc "--instr-filter=my filter" -E -P a.c)" "$first"
}
