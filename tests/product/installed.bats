# A copy of the installation, in another place and with a space in its name.
load product

setup_file() {
    export PREFIX="$BATS_FILE_TMPDIR/moved prefix"
    cp -a "$STAGE/." "$PREFIX"
    export PATH=${PATH//"$STAGE/bin"/"$PREFIX/bin"}
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >app.c <<'END'
#include <unistd.h>
__attribute__((noinline)) void nap(void) { usleep(1000); }
int main(void) { nap(); return 0; }
END
}

@test "the main job runs from a moved prefix, with nothing from the old one" {
    need_library libinstr-mpi-openmpi.so
    instr-cc -O2 "$EXAMPLES/jacobi.c" -o jacobi
    run -0 ldd jacobi
    contains "$output" "$PREFIX/lib/instr/libinstr.so"
    refute contains "$(grep -v /early.so <<<"$output")" "$BUILDDIR" # see scripts/sanitize
    mpirun -n 2 ./jacobi 100 10
    analyse instr-jacobi-1
    equals "$(total instr-jacobi-1/values.csv visits 'relax$')" 20
    cube-viewer instr-jacobi-1/analysis.cubex -o page.html
    [ -s page.html ]
}

@test "a program that was not rebuilt is measured from a moved prefix" {
    need_library libinstr-mpi-openmpi.so
    mpicc.openmpi -O2 "$EXAMPLES/jacobi.c" -o jacobi
    mpirun -n 2 instr run -- ./jacobi 100 10
    analyse instr-jacobi-1
    equals "$(total instr-jacobi-1/values.csv visits 'MPI_Waitall$')" 20
}

@test "pkg-config finds the headers and the wrapper" {
    ln -s "$PREFIX" prefix # pkg-config's variables cannot hold a space
    export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
    [ "$(pkg-config --variable=cc instr)" -ef "$PREFIX/bin/instr-cc" ]
    # shellcheck disable=SC2046 # flags are words
    cc $(pkg-config --cflags instr) -include instr/probe.h -c app.c
}

@test "the CMake package measures the chosen target alone" {
    need_command cmake
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.21)
project(demo C)
find_package(instr 0.1 REQUIRED)
add_executable(plain app.c)
add_executable(measured app.c)
target_link_libraries(measured PRIVATE instr::instr)
instr_measure(measured --instr-functions=all)
END
    cmake -B out -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build out
    out/plain
    out/measured
    [ ! -e instr-plain-1 ]
    analyse instr-measured-1
    equals "$(total instr-measured-1/values.csv visits 'main;nap$')" 1
}

@test "the module file puts the moved prefix on the PATH" {
    local modulecmd
    modulecmd=$(find /usr/lib /usr/share -maxdepth 2 -name modulecmd.tcl | head -n 1)
    [ -n "$modulecmd" ] || skip "Environment Modules is not installed"
    run -0 --separate-stderr env PATH=/usr/bin:/bin MODULEPATH="$PREFIX/share/modulefiles" \
        bash -c "eval \"\$('$modulecmd' bash load instr)\"; command -v instr-cc"
    equals "$output" "$PREFIX/bin/instr-cc"
}
