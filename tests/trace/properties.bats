# Seeded properties of the analyzer on generated traces, against a slow and obvious reference.
load ../helpers

judge() {
    "$BUILDDIR/tests/trace/judge" "$@"
}

# The values of an analysis, in full precision.
values() {
    instr dump "$1" --csv
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    for seed in $(seq 24); do
        "$GENERATE" mixed "run$seed" --seed "$seed" --ranks $((1 + seed % 8)) \
            --threads $((1 + seed % 3)) --count 60
        pattern-analyzer -j 1 "run$seed" >/dev/null
    done
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "the reference itself agrees with Scalasca" {
    need_shared
    for name in p2p collectives pipeline; do
        run judge "$SHARED/oracle/$name/scalasca.cubex" "$SHARED/oracle/$name"
        contains "$output" "compared mpi_"
        refute grep "below the reference" <<<"$output"
    done
}

@test "the judge notices a result of another trace" {
    run -1 judge run3/analysis.cubex run11
    contains "$output" "below the reference"
}

@test "every wait state equals the reference, none is negative, and no child exceeds its parent" {
    for seed in $(seq 24); do
        judge "run$seed/analysis.cubex" "run$seed" >>judged.txt || {
            echo "seed $seed:"
            grep -v ^compared judged.txt | head
            return 1
        }
    done
    equals "$(sort -u judged.txt | wc -l)" 20 # each metric of the reference occurred
}

@test "results are identical for any number of threads" {
    for seed in 4 5 7 14 23; do
        for jobs in 2 3 16; do
            pattern-analyzer -j "$jobs" "run$seed" -o other.cubex >/dev/null
            diff <(values "run$seed/analysis.cubex") <(values other.cubex)
        done
    done
}

@test "results are identical for any number of processes" {
    need_command mpirun
    allow_leaks_of_mpi
    for case in 7:2 14:3 2:5; do
        rm -f other.cubex
        timeout 120 mpirun -n "${case#*:}" pattern-analyzer "run${case%:*}" -o other.cubex >/dev/null
        diff <(values "run${case%:*}/analysis.cubex") <(values other.cubex)
    done
}

@test "offset and drift that the trace records change nothing beyond rounding" {
    "$GENERATE" mixed known --seed 3 --ranks 4 --threads 1 --count 60 \
        --offset 5e6 --drift 200 --known-offsets
    pattern-analyzer known >/dev/null
    values known/analysis.cubex >known.csv
    values run3/analysis.cubex >true.csv
    for metric in time mpi_latesender mpi_latereceiver mpi_wait_nxn critical_path; do
        near "$(total known.csv "$metric")" "$(total true.csv "$metric")" 0.001
    done
}

@test "unknown offset and drift leave no value negative and no child above its parent" {
    for seed in 1 2 3 4 5 6; do
        "$GENERATE" mixed "skewed$seed" --seed "$seed" --threads $((1 + seed % 2)) \
            --offset $(((seed - 3) * 20000)) --drift $((seed * 3000))
        for repair in --no-source --no-clock-repair; do
            pattern-analyzer "$repair" "skewed$seed" >/dev/null
            judge "skewed$seed/analysis.cubex"
        done
    done
}

@test "damaged traces give a result with the same properties" {
    for damage in lost-send lost-receive lost-collective lost-leave lost-enter undefined-region \
        undefined-comm missing-file cut-file deadlock; do
        for seed in 1 2; do
            echo "$damage, seed $seed"
            "$GENERATE" mixed "$damage$seed" --seed "$seed" --threads "$seed" --damage "$damage"
            timeout 60 pattern-analyzer --partial "$damage$seed" >/dev/null 2>&1
            judge "$damage$seed/analysis.cubex"
        done
    done
}
