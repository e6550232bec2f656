# The MPIs, wrappers and compilers of other sites, as stand-ins made from this machine's.
load ../helpers
load common

setup() {
    need_mpi openmpi
    need_mpi mpich
    [[ -n $MPICH_MPICC && -n $MPICH_MPIFC && -n $OPENMPI_MPIFC ]] || skip "an MPI lacks a wrapper"
    need_command gfortran
    cd "$BATS_TEST_TMPDIR" || return
}

script() {
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# Makes MPICH a module in "my mpi", as libmpi, with wrappers that answer as Intel MPI's do.
make_module() {
    local home="$PWD/my mpi" include name file
    include=$("$MPICH_MPICC" -show | grep -o -- '-I[^ ]*' | head -n 1)
    mkdir -p "$home"/{bin,lib}
    ln -s "${include#-I}" "$home/include"
    for name in mpi mpifort; do
        file=$(realpath -m "$(gcc -print-file-name="libmpich${name#mpi}.so")")
        [ -e "$file" ] || skip "this MPICH names its libraries otherwise"
        ln -s "$file" "$home/lib/lib$name.so"
        ln -s "$file" "$home/lib/$(objdump -p "$file" | awk '$1 == "SONAME" { print $2 }')"
    done
    for name in mpicc:-lmpi "mpif90:-lmpifort -lmpi"; do
        script "$home/bin/${name%:*}" <<END
echo "Welcome to the site's MPI"
echo 'gcc -I"$home/include" -L"$home/lib" -Xlinker --enable-new-dtags ${name#*:} -ldl'
END
    done
    script "$home/bin/mpirun" <<<"exec '$MPICH_MPIRUN' \"\$@\""
}

loaded_mpi() {
    ldd "$1" | sed -n 's/^\slibmpi\(ch\)\?\.so.* => \(.*\)\/.* (.*/\2/p' | required "the MPI of $1"
}

# is_one_job LAUNCHER PROGRAM
is_one_job() {
    measure "$1" -n 2 "$2"
    equals "$(sort -u output)" "ranks 2"
    contains "$(tree_of run)" "MPI_Init MPI_Barrier"
}

@test "the loaded MPI is the one that is compiled for, linked, loaded and recorded" {
    make_module
    PATH="$PWD/my mpi/bin:$PATH"
    for build in "instr-cc $PROGRAMS/ranks.c" "instr-fc $PROGRAMS/ranks.f" \
        "instr-cc --instr-compiler=gcc $PROGRAMS/ranks.c -lmpi"; do
        # shellcheck disable=SC2086 # a command's words
        run -0 $build -o app
        equals "$output" ""
        equals "$(loaded_mpi app)" "$PWD/my mpi/lib"
        is_one_job mpirun ./app
    done
    run -0 instr doctor
    contains "$output" "mpich (the default), from"
    contains "$output" "the calls of a small program are recorded"
    refute contains "$output" "mpirun"
}

@test "a loaded MPI leaves no mark on a program without MPI, and yields to --instr-mpi" {
    make_module
    PATH="$PWD/my mpi/bin:$PATH"
    instr-cc "$PROGRAMS/calls.c" -o serial
    refute contains "$(readelf -d serial)" mpi
    printf '#include <mpi.h>\nint main(void) { return MPI_Wtick() < 0; }\n' >tick.c
    instr-cc tick.c -o tick
    equals "$(loaded_mpi tick)" "$PWD/my mpi/lib"
    instr-cc --instr-mpi=openmpi "$PROGRAMS/ranks.c" -o app
    contains "$(needed_by app)" "libinstr-mpi-openmpi.so libmpi.so"
}

@test "a link to the wrapper that is called mpicc finds the MPI behind it" {
    make_module
    mkdir links
    ln -s "$(command -v instr-cc)" links/mpicc
    PATH="$PWD/links:$PWD/my mpi/bin:$PATH" mpicc "$PROGRAMS/ranks.c" -o app
    equals "$(loaded_mpi app)" "$PWD/my mpi/lib"
}

@test "the link, the run and the doctor name a launcher of another MPI" {
    make_module
    mkdir first
    ln -s "$OPENMPI_MPIRUN" first/mpirun
    PATH="$PWD/first:$PWD/my mpi/bin:$PATH"
    run -0 instr-cc "$PROGRAMS/ranks.c" -o app
    contains "$output" "start it with $PWD/my mpi/bin/mpirun"
    run -0 mpirun -n 2 ./app
    contains "$output" "the launcher started 2 processes, but MPI makes each a job of its own"
    run -0 instr doctor
    contains "$(tr -s ' \n' ' ' <<<"$output")" "belongs to Open MPI, but programs are linked with MPICH"
}

@test "an MPI of a third ABI, or a static one, is linked and named as not recorded" {
    mkdir -p other/bin
    echo 'int MPI_Init(void *, void *);' >other/mpi.h
    echo 'int PMPI_Comm_rank(void) { return 0; } int MPI_Init(void *a, void *b) { return 7; }' >mpi.c
    printf '#include <mpi.h>\nint main(void) { return MPI_Init(0, 0); }\n' >app.c
    script other/bin/mpicc <<<"echo gcc -I$PWD/other -L$PWD/other -lmpi"
    PATH="$PWD/other/bin:$PATH"
    gcc -fPIC -c mpi.c
    ar rcs other/libmpi.a mpi.o
    run -0 instr-cc app.c -o app
    contains "$output" "other/libmpi.a is a static library"
    run -7 measure ./app

    gcc -shared mpi.o -Wl,-soname,libmpi.so -o other/libmpi.so
    run -0 instr-cc app.c -o app
    contains "$output" "other/libmpi.so has the ABI of neither Open MPI nor MPICH"
    run -7 measure ./app
    run -0 instr-cc "$PROGRAMS/calls.c" -o serial
    equals "$output" ""
    run -0 instr doctor
    contains "$output" "fix: load an MPI with shared libraries"
}

@test "a site's wrapper with its own banner and libraries keeps its MPI and our plugin" {
    need_plugin gcc
    for pair in "cc:gcc:$MPICH_MPICC:c" "ftn:gfortran:$MPICH_MPIFC:f"; do
        IFS=: read -r name compiler wrapper suffix <<<"$pair"
        script "$name" <<END
echo "Programming environment 2.7 (the site's own)"
exec $compiler "\$@" $("$wrapper" -show | grep -oE -- ' -(I|L|l|fallow-)[^ ]*' | xargs) -Wl,--as-needed -lm
END
        run -0 instr-cc --instr-compiler="./$name" "$PROGRAMS/ranks.$suffix" -o app
        refute contains "$output" note
        refute contains "$(needed_by app)" openmpi
        is_one_job "$MPICH_MPIRUN" ./app
    done
}

@test "a compiler that is neither GCC nor Clang gets only options that all know, and MPI is recorded" {
    script vendor <<'END'
kept=()
for word; do
    case $word in
    --version) exec printf '\nvendorc 24.3-0 64-bit target\nCopyright (c) the vendor\n' ;;
    -xHost | -Minfo=all) ;;
    -[IDLlo]* | -Wl,* | -c | -shared | [!-]*) kept+=("$word") ;;
    *) echo "vendorc-Error-Unknown switch: $word" >&2 && exit 1 ;;
    esac
done
exec gfortran "${kept[@]}"
END
    for source in ranks.c ranks.f; do
        cp "$PROGRAMS/$source" .
        [ $source = ranks.f ] || echo '/* pomp */' >>$source
        instr-fc --instr-compiler=./vendor -xHost -Minfo=all -c $source
        run -0 instr-fc --instr-compiler=./vendor -xHost ranks.o -o app
        contains "$output" "no plugin fits 'vendorc 24.3-0 64-bit target', so functions are not probed"
        is_one_job mpirun ./app
    done
}

@test "MPI that only a library calls is recorded, and two MPIs in one program are named" {
    "$MPICH_MPICC" -shared -fPIC -Dmain=solve "$PROGRAMS/ranks.c" -o libsolver.so
    echo 'int solve(int, char **); int main(int n, char **words) { return solve(n, words); }' >app.c
    run -0 instr-cc app.c -L. -lsolver -o app
    equals "$output" ""
    LD_LIBRARY_PATH=$PWD is_one_job "$MPICH_MPIRUN" ./app

    run -0 instr-cc --instr-mpi=openmpi "$PROGRAMS/ranks.c" -Wl,--no-as-needed -L. -lsolver -o app
    contains "$output" "app loads two MPIs"

    instr-cc --instr-mpi=openmpi -fPIC -Dmain=solve -c "$PROGRAMS/ranks.c"
    gcc -shared ranks.o -o libsolver.so
    instr-cc --instr-mpi=openmpi app.c ./libsolver.so -o app
    is_one_job "$OPENMPI_MPIRUN" ./app
}

@test "configure takes quoted flags from a wrapper, or flags by hand, and refuses what leads nowhere" {
    need_command autoconf
    local include
    include=$("$MPICH_MPICC" -show | grep -o -- '-I[^ ]*' | head -n 1)
    script mpicc <<<"echo 'gcc -I\"${include#-I}\" -L\"/opt/a\" -Xlinker -rpath -Xlinker \"/opt/a\" -lmpi'"
    cat "$SRCDIR"/m4/instr_{mpi,summary}.m4 >aclocal.m4
    # shellcheck disable=SC2016
    printf '%s\n' 'AC_INIT([a], [1])' 'm4_define([AM_CONDITIONAL])' CC=gcc INSTR_CHECK_MPI \
        'echo "$MPI_DEFAULT|$MPICH_CFLAGS|$MPICH_LIBS|$instr_mpi_by_hand"' >configure.ac
    autoconf
    equals "$(./configure -q --with-mpi=./mpicc)" \
        "mpich|$include|-L/opt/a -Wl,--enable-new-dtags,-rpath,/opt/a -lmpi|"
    equals "$(./configure -q MPI_CFLAGS="-I\"${include#-I}\"" MPI_LIBS=-lmpich)" \
        "mpich|$include|-lmpich|-I\\\"${include#-I}\\\" -lmpich"
    run -1 ./configure -q MPI_CFLAGS=-I/absent MPI_LIBS=-lmpi
    contains "$output" "MPI_CFLAGS (-I/absent) lead to no mpi.h"
    run -1 ./configure -q --with-mpi=./mpicc,absent
    contains "$output" "names absent, which is no command"
}

@test "only a compiler with a C library of its own is told to trust our libraries' symbols" {
    mkdir -p sysroot
    cp "$(gcc -print-file-name=libc.so)" sysroot
    script gcc <<END
exec $(command -v gcc) -B$PWD/sysroot/ "\$@"
END
    run -0 instr-cc --instr-verbose --instr-compiler=./gcc "$PROGRAMS/calls.c" -o app
    contains "$output" --allow-shlib-undefined
    run -0 instr-cc --instr-verbose --instr-compiler=gcc "$PROGRAMS/calls.c" -o app
    refute contains "$output" --allow-shlib-undefined
}
