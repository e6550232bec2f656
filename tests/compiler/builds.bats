load ../helpers
load common

setup() {
    need_plugin clang
    need_plugin gcc
    need_library libinstr-omp.so
    need_mpi openmpi
    need_command gfortran
    cd "$BATS_TEST_TMPDIR" || return
    cp -R "$SRCDIR/tests/compiler/project" source
    chmod -R u+w source
    unset MAKEFLAGS MAKELEVEL CFLAGS CXXFLAGS CPPFLAGS LDFLAGS
    # Build systems delete the directories of their tests, so gather what those might record.
    export INSTR_DIR=$PWD/stray
    export CC=instr-cc CXX=instr-c++ FC=instr-fc
}

# is_measured PROGRAM
is_measured() {
    equals "$(find . -name 'instr-*' -o -name '.instr*' -o -name '*stray*')" ""
    measure "$1"
    equals "$(cat output)" "result 12"
    tree=$(tree_of run)
    contains "$tree" "main{MPI_Init kernel{!\$omp parallel @kernel.cpp:4{"
    contains "$tree" "twice MPI_Finalize}"
    equals "$(otf2-print -G run/trace.otf2 | grep -c '^LOCATION ')" 2
}

@test "CMake with Make, FindMPI and FindOpenMP" {
    need_command cmake
    cmake -S source -B build
    cmake --build build
    is_measured build/app
}

@test "CMake with Ninja, over GCC" {
    need_command cmake
    need_command ninja
    CC="$CC --instr-compiler=gcc" CXX="$CXX --instr-compiler=gcc" cmake -G Ninja -S source -B build
    ninja -C build
    contains "$(ninja -C build)" "no work to do"
    is_measured build/app
}

@test "CMake's compiler and linker launchers" {
    need_command cmake
    CC=gcc CXX=g++ FC=gfortran cmake -S source -B build \
        -DCMAKE_C_{COMPILER,LINKER}_LAUNCHER=instr-cc \
        -DCMAKE_CXX_{COMPILER,LINKER}_LAUNCHER=instr-c++ -DCMAKE_Fortran_COMPILER_LAUNCHER=instr-fc
    cmake --build build
    is_measured build/app
}

@test "Meson" {
    need_command meson
    need_command ninja
    # Meson 1.0 does not know OpenMP 5.1, which is the default of Clang 19.
    CXXFLAGS=-fopenmp-version=50 meson setup build source
    ninja -C build
    is_measured build/app
}

@test "Autoconf with Libtool" {
    need_command autoreconf
    need_command libtoolize
    autoreconf -i source
    (cd source && ./configure -q --prefix="$BATS_TEST_TMPDIR/prefix" && make -s install)
    refute contains "$(needed_by prefix/lib/libkernel.so)" mpi
    is_measured prefix/bin/app
}

@test "CMake finds the archivers for link-time optimisation" {
    need_command cmake
    mkdir small
    cp "$PROGRAMS/calls.c" small
    echo 'int other;' >small/empty.c
    printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(small C)' \
        'set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)' 'add_library(calls STATIC calls.c)' \
        'add_executable(app empty.c)' 'target_link_libraries(app calls)' >small/CMakeLists.txt
    for family in gcc clang; do
        CC="$CC --instr-compiler=$family" cmake -S small -B $family
        cmake --build $family
        measure $family/app
        contains "$(tree_of run)" "main{calling{"
    done
}
