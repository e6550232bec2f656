# The reader on other tools' traces and on bad files, and other tools on our traces.
load ../helpers

describe() {
    "$BUILDDIR/tests/trace/describe" "$@"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    "$GENERATE" mixed run --threads 2 --count 30
}

@test "every shape of the generator is a valid trace, and equal seeds give equal events" {
    for shape in functions messages regions ranks mixed; do
        "$GENERATE" "$shape" "$shape" --threads 2 --count 30
        otf2-print -Werror -A "$shape/trace.otf2" >/dev/null
    done
    diff -r run/trace mixed/trace
}

@test "Pipit's way of opening a trace works: python3-otf2 on traces.otf2" {
    /usr/bin/python3 -c 'import otf2' 2>/dev/null || skip "python3-otf2 is not installed"
    run -0 /usr/bin/python3 -c '
import otf2
with otf2.reader.open("run/traces.otf2") as trace:
    locations = list(trace.definitions._locations)
    events = list(trace.events(locations))
    names = {event.region.name for _, event in events if isinstance(event, otf2.events.Enter)}
    print(len(events), "MPI_Init" in names, len({place.group._ref for place, _ in events}))'
    equals "$output" "$(describe run --count) True 4"
}

@test "ranks, threads and teams of a Score-P trace come out in order" {
    need_shared
    run -0 describe "$SHARED/traces/thread-multiple"
    contains "$output" "location 6: process 3 thread 2 type 1 'OMP thread 2'"
    contains "$output" "comm 'MPI_COMM_WORLD' paradigm 4 [0 1 2 4]"
    contains "$output" "comm '' paradigm 3 [4 5 6]"
}

@test "regions have the names that otf2-print gives them" {
    need_shared
    for anchor in run/trace.otf2 "$SHARED"/traces/{jacobi-cuda-small,nonblocking-10}/traces.otf2; do
        diff <(describe "$anchor" --events | sed -n 's/ [A-Z_]*=.*//; s/^[0-9]* \([0-9]*\) ENTER /\1 /p' |
            sort) \
            <(otf2-print "$anchor" |
                sed -n 's/^ENTER *[0-9]* *\([0-9]*\) *Region: "\(.*\)" <[0-9]*>$/\1 \2/p' | sort)
    done
}

@test "an anchor of any name is found, and missing definitions are named" {
    need_shared
    run -0 describe "$SHARED/traces/otf2-1.1-synthetic"
    contains "$output" "TestTrace.def gives no clock rate"
    contains "$output" "process 3: rank 3 'Process of location 9'"
}

@test "a missing path, an empty directory, a pipe and a file of text are named" {
    mkdir empty
    mkfifo pipe.otf2
    echo "some text" >text.otf2
    for path in absent.otf2 empty pipe.otf2 text.otf2; do
        run -1 timeout 20 "$BUILDDIR/tests/trace/describe" "$path"
        contains "$output" "$path: "
    done
}

@test "each file of an archive is named when it is cut or missing" {
    for file in trace.otf2 trace.def trace/1.def trace/1.evt; do
        cp "run/$file" whole
        for size in 0 10 $(($(wc -c <whole) / 2)) $(($(wc -c <whole) - 3)) missing; do
            rm "run/$file"
            [ "$size" = missing ] || head -c "$size" whole >"run/$file"
            run -1 describe run/trace.otf2 --count
            contains "$output" "run/$file: "
        done
        cp whole "run/$file"
    done
}

@test "a trace in a later version of our format is refused" {
    LC_ALL=C sed -i 's/FORMAT_VERSION\x00[0-8]/FORMAT_VERSION\x009/' run/trace.otf2
    run -1 describe run
    contains "$output" "version 9 of instr's format"
}

@test "an anchor with an absurd number of properties is refused at once" {
    LC_ALL=C sed -i 's/\x00OTF2::MPI_COMM/\x7fOTF2::MPI_COMM/' run/trace.otf2
    run -1 describe run
    contains "$output" "run/trace.otf2: damaged: its properties"
}

@test "garbage in any file is survived" {
    cp -r run whole
    RANDOM=1
    for round in $(seq 25); do
        files=(trace.otf2 trace.def trace.def trace/1.def trace/1.evt)
        file=${files[round % 5]}
        for _ in 1 2 3; do
            printf '%b' "\\x$(printf %x $((RANDOM % 256)))" |
                dd of="run/$file" bs=1 seek=$((RANDOM % $(wc -c <"run/$file"))) conv=notrunc status=none
        done
        run timeout 20 "$BUILDDIR/tests/trace/describe" run --count
        between "$status" 0 1
        cp "whole/$file" "run/$file"
    done
}
