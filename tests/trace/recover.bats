# The command `instr recover`, and the naming of code addresses.
load ../helpers

describe() {
    "$BUILDDIR/tests/trace/describe" "$@"
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a deadlocked job is sealed with what each rank awaited, and the next command is given" {
    "$GENERATE" mixed "my run" --damage deadlock --unsealed
    run -0 --separate-stderr instr recover "my run"
    equals "$output" ""
    contains "${stderr:?}" "4 of 4 processes did not record to their end"
    contains "$stderr" "next: pattern-analyzer 'my run/trace.otf2'"
    valid_trace "my run"
    describe "my run" --events >events.txt
    grep -q '^2 .* LEAVE MPI_Recv instr::unfinished=1 instr::comm=0 instr::peer=3 instr::tag=7$' events.txt
    equals "$(grep -c ' LEAVE ' events.txt)" "$(grep -c ' ENTER ' events.txt)"
}

@test "recovering again changes nothing" {
    "$GENERATE" mixed run --damage deadlock
    cp -a run before
    run -0 instr recover run/trace.otf2
    contains "$output" "complete already"
    diff -r before run
}

@test "several recoveries at once give one whole trace" {
    "$GENERATE" ranks run --ranks 100 --count 2 --damage deadlock --unsealed
    "$GENERATE" ranks alone --ranks 100 --count 2 --damage deadlock
    pids=()
    for _ in 1 2 3; do
        instr recover --quiet run &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid"
    done
    diff -r alone/trace run/trace
}

@test "a recovery that is killed at any moment is finished by the next" {
    "$GENERATE" ranks pristine --ranks 60 --count 2 --damage deadlock --unsealed
    "$GENERATE" ranks alone --ranks 60 --count 2 --damage deadlock
    for delay in 0.004 0.008 0.012 0.018 0.03; do
        rm -rf run
        cp -a pristine run
        timeout --foreground -s KILL "$delay" instr recover --quiet run || true
        instr recover --quiet run
        valid_trace run
        equals "$(describe run/traces.otf2 --count)" "$(describe alone --count)"
    done
}

@test "more ranks than descriptors are sealed and read" {
    ulimit -n 64
    "$GENERATE" ranks run --ranks 512 --count 1 --unsealed
    instr recover --quiet run
    equals "$(describe run --count)" $((512 * 32))
}

@test "many threads seal a damaged run to the same bytes as one" {
    "$GENERATE" mixed many --ranks 24 --threads 2 --count 20 --damage deadlock --unsealed
    for rank in 3 20; do
        printf 'nonsense%.0s' {1..9} | dd of=many/processes/$rank/0.evt bs=1 seek=200 conv=notrunc status=none
        echo nonsense | tee many/processes/$rank/0.profile >>many/processes/$((rank + 1))/journal
    done
    cp -a many one
    instr recover --quiet many
    # Each thread needs eight descriptors.
    bash -c 'ulimit -n 15; instr recover --quiet one'
    diff -r -x '*.otf2' one many
    equals "$(describe many | grep -c 'unreadable\|damaged')" 6
}

@test "sealing that cannot write keeps the run for a second try" {
    "$GENERATE" mixed run --unsealed
    run -1 bash -c 'ulimit -f 1; instr recover --at-exit run'
    contains "$output" "instr recover run"
    [ ! -e run/trace.otf2 ]
    instr recover --quiet run
    valid_trace run
}

@test "on a disk with no byte free, the journals' reserve is enough to seal" {
    mkdir disk
    unshare -rm mount -t tmpfs none disk || skip "cannot mount a small file system"
    # shellcheck disable=SC2016
    unshare -rm sh -ec 'mount -t tmpfs -o size=8m none disk
        "$GENERATE" mixed disk/run --unsealed
        if cat /dev/zero >disk/filler; then exit 1; fi
        instr recover disk/run
        otf2-print -Werror --silent disk/run/trace.otf2'
}

@test "what is no run is refused and left alone" {
    mkdir -p other/processes
    touch file other/processes/notes
    for path in absent file other; do
        run -1 instr recover "$path"
        contains "$output" "$path: "
    done
    equals "$(find . -type f | sort | xargs)" "./file ./other/processes/notes"
    run -2 instr recover
}

# check_names COMPILER: builds a program that journals addresses in itself.
check_names() {
    need_command "$1"
    grep -q 'define HAVE_LIBDW 1' "$BUILDDIR/config.h" || skip "this build has no libdw"
    mkdir -p sub
    cat >place.cpp <<'EOF'
#include <cstdio>
#include <link.h>
namespace mesh {
__attribute__((noinline)) void *here() { return __builtin_return_address(0); }
__attribute__((noinline)) unsigned long refine(int)
{
    char *after = static_cast<char *>(here());
    return reinterpret_cast<unsigned long>(after) - 1;
}
}
int main(int argc, char **) { std::printf("%lu\n", mesh::refine(argc) - _r_debug.r_map->l_addr); }
EOF
    (cd sub && "$@" -g ../place.cpp -o ../place)
    "$BUILDDIR/tests/trace/addresses" run "$PWD/place" "$(./place)"
    instr recover --quiet run
    run -0 describe run
    contains "$output" "region 'mesh::refine(int)' $PWD/place.cpp:5"
    contains "$output" "region '!\$omp parallel @place.cpp:7' $PWD/place.cpp:7"
    contains "$output" "callsite $PWD/place.cpp:7"
}

@test "addresses become functions, constructs and call sites: GCC, without PIE" {
    check_names g++ -no-pie
}

@test "addresses become functions, constructs and call sites: Clang" {
    check_names "$CLANGXX"
}

@test "a program that has gone or was rebuilt gives addresses, never wrong names" {
    "$BUILDDIR/tests/trace/addresses" gone "$PWD/app" 4096
    instr recover --quiet gone
    contains "$(describe gone)" "region 'app+0x1000'"

    "$BUILDDIR/tests/trace/addresses" rebuilt "$PWD/app" 4096
    cp "$BUILDDIR/tests/trace/addresses" app
    touch -d '1 minute' app
    instr recover --quiet rebuilt
    run -0 describe rebuilt
    contains "$output" "region '!\$omp parallel @app+0x1000'"
    contains "$output" "app has changed since the run"
}
