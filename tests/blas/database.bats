load ../helpers
load blas

setup_file() {
    instr blas record --help >/dev/null 2>&1 || skip "this build has no SQLite"
    need_command sqlite3
    build_program
    for scene in mixed wasteful triangles; do
        instr blas record -o $scene.db -- ./program $scene >/dev/null 2>&1
    done
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "each call has its arguments, caller and times" {
    need_command jq
    instr blas export mixed.db -o calls.json
    call() { jq -c "first(.calls[] | select(.routine == \"$1\" and .internal == 0)) | $2" calls.json; }
    equals "$(call dgemm .arguments)" \
        '{"transa":"N","transb":"N","m":10,"n":20,"k":30,"alpha":0.5,"lda":10,"ldb":30,"beta":0,"ldc":10}'
    equals "$(call cblas_dgemv .arguments)" \
        '{"trans":"T","m":3,"n":5,"alpha":0.25,"lda":5,"incx":1,"beta":1,"incy":1,"layout":"R"}'
    equals "$(call cblas_sscal .arguments.alpha) $(call cblas_zscal .arguments.alpha)" "2.5 [2,-3]"
    equals "$(call dgeqrf '[.arguments.lwork, .flops]')" "[-1,0]"
    equals "$(call dlaswp .arguments)" '{"n":1,"lda":6,"k1":1,"k2":1,"incx":1}'
    contains "$(call dgemm .caller)" program
    equals "$(sqlite3 mixed.db 'SELECT count(*) FROM calls a JOIN calls b ON a.id < b.id, run
        WHERE NOT a.internal AND NOT b.internal AND
            (a.start <= 0 OR a.end > b.start OR b.end > run.nanoseconds)')" 0
    equals "$(instr blas export mixed.db | grep -c '^[0-9]*,ddot,')" 11
    equals "$(sqlite3 mixed.db "SELECT size, count(DISTINCT start) FROM calls
        WHERE routine = 'ddot' GROUP BY 1" | xargs)" "4|10 100|1"
}

@test "threads and a forked child keep their calls apart, and a kill loses none" {
    instr blas record -o family.db -- ./program family
    equals "$(sqlite3 family.db 'SELECT count(*), sum(thread > 0) FROM calls GROUP BY process
        ORDER BY 1')" $'7|0\n60010|60000'
    run -137 instr blas record -o killed.db -- ./program killed
    equals "$(sqlite3 killed.db 'SELECT count(*), status, complete FROM calls, run')" "9000|137|1"
}

@test "ranks share a database under the command, and have one each under mpirun" {
    need_command mpirun
    instr blas record -o job.db -- timeout 60 mpirun -n 2 ./program triangles
    equals "$(sqlite3 job.db 'SELECT rank, count(*) FROM calls GROUP BY rank')" $'0|7\n1|7'
    timeout 60 mpirun -n 2 instr blas record -o job.db -- ./program triangles
    equals "$(sqlite3 job.1.db 'SELECT rank, count(*) FROM calls')" "1|7"
}

@test "a log that cannot grow does not harm the program, and is reported" {
    run -0 instr blas record -o short.db -- bash -c 'ulimit -f 300; exec ./program family'
    contains "$output" "calls are missing"
    equals "$(sqlite3 short.db 'SELECT complete FROM run')" 0
}

@test "advice finds each planted waste, and nothing else" {
    run -0 --separate-stderr instr blas advise wasteful.db
    contains "$output" "with n = 1 it is a dot product: use ddot"
    contains "$output" "the result has one column: use dgemv"
    contains "$output" "10000 calls"
    contains "$output" "lda = 512 is a multiple of 4096 bytes"
    contains "$output" "520"
    equals "$(grep -c ' from ' <<<"${output%Large enough*}")" 4
    equals "$(instr blas advise triangles.db | grep -c '^  none')" 4
}

@test "only a large product repays an accelerator, and only over a fast link" {
    sqlite3 wasteful.db 'UPDATE sites SET nanoseconds = 10000000 * calls'
    part=$(instr blas advise wasteful.db | sed -n '/accelerator/,$p')
    equals "$(grep -c ' from ' <<<"$part")" 1
    contains "$part" "size 250"
    contains "$(instr blas advise --link=0.1 wasteful.db)" $'accelerator\n  none'
}

@test "replay classes a faulty dtrmv by size, survives its crash, and writes reproducers" {
    need_backend netlib
    cc -shared -fPIC "$SRCDIR/tests/blas/backend.c" -o faulty.so
    run -1 instr blas replay triangles.db --check --all --backend=./faulty.so
    equals "$(sed -En 's/^[^ ]+ (\w+): dtrmv.* n=([0-9]+),.*/\2 \1/p' <<<"$output" | xargs)" \
        "8 correct 16 correct 17 perturbed 32 perturbed 33 wrong 64 wrong 65 failed"
    contains "$output" "error 1e-10 in x["
    contains "$output" "crashed (Segmentation fault)"
    for outcome in perturbed wrong; do
        cc -Wall -Werror blas-reproducers/*-dtrmv-$outcome-1.c -o reproducer -ldl -lm
        run -1 ./reproducer
        contains "$output" expected
    done
}

@test "every routine with a model replays, and OpenBLAS agrees with the reference" {
    need_backend netlib
    need_backend openblas
    need_command python3
    cp mixed.db every.db
    python3 "$SRCDIR/tests/blas/every-routine.py" "$SRCDIR/wrappers/blas/blas.table" every.db
    run instr blas replay every.db --backend=openblas
    # OpenBLAS 0.3.21 really has a wrong scasum on some processors.
    equals "$(grep '^openblas: ' <<<"$output" | grep -v scasum)" ""
    between "$(grep -cE '^\w+ +[12] +0 +0 +0 ' <<<"$output")" 360 400
    refute grep -E 'refuses|not valid|not know' <<<"$output"
}

@test "timing ranks the backends, and lists what is not replayed" {
    need_backend netlib
    need_backend openblas
    run -0 instr blas replay mixed.db --time --backend=netlib --backend=openblas
    grep -E '^dgemm +1 .*(netlib .* < openblas|openblas .* < netlib) ' <<<"$output"
    grep -E '^Whole load +17 .* < ' <<<"$output"
    contains "$output" "dlaswp: no valid data is known for it (1 call)"
    contains "$output" "dgeqrf: it only asks for the size of a workspace"
}

@test "the tiled QR has a lane for each thread" {
    need_backend netlib # the default may be a serial OpenBLAS, which two threads cannot share
    cc -O2 -fopenmp "$EXAMPLES/blas/tiled-qr.c" -o tiled-qr -llapack -lm
    OMP_NUM_THREADS=2 run -0 instr blas record --backend=netlib -o qr.db -- ./tiled-qr 5 48
    contains "$output" "QR of order 240: correct"
    equals "$(sqlite3 qr.db 'SELECT routine, count(*) FROM calls WHERE NOT internal GROUP BY 1' | xargs)" \
        "dgemqrt|10 dgeqrt|5 dtpmqrt|30 dtpqrt|10"
    threads=$(sqlite3 qr.db 'SELECT count(*) FROM threads')
    instr blas export qr.db -o qr.svg
    equals "$(grep -c '>process 0, thread' qr.svg)" "$threads"
    grep -q '<title>dtpmqrt</title>' qr.svg
    equals "$(instr blas export qr.db --format=tikz | grep -c '{process 0, thread')" "$threads"
}

@test "a database of version 1 stays readable" {
    stored=$SRCDIR/tests/product/stored/blas-1.db
    equals "$(instr blas export "$stored" | grep -c '^[0-9]*,ddot,')" 11
    contains "$(instr blas export "$stored" -f json)" '"m":10,"n":20,"k":30,"alpha":0.5'
    contains "$(instr blas advise "$stored")" "A cheaper routine"
}

@test "other files, later versions and overwriting the input are refused" {
    run -1 instr blas advise "$SRCDIR/LICENSE"
    contains "$output" "LICENSE: file is not a database"
    sqlite3 other.db 'CREATE TABLE t(x)'
    run -1 instr blas replay other.db
    contains "$output" "not a file from"
    cp mixed.db later.db
    sqlite3 later.db 'PRAGMA user_version = 2'
    run -1 instr blas export later.db -o later.csv
    contains "$output" version
    refute test -e later.csv
    run -1 instr blas export mixed.db -f csv -o mixed.db
    run -1 instr blas record -o mixed.db -- ./missing
    equals "$(sqlite3 mixed.db 'PRAGMA integrity_check')" ok
}

@test "text from a database stays text" {
    cp mixed.db odd.db
    sqlite3 odd.db "UPDATE shapes SET routine = '=<b>\\x' WHERE routine = 'dgemm';
        UPDATE sites SET nanoseconds = 1e12 WHERE shape IN (SELECT id FROM shapes WHERE size = 30)"
    contains "$(instr blas export odd.db)" ",'=<b>"
    contains "$(instr blas export odd.db -f svg)" '>??b??x</text>'
    contains "$(instr blas export odd.db -f tikz)" '{??b??x}'
}

@test "a backend that has none of the recorded routines neither passes nor wins" {
    echo 'void drotmg_(void) {} void dgemm_(void) {}' | cc -shared -fPIC -x c - -o libother.so
    instr blas record -o elsewhere.db -- ./program triangles
    run -1 instr blas replay elsewhere.db --check --backend=./libother.so
    contains "$output" "none of the recorded calls could be checked"
    run -0 instr blas replay elsewhere.db --time --backend=netlib --backend=./libother.so
    refute contains "$(grep '^Whole load' <<<"$output")" libother
}
