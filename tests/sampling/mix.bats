# instr offload mix, against objdump's listing as classify.awk counts it.
load sampling

KERNELS=(triad product stencil chase elementary)

setup_file() {
    [ "$HAVE_ZYDIS" = yes ] || skip "this build has no Zydis"
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 is decoded"
    need_command objdump
    need_command node
    cd "$BATS_FILE_TMPDIR" || return
    instr-cc -O2 -fno-tree-vectorize -fno-unroll-loops -g -fopenmp "$HERE/kernels.c" -o app -lm
    sample_kernels
}

sample_kernels() {
    rm -rf sampled
    INSTR_MODE=profile INSTR_SAMPLE=1000 INSTR_DIR=sampled ./app 0.7
    instr offload mix sampled --format json --top 30 >sampled.json
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    if is_retry; then sample_kernels; fi
    export INSTR_MODE=profile INSTR_THROTTLE=off INSTR_DIR=$BATS_TEST_TMPDIR/run
}

# of NAME EXPRESSION: evaluates it with that routine of the JSON on stdin as `r`.
of() {
    json "((r) => $2)(it.routines.find(({ name }) => name === '$1'))"
}

# The symbol's size, and not the next symbol, ends a listing.
listing() {
    local address size _ symbol
    nm -S "$1" | while read -r address size _ symbol; do
        if [[ $symbol == "$2" || $symbol == "$2".* ]]; then
            objdump -d -M intel --no-show-raw-insn --start-address=$((16#$address)) \
                --stop-address=$((16#$address + 16#$size)) "$1"
        fi
    done
}

# agrees_with_objdump COMPILER FLAG...
agrees_with_objdump() {
    need_command "$1"
    cd "$BATS_TEST_TMPDIR" || return
    instr-cc --instr-compiler="$1" "${@:2}" -fopenmp "$HERE/kernels.c" -o app -lm
    ./app
    instr offload mix run --format json | json 'it.routines.flatMap(({ name, static: s }) =>
        Object.entries({ ...s.counts, instructions: s.instructions })
            .filter(([, count]) => count).map((pair) => [name, ...pair].join(" "))).join("\n")' >ours
    local kernel
    for kernel in "${KERNELS[@]}"; do
        listing app "$kernel" | awk -v name="$kernel" -f "$HERE/classify.awk" | sort >theirs
        grep -q instructions theirs
        sed -n "s/^$kernel //p" ours | sort | diff - theirs
    done
}

need_feature() {
    grep -qw "$1" /proc/cpuinfo || skip "this processor has no $1"
}

@test "GCC's scalar code has the mix that objdump shows" {
    agrees_with_objdump gcc -O1
    grep -qx 'triad double 2' ours
    grep -qx 'stencil single 4' ours
    grep -qx 'elementary transcendental 2' ours
    refute grep -q '^chase \(single\|double\)' ours
}

@test "so has its 256-bit code, with cold parts, OpenMP bodies and calls that bypass the PLT" {
    need_feature avx2
    agrees_with_objdump gcc -O3 -mavx2 -mfma -fno-plt
    nm app | grep -q 'elementary\.cold'
    nm app | grep -q 'product\._omp_fn'
    grep -q '^product double_256' ours
    grep -q '^stencil single_256' ours
}

@test "so has Clang's 128-bit code" {
    agrees_with_objdump "$CLANG" -O2 -fcf-protection -no-pie
    grep -q '^product double_128' ours
}

@test "so has Clang's 512-bit code" {
    need_feature avx512vl
    agrees_with_objdump "$CLANG" -O3 -march=skylake-avx512 -mprefer-vector-width=512
    grep -q '^triad double_512' ours
    grep -q '^stencil single_512' ours
}

@test "samples weight the mix towards the inner loop" {
    # Two loads, a product, a sum and a store; and a load alone. Each counts and branches too.
    timing_near "$(of triad 'r.sampled.shares.load / r.sampled.shares.store' <sampled.json)" 2
    timing_near "$(of triad 'r.sampled.shares.double / r.sampled.shares.store' <sampled.json)" 2
    timing_near "$(of chase 'r.sampled.shares.load / r.sampled.shares.branch' <sampled.json)" 1
    between "$(of chase 'r.sampled.shares.call' <sampled.json)" 0 0.01
    between "$(of chase 'r.static.shares.call' <sampled.json)" 0.02 1
    between "$(of product 'r.sampled.shares.double / r.static.shares.double' <sampled.json)" 3 100
}

@test "the score is the share times the weighted classes, and says which mix it used" {
    sed -E 's/^(weight\.[a-z0-9_]+ *=).*/\1 0/; s/^(weight\.load *=).*/\1 0.5/' \
        "$SRCDIR/tools/offload/targets/gpu.target" >loads.target
    instr offload mix sampled --format json --target loads.target >loads.json
    near "$(of triad 'r.score / (r.share * r.sampled.shares.load)' <loads.json)" 0.5
    equals "$(of triad '[r.score_from, it.shares_from]' <loads.json)" sampled,samples
    run -0 instr offload mix sampled
    contains "$output" "static  sampled"
    equals "$(instr offload mix sampled --format json --top 2 | json it.routines.length)" 2
}

@test "routines are found in shared libraries, stripped ones too" {
    cd "$BATS_TEST_TMPDIR"
    instr-cc -O2 -fPIC -shared -Dmain=all_kernels "$HERE/kernels.c" -o libkernels.so -lm
    cc -O1 -s -fPIC -shared -fvisibility=hidden -DNAME=hidden -o libbare.so -I"$HERE" -x c - <<<'
        #include "plugin.c"
        __attribute__((visibility("default"))) void shown(void) { hidden(0.2); hidden(0); }'
    instr-cc -O2 -x c - -x none -L. -lkernels -lbare -Wl,-rpath,"$PWD" -o host <<<'
        int all_kernels(int, char **); void shown(void);
        int main(void) { shown(); return all_kernels(0, 0); }'
    ./host
    contains "$(instr offload mix run --format json | of triad '[r.binary, r.score_from]')" libkernels.so,static
    INSTR_SAMPLE=1000 INSTR_DIR=sampled ./host
    run -0 instr offload mix sampled --top 1
    contains "$output" "sampled  libbare.so+0x"
}

@test "a loop has the instructions of its own lines" {
    cd "$BATS_TEST_TMPDIR"
    cat >loops.c <<'SOURCE'
float x[999];
double y[999];
int main(int count, char **words)
{
    for (int i = 0; i < 999 * count; i++)
        x[i] *= x[i];
    for (int i = 0; i < 999 * count; i++)
        y[i] /= y[i] + 1;
}
SOURCE
    instr-cc -O1 -g --instr-loops loops.c -o app
    ./app
    instr offload mix run --format json -r 'loop @loops.c:5' -r 'loop @loops.c:7' -r main >mix.json
    local counts='[r.static.counts.single, r.static.counts.double, r.static.counts.divide]'
    equals "$(of 'loop @loops.c:5' "$counts" <mix.json)" 1,0,0
    equals "$(of 'loop @loops.c:7' "$counts" <mix.json)" 0,1,1
    equals "$(of main "$counts" <mix.json)" 1,1,1
    run -1 instr offload mix run -r mian
    contains "$output" "has no region 'mian'; did you mean 'main'?"
}

@test "a task's body counts with the function that makes the task, and system calls are left out" {
    need_command "$CLANG"
    cd "$BATS_TEST_TMPDIR"
    cat >tasks.c <<'SOURCE'
#include "spin.h"
#include <fcntl.h>
#include <unistd.h>
char buffer[1 << 20];
__attribute__((noinline)) void spawn(void)
{
#pragma omp parallel num_threads(1)
#pragma omp task
    SPIN(0.1)
}
int main(void)
{
    for (int fd = open("/dev/urandom", O_RDONLY); thread_seconds() < 0.2;)
        read(fd, buffer, sizeof buffer);
    spawn();
}
SOURCE
    local linking
    for linking in -pie '-fno-pie -no-pie'; do
        rm -rf run
        # shellcheck disable=SC2086 # two words
        instr-cc --instr-compiler="$CLANG" -O1 -w -fopenmp $linking -I"$HERE" tasks.c -o app
        INSTR_SAMPLE=1000 ./app
        timing_near "$(seconds_in run 3 spawn)" 0.1 25
        equals "$(instr offload mix run --format json --top 1 | json 'it.routines[0].name')" spawn
    done
}

@test "a rebuilt program is refused, and a copy of the old one serves" {
    cd "$BATS_TEST_TMPDIR"
    cp "$BATS_FILE_TMPDIR/app" app
    INSTR_MODE=trace ./app
    pattern-analyzer run
    mv app old
    instr-cc -O1 "$HERE/kernels.c" -o app -lm
    run -1 instr offload mix run
    contains "$output" "app has been rebuilt since the run"
    run -1 instr offload mix run --binary app
    contains "$output" "app: is not the build of any program or library of this run"
    run -1 instr offload mix run --binary "$HERE/kernels.c"
    contains "$output" "kernels.c: cannot be read as a program or library"
    run -0 instr offload mix run --binary old
    contains "$output" "static  product"
}

@test "static functions of one name are kept apart, also without a build id" {
    cd "$BATS_TEST_TMPDIR"
    local type
    for type in float double; do
        echo "static __attribute__((noinline)) $type work($type x) {
            for (volatile int i = 0; i < 2000000; i++) x *= x; return x; }
            int use_$type(int x) { return work(x); }" >"$type.c"
    done
    echo 'int use_float(int), use_double(int);
        int main(int n, char **v) { return use_float(n - 1) + use_double(n - 1); }' >main.c
    instr-cc -O2 float.c double.c main.c -Wl,--build-id=none -o app
    ./app
    equals "$(instr offload mix run --format json | json 'it.routines.filter(({ name }) => name === "work")
        .map((r) => [r.static.counts.single > 0, r.static.counts.double > 0].join("/")).sort()')" \
        false/true,true/false
    touch -d '1 hour' app
    run -1 instr offload mix run
    contains "$output" "rebuilt"
}

@test "--region takes wildcards, and -o writes a file but spares the result" {
    instr offload mix sampled -r 'tri*' -r triad --format json -o "$BATS_TEST_TMPDIR/mix.json"
    equals "$(json 'it.routines.map(({ name }) => name).join()' <"$BATS_TEST_TMPDIR/mix.json")" triad
    run -1 instr offload mix sampled -o sampled/profile.cubex
    run -0 instr offload mix sampled
}

@test "a run with too few samples is told so, and gets no rate" {
    INSTR_SAMPLE=10 ./app 0.05
    run -0 instr offload mix "$INSTR_DIR"
    contains "$(xargs <<<"$output")" "This run has too few samples"
    refute contains "$output" INSTR_SAMPLE=
    run -0 instr report "$INSTR_DIR" --lines
    contains "$output" "too few to rely on"
    refute contains "$output" "a second"
}
