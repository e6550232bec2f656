# INSTR_SAMPLE finds processor time on the lines where it was planted.
load sampling

setup_file() {
    need_lines
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O1 -g -fopenmp -pthread "$HERE/shares.c" -o shares -ldl
    cc -O1 -g -fopenmp -pthread "$HERE/shares.c" -o plain -ldl
    cc -O1 -g -shared -fPIC -DNAME=first "$HERE/plugin.c" -o libfirst.so
    cc -O1 -s -shared -fPIC -DNAME=second "$HERE/plugin.c" -o libsecond.so
    sample_all
}

sample_all() {
    rm -rf all
    INSTR_SAMPLE=1000 INSTR_DIR=all ./shares all
    analyse all
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    if is_retry; then sample_all; fi
    export INSTR_SAMPLE=1000 INSTR_MODE=profile INSTR_DIR=$BATS_TEST_TMPDIR/run
}

finds_both_lines() {
    timing_near "$(seconds_on "$1" long)" 0.3 15
    timing_near "$(seconds_on "$1" short)" 0.1 25
}

@test "each line gets its time, whatever rate the kernel gives, and sleep gets none" {
    finds_both_lines all
    timing_near "$(seconds_in all 3 '')" 1.4 15
}

@test "a throttled function keeps its samples" {
    contains "$(instr report all)" "with their time left to their callers: tiny"
    between "$(seconds_in all 3 tiny)" 0.1 0.33
}

@test "threads are sampled, even with all signals blocked, and a team counts with its function" {
    timing_near "$(seconds_on all thread)" 0.2 20
    timing_near "$(seconds_on all team)" 0.2 20
    timing_near "$(seconds_in all 3 threads)" 0.2 20
}

@test "threads that are shorter than a tick still count in the total" {
    need_command node
    local seconds
    seconds=$(./shares brief)
    timing_near "$(instr report "$INSTR_DIR" --lines --format json | json it.seconds)" "$seconds" 25
}

@test "libraries that are loaded in turn at one address are told apart" {
    timing_near "$(seconds_in all 3 first)" 0.1 25
    timing_near "$(seconds_in all 4 libsecond.so)" 0.2 20
    contains "$(instr report all --lines)" "plugin.c:8 "
}

@test "the terminal shows the hottest lines and the real rate" {
    run -0 instr report all
    contains "$output" "Sampled lines"
    run -0 instr report all --lines
    contains "$(grep -A2 'Sampled functions' <<<"$output")" two_lines
    contains "$output" "of processor time on 1 process"
    contains "$output" "next: cube-viewer all"
}

@test "a profile has the samples and their source, also if they are kept in memory" {
    INSTR_BUFFER=memory ./shares
    finds_both_lines "$INSTR_DIR"
    contains "$(tar -xOf "$INSTR_DIR/profile.cubex" instr.sources.json)" "/* long */"
}

@test "a program that was not rebuilt is sampled, and a short one leaves nothing" {
    INSTR_MODE=trace instr run -- ./plain
    analyse "$INSTR_DIR"
    finds_both_lines "$INSTR_DIR"
    INSTR_DIR=$BATS_TEST_TMPDIR/none instr run -- true
    refute test -e "$BATS_TEST_TMPDIR/none"
}

@test "all ranks are summed" {
    need_library libinstr-mpi-openmpi.so
    mpicc -O1 -g -DWITH_MPI "$HERE/shares.c" -o ranks -ldl
    INSTR_MODE=trace timeout 60 mpirun -n 2 instr run -- ./ranks
    analyse "$INSTR_DIR"
    timing_near "$(seconds_on "$INSTR_DIR" rank)" 0.3 15
    contains "$(instr report "$INSTR_DIR" --lines)" "on 2 processes"
}

@test "samples survive SIGKILL in a mapped file, and SIGTERM in memory" {
    INSTR_BUFFER=mapped run -137 ./shares signal 9
    instr recover "$INSTR_DIR"
    finds_both_lines "$INSTR_DIR"
    INSTR_BUFFER=memory INSTR_DIR=$BATS_TEST_TMPDIR/term run -143 ./shares signal 15
    instr recover "$BATS_TEST_TMPDIR/term"
    finds_both_lines "$BATS_TEST_TMPDIR/term"
}

@test "a forked child has samples of its own, and exec leaves no timer behind" {
    run -7 ./shares family
    finds_both_lines "$INSTR_DIR"
    no_samples_on "$INSTR_DIR" child
    timing_near "$(seconds_on "$INSTR_DIR"/children/* child)" 0.2 20
    no_samples_on "$INSTR_DIR"/children/* long
}

@test "a program that was rebuilt before recovery gets no wrong lines" {
    cp shares "$BATS_TEST_TMPDIR/app"
    INSTR_BUFFER=mapped run -137 "$BATS_TEST_TMPDIR/app" signal 9
    cp plain "$BATS_TEST_TMPDIR/app"
    instr recover "$INSTR_DIR"
    no_samples_on "$INSTR_DIR" long
    timing_near "$(seconds_in "$INSTR_DIR" 4 app)" 0.4 15
    contains "$(instr report "$INSTR_DIR" | xargs -d '\n')" "app has changed"
}

@test "damaged samples cost a run only its samples" {
    cp -r all "$INSTR_DIR"
    sed -i 's/"function":0/"function":9999/' "$INSTR_DIR/samples.json"
    run -0 pattern-analyzer "$INSTR_DIR" --json
    contains "$output" "samples.json: lines["
    run -1 instr report "$INSTR_DIR" --lines
    contains "$output" "has no samples"

    export INSTR_DIR=$BATS_TEST_TMPDIR/cut
    run -143 ./shares signal 15
    truncate -s 100 "$INSTR_DIR"/processes/0/samples
    instr recover "$INSTR_DIR"
    contains "$(tar -xOf "$INSTR_DIR/profile.cubex" instr.findings.json)" "samples: is cut short"
}

@test "a rate that is no number is named, and the run goes on" {
    INSTR_SAMPLE=fast run -0 ./shares
    contains "$output" "INSTR_SAMPLE takes a rate from 1 to 10000"
    run -1 instr report "$INSTR_DIR" --lines
    contains "$output" "run the program with INSTR_SAMPLE"
}

@test "private procedures of a submodule stay apart, under the names that probes give them" {
    need_command gfortran
    cd "$BATS_TEST_TMPDIR"
    instr-fc --instr-compiler=gfortran -O1 -fno-inline -g "$HERE/submodule.f90" -o app
    INSTR_MODE=profile ./app
    between "$(seconds_in "$INSTR_DIR" 3 shapes::first)" 0.05 1
    between "$(seconds_in "$INSTR_DIR" 3 shapes::second)" 0.05 1
    contains "$(instr dump "$INSTR_DIR" --csv)" "shapes::both;shapes::second,"
}
