# What is recorded of POSIX and stdio calls, and what is not.
load ../helpers
load ../mpi/mpi

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O2 -g -pthread -Wl,-z,now "$BATS_TEST_DIRNAME/cases.c" -lm -o cases
    cc -O2 -pthread "$BATS_TEST_DIRNAME/cases.c" -lm -o plain
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/{cases,plain} .
}

# look DIR: leaves DIR/values.csv and DIR/result.json, of a trace or a profile.
look() {
    if [ -e "$1/profile.cubex" ]; then
        instr dump "$1" --csv >"$1/values.csv"
    else
        analyse "$1"
    fi
    tar -xOf "$1"/*.cubex instr.findings.json >"$1/result.json" 2>/dev/null || echo '{}' >"$1/result.json"
}

# files DIR KEY: "NAME=VALUE ..." for all files of the result, by name.
files() {
    jq -r --arg key "$2" '[.files[]? | "\(.path | split("/")[-1])=\(.[$key])"] | sort | join(" ")' "$1/result.json"
}

bytes() {
    echo "$(total "$1/values.csv" io_bytes_written) $(total "$1/values.csv" io_bytes_read)"
}

@test "every form of the calls counts its bytes, rebuilt or not, in a trace and in a profile" {
    instr-cc -O2 "$BATS_TEST_DIRNAME/forms.c" -o rebuilt
    cc -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 "$BATS_TEST_DIRNAME/forms.c" -o fortified
    cc -O0 "$BATS_TEST_DIRNAME/forms.c" -o simple
    local wanted mode program
    wanted=$(./simple)
    for mode in trace profile; do
        equals "$(INSTR_MODE=$mode INSTR_DIR=rebuilt-$mode ./rebuilt)" "$wanted"
        for program in fortified simple; do
            equals "$(instr run --mode $mode -o $program-$mode -- ./$program)" "$wanted"
        done
        for program in rebuilt fortified simple; do
            look $program-$mode
            equals "$(bytes $program-$mode)" "$wanted"
            contains "$(files $program-$mode bytes_written)" "stream.txt=$(stat -c %s stream.txt)"
        done
        equals "$(total rebuilt-$mode/values.csv visits 'read_stream;fscanf$')" 3000
        equals "$(total rebuilt-$mode/values.csv io_sync_time)" "$(total rebuilt-$mode/values.csv time 'sync$')"
        equals "$(total_or_zero rebuilt-$mode/values.csv comp ';(fprintf|write|open)$')" 0
        contains "$(instr report rebuilt-$mode)" "$PWD/stream.txt"
    done
    contains "$(otf2-print rebuilt-trace/trace.otf2 | grep -m 1 IO_CREATE_HANDLE)" \
        'posix.dat" <0>, Access Mode: WRITE_ONLY, Creation Flags: {CREATE, TRUNCATE}'
}

@test "C++ streams and Fortran units are seen through their runtimes" {
    instr-c++ -O1 "$BATS_TEST_DIRNAME/streams.cpp" -o streams
    INSTR_DIR=cxx ./streams
    look cxx
    equals "$(bytes cxx) $(files cxx count)" "700000 700000 cxx.txt=1"
    need_command gfortran
    gfortran "$BATS_TEST_DIRNAME/units.f90" -o units
    instr run -o fortran -- ./units
    look fortran
    equals "$(files fortran bytes_written)" "field.bin=800000 text.txt=90000"
    equals "$(files fortran bytes_read)" "field.bin=800000 text.txt=0"
}

@test "millions of tiny writes leave a small trace and exact totals" {
    local mode
    for mode in trace profile; do
        INSTR_THROTTLE=off INSTR_MODE=$mode INSTR_DIR=$mode ./cases tiny 1000000
        look $mode
        equals "$(files $mode bytes_written)" "left.dat=150000 right.dat=150000 stream.dat=8000000"
        equals "$(total $mode/values.csv visits 'fwrite$') $(total $mode/values.csv visits ';write$')" "1000000 100000"
    done
    between "$(stat -c %s trace/trace/0.evt)" 1 500000
    instr run -o unchanged -- ./plain tiny 1000000
    look unchanged
    equals "$(total unchanged/values.csv io_bytes_written)" 8300000
    between "$(stat -c %s unchanged/trace/0.evt)" 1 500000
}

@test "pipes, sockets, devices, /proc, /sys, memory and our own files never appear" {
    INSTR_INFO=on INSTR_DIR=run ./cases others 2>log
    look run
    refute grep -q '^io_' run/values.csv
    refute grep -q IO_ <(otf2-print -G run/trace.otf2)
}

@test "descriptors that are copied, replaced or closed unseen lead to the right files" {
    INSTR_DIR=run ./cases reuse
    look run
    equals "$(files run bytes_written) $(files run bytes_read)" "one.dat=7 two.dat=24 one.dat=0 two.dat=0"
}

@test "a child of vfork adds nothing, and one of fork has a run of its own" {
    need_plugin
    INSTR_DIR=run ./cases children
    look run
    equals "$(files run bytes_written)" parent.dat=7
    local child=(run/children/*)
    look "${child[0]}"
    equals "$(files "${child[0]}" bytes_written)" parent.dat=8
    instr run -o unchanged -- ./plain children
    look unchanged
    equals "$(files unchanged bytes_written)" parent.dat=7
    [ ! -e unchanged/children ]
}

@test "signal handlers, cancellation, errno and the stack are as without us" {
    local mode
    for mode in trace profile; do
        INSTR_MODE=$mode INSTR_DIR=$mode ./cases disturbed 50000
        look $mode
        contains "$(files $mode bytes_written)" main.dat=50000
        # The write in which it is cancelled may have been made.
        between "$(($(stat -c %s thread.dat) - $(total $mode/values.csv io_bytes_written cancelled)))" 0 1
        between "$(INSTR_MODE=$mode INSTR_DIR=depth-$mode ./cases depth)" 1 1024
    done
}

@test "threads that share a stream count each byte once" {
    INSTR_DIR=run ./cases shared 100000
    look run
    equals "$(files run bytes_written) $(total run/values.csv io_bytes_written '' 0 0)" "shared.txt=900000 300000"
}

@test "a redirected standard output counts once it carries bulk, and then in full" {
    INSTR_DIR=log ./cases print 100 >log.txt
    INSTR_DIR=bulk ./cases print 100000 >results.txt
    INSTR_DIR=piped ./cases print 100000 | cat >piped.txt
    look log
    look piped
    look bulk
    refute grep -q '^io_' log/values.csv piped/values.csv
    equals "$(files bulk bytes_written)" results.txt=1000000
    contains "$(otf2-print -G bulk/trace.otf2)" PRE_CREATED
}

@test "a call on its own survives SIGKILL" {
    INSTR_DIR=run run -137 ./cases killed
    instr recover run
    look run
    equals "$(files run bytes_written)" last.dat=5
}

@test "files beyond the limit keep their bytes" {
    INSTR_DIR=run ./cases many 16400
    look run
    equals "$(jq -c '[.files[] | [.count, .bytes_written]] | sort' run/result.json)" "[[1,16],[16384,16384]]"
}

@test "INSTR_IO=off records no call, and a script's commands leave no experiment" {
    INSTR_IO=off INSTR_DIR=off ./cases tiny 100
    look off
    no_path off/values.csv 'write|open'
    INSTR_IO=off instr run -o none -- ./plain tiny 100
    instr run -o none -- sh -c 'cat left.dat >copy; cat copy >again'
    [ ! -e none ]
    cp stream.dat stream.copy
    INSTR_IO=on instr run -o asked -- cmp stream.dat stream.copy
    look asked
    equals "$(total asked/values.csv io_bytes_read)" 1600
}

@test "a library's own getline is still the one that runs, and -lc hides nothing" {
    echo 'int getline(char *line, int size) { return *line + size; }' >own.c
    echo 'int getline(char *, int), creat(const char *, int); long write(int, const void *, unsigned long);
        int main(void) { return write(creat("out", 0644), "ab", 2) + getline("#", 5); }' >main.c
    cc -c -fPIC own.c
    ar rc libstatic.a own.o
    cc -shared own.o -o libshared.so
    instr-cc main.c -L. -lstatic -lc -o rebuilt
    cc main.c -L. -lshared "-Wl,-rpath,$PWD" -o unchanged
    INSTR_DIR=a run -42 ./rebuilt
    run -42 instr run -o b -- ./unchanged
    look a
    look b
    equals "$(files a bytes_written) $(files b bytes_written)" "out=2 out=2"
}

@test "a program with AddressSanitizer is recorded as any other" {
    instr-cc --instr-compiler=gcc -fsanitize=address -O1 "$BATS_TEST_DIRNAME/forms.c" -o app
    local wanted
    wanted=$(INSTR_DIR=run ./app)
    look run
    equals "$(bytes run)" "$wanted"
}

counts_layers_once() {
    instr-cc --instr-mpi="$ABI" -O2 "$BATS_TEST_DIRNAME/layers.c" -o rebuilt
    "$MPICC" -O2 "$BATS_TEST_DIRNAME/layers.c" -o unchanged
    INSTR_DIR=a launch 2 ./rebuilt
    launch 2 instr run -o b --mode profile -- ./unchanged
    local run
    for run in a b; do
        look $run
        equals "$(total $run/values.csv io_bytes_written)" $((2 * (1024 + 65536)))
        equals "$(jq -c '[.files[] | [.count, .bytes_written, .bytes_read]]' $run/result.json)" "[[2,2048,0]]"
        no_path $run/values.csv 'MPI_[A-Za-z_]*;'
    done
}

@test "bytes under MPI-IO count once, and MPI's own files never appear" {
    on_each_mpi counts_layers_once
}
