load ../helpers
load blas

setup_file() {
    build_program
    local source=$SRCDIR/tests/blas/unusual.c
    cc "$SRCDIR/tests/blas/host.c" -o host -ldl
    cc -shared -fPIC -DLIBRARY -DFACTOR=10 "$source" -o libnarrow.so
    cc -shared -fPIC -DLIBRARY -DFACTOR=2 -DWIDE "$source" -o libwide.so
    cc -shared -fPIC "$source" "$PWD/libnarrow.so" -o narrow.so
    cc -shared -fPIC -DWIDE "$source" "$PWD/libwide.so" -o wide.so
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "every routine of the installed reference libraries has a wrapper" {
    need_backend netlib
    symbols() { nm -D --defined-only "$@" | awk '$2 == "T" { print $3 }' | sort -u; }
    blas=$(backend netlib)
    symbols "$blas" "${blas%/blas/*}/lapack/liblapack.so.3" >installed
    between "$(wc -l <installed)" 2000 9000
    left_alone='sub_$|xerbla|^lsamen?_|^second_|^dsecnd_|^.ladiv[12]_|^__'
    equals "$(symbols "$STAGE_LIB/libinstr-blas.so" | comm -13 - installed | grep -Ev "$left_alone")" ""
}

@test "the adapter brings neither SQLite nor the measurement into the program" {
    refute grep -E 'sqlite|libinstr\.so' <(ldd "$STAGE_LIB/libinstr-blas.so")
}

@test "a profile has exact calls, flops and sizes, and leaves the results alone" {
    equals "$(profile -- ./program mixed)" "$(./program mixed)"
    equals "$(field ddot calls) $(field ddot flops) $(field ddot sizes)" "11 280 4-7=10 64-100=1"
    equals "$(field dgemm flops)" 12000
    equals "$(field cblas_zscal flops)" 8
    equals "$(field cblas_dgemv flops)" 30
    # One of the two is a workspace query.
    equals "$(field dgeqrf calls) $(field dgeqrf flops)" "2 90"
}

@test "the library's own calls are told apart" {
    need_backend netlib
    profile --backend=netlib -- ./program mixed
    equals "$(field dgeqr2 calls 1)" 1
    equals "$(cell profile.csv internal routine=dgeqr2)" 1
    equals "$(cell profile.csv internal routine=dgemv)" 1
}

@test "the table names the library, and the exit status is the program's" {
    run -7 instr blas profile -- ./program mixed 7
    contains "$output" "19 BLAS and LAPACK calls took"
    contains "$output" "Library: /"
    contains "$output" "4 to 100: 91% at 4-7, 9% at 64-100"
}

@test "Fortran's string lengths and results of every kind pass through" {
    need_command gfortran
    gfortran "$SRCDIR/tests/blas/conventions.f90" -o conventions -llapack -lblas
    equals "$(profile -- ./conventions)" "$(./conventions)"
    equals "$(field cdotc calls) $(field zdotu largest) $(field ilaenv calls)" "1 2 2"
}

@test "the program's xerbla is called, and may jump out of the library" {
    equals "$(profile -- ./program errors)" "xerbla DGEMM 5"
    equals "$(field dgemm flops) $(field ddot calls)" "0 3"
}

@test "threads and forked children add up, and a killed program keeps its counts" {
    profile -- ./program family
    equals "$(field ddot calls)" 60017
    run -137 profile -- ./program killed
    equals "$(field ddot calls)" 9000
}

@test "local modules keep their own libraries, integer widths and conventions" {
    equals "$(profile -- ./host ./narrow.so ./wide.so)" $'30 2 1\n10000000000 2 1'
    equals "$(field ddot smallest) $(field ddot largest)" "3 5000000000"
    equals "$(field zdotu calls) $(field zdotu largest)" "2 2"
}

@test "a backend of another width or convention is refused" {
    need_backend netlib
    equals "$(profile --backend=netlib -- ./host ./wide.so)" "10000000000 2 1"
    contains "$(<messages)" "integers differ in width"
    equals "$(profile --backend=netlib -- ./host ./narrow.so)" "30 2 1"
    contains "$(<messages)" "return results in another way"
}

@test "a BLAS that is linked statically or renamed is named as the reason" {
    local source=$SRCDIR/tests/blas/unusual.c
    cc -c -fPIC -fvisibility=hidden -DLIBRARY -DFACTOR=1 "$source" -o hidden.o
    cc -shared -fPIC "$source" hidden.o -o static.so
    profile -- ./host ./static.so
    contains "$(<messages)" "static.so has BLAS or LAPACK routines linked statically"

    cc -shared -fPIC -DLIBRARY -DFACTOR=1 -Dddot_=scipy_ddot_64_ -Dzdotu_=scipy_zdotu_64_ \
        -Didamax_=run "$source" -o libwheel.so
    LD_PRELOAD=./libwheel.so profile -- ./host
    contains "$(<messages)" "libwheel.so has a BLAS with renamed symbols, such as scipy_"

    profile -- ./host
    contains "$(<messages)" "no call was seen, and no BLAS library"
}

@test "a backend takes the routines and sizes that it was given" {
    # This one's ddot returns ten times the length.
    cc -shared -fPIC -DLIBRARY -DFACTOR=10 -Dzdotu_=other "$SRCDIR/tests/blas/unusual.c" -o libten.so
    second_line() { instr blas run "$@" -- ./program mixed | sed -n 2p; }
    usual=$(./program mixed | sed -n 2p)
    equals "$(second_line --backend=./libten.so)" 1000
    equals "$(second_line --backend='?DOT:100-=./libten.so')" 1000
    equals "$(second_line --backend=CBLAS_DDOT=./libten.so)" 1000
    equals "$(second_line --backend=ddot:-99=./libten.so)" "$usual"
    equals "$(second_line --backend=dgemm=./libten.so)" "$usual"
}

@test "OpenBLAS and BLIS can be chosen by name, and the last choice counts" {
    need_backend openblas
    need_backend blis
    run -0 instr blas profile --backend=openblas --backend=dgemm=blis -- ./program mixed
    contains "$output" "Library: $(backend openblas)"
    contains "$output" "Library: $(backend blis)"
    contains "$output" $'\n87.5\n'
}

@test "a bad choice of backend stops before the program runs" {
    run -2 instr blas run --backend=dgem=netlib -- touch ran
    contains "$output" "did you mean"
    run -2 instr blas run --backend=dgemm:9-3=netlib -- touch ran
    run -2 instr blas run --backend="$(printf '*%.0s' {1..70})x=netlib" -- touch ran
    contains "$output" "a pattern may have 63 bytes"
    run -1 instr blas run --backend=nonesuch -- touch ran
    run -1 instr blas profile --backend=./missing.so -- touch ran
    run -1 instr blas profile --backend="$SRCDIR/LICENSE" -- touch ran
    contains "$output" "not a backend"
    refute test -e ran
}

# traced DIRECTORY: checks the trace of the scene "mixed".
traced() {
    analyse "$1"
    equals "$(total "$1/values.csv" visits '(^|;)ddot$')" 11
    equals "$(total "$1/values.csv" flops 'dgemm$')" 12000
    # A and B are read, and C is read and written.
    equals "$(total "$1/values.csv" memory_bytes 'dgemm$')" $((8 * (300 + 600 + 2 * 200)))
    refute grep dgeqr2 "$1/values.csv"
}

@test "instr run --blas makes the calls regions with flops and bytes" {
    run -0 instr run --blas -o preloaded -- ./program mixed
    refute contains "$output" BLAS
    traced preloaded
    run -0 instr run --blas --mode=profile -o profiled -- ./program mixed
    refute contains "$output" "no BLAS"
}

@test "so does the wrapper compiler" {
    instr-cc --instr-compiler=cc "$SRCDIR/tests/blas/program.c" -o rebuilt -pthread -llapack -lblas
    equals "$(INSTR_DIR=linked ./rebuilt mixed)" "$(./program mixed)"
    traced linked
}

@test "instr run --blas names a BLAS that it cannot see, and says when it recorded no call" {
    cc -DLIBRARY -DFACTOR=1 "$SRCDIR/tests/blas"/{host,unusual}.c -o built-in -ldl
    run -0 instr run --blas -- ./built-in
    contains "$output" "built-in has BLAS or LAPACK routines linked statically"

    cat >threads.c <<'END'
#include <pthread.h>
static void *idle(void *argument) { return argument; }
int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, 0, idle, 0) || pthread_join(thread, 0);
}
END
    cc threads.c -o threads -pthread
    for mode in trace profile; do
        run -0 instr run --blas --mode=$mode -o "none-$mode" -- ./threads
        contains "$output" "no BLAS or LAPACK call was recorded"
    done
    run -0 instr run -o unasked -- ./threads
    refute contains "$output" BLAS
}

@test "a reader that leaves early does not leave the spool behind" {
    mkdir spools
    TMPDIR=spools instr blas profile -- sleep 0.2 2>&1 | true
    equals "$(ls spools)" ""
}
