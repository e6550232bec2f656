#!/bin/bash
# What a budget costs, and what it loses.
#
#     . build/tests/env.sh
#     ROUNDS=5 bench/budget.sh ['mpirun -n 2 /measured/app']
#
# The command is run whole and with a fiftieth of that trace as its budget, in turns. Without one, a
# loop of uneven steps is used, and the cost of a pair and the growth with a run's length are measured too.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

rounds=${ROUNDS:-5}
export INSTR_DIR=$scratch/run

# processor_seconds COMMAND...: of all its threads and children.
processor_seconds() {
    /usr/bin/time -f '%U + %S' -o times.txt "$@" >/dev/null 2>&1
    calculate "$(cat times.txt)"
}

pair_cost() {
    local pairs=32000000 times=()
    for _ in 1 2 3 4 5 6; do
        times+=("$(INSTR_THROTTLE=off INSTR_BUDGET=$1 processor_seconds "$2" $pairs)")
        rm -rf run
    done
    calculate "$(median "${times[@]:1}") * 1e9 / $pairs"
}

pair_costs() {
    local flags=(--instr-functions=all -O2 "$SRCDIR/bench/measurement/calls.c") fitting
    instr-cc "${flags[@]}" -o probed
    fitting=$(pair_cost 8G ./probed)
    figure "A pair while the run fits, in processor time" "$fitting" ns
    if has_release; then
        released instr-cc "${flags[@]}" -o old
        ratio "  against the last release" "$fitting" "$(pair_cost 8G ./old)" "<= 1"
    fi
    ratio "A pair once it does not fit, against that" "$(pair_cost 16M ./probed)" "$fitting" "<= 1.5"
}

trace_bytes() {
    du -sb run/trace | cut -f 1
}

# footprint STEPS: prints the bytes of a run, and the seconds and KiB of its analysis.
footprint() {
    local times=()
    rm -rf run
    INSTR_BUDGET=16M INSTR_THROTTLE=off seconds mpirun -n 2 ./steps "$1" >/dev/null
    for _ in 1 2 3 4 5; do
        times+=("$(seconds pattern-analyzer run -o result.cubex)")
    done
    echo "$(trace_bytes) $(median "${times[@]}") $(peak_kib pattern-analyzer run -o result.cubex)"
}

growth() {
    local short long
    instr-cc --instr-functions=all -O2 "$SRCDIR/bench/measurement/steps.c" -o steps
    read -ra short < <(footprint 300000)
    read -ra long < <(footprint 3000000)
    ratio "Ten times the steps: size on disk" "${long[0]}" "${short[0]}" "<= 1.5"
    ratio "  time of the analysis" "${long[1]}" "${short[1]}" "<= 1.5"
    ratio "  memory of the analysis" "${long[2]}" "${short[2]}" "<= 1.5"
}

# observe NAME BUDGET COMMAND: adds a run's waits to NAME.waits, its first finding to NAME.first, and what
# it counted to NAME.counts.
observe() {
    rm -rf run
    INSTR_BUDGET=$2 seconds bash -c "$3" >/dev/null
    pattern-analyzer run --json 2>/dev/null |
        jq -r '.findings[0] | [.title // "none", .cause.function // empty] | join(", caused by ")' >>"$1.first"
    instr dump run/analysis.cubex | awk -F, -v counts="$1.counts" '
        NR > 1 { sum[$1] += $NF }
        $1 ~ /^bytes/ || ($1 == "visits" && !/BUFFER FLUSH/) { counted[$1 " " $2] += $NF }
        END {
            for (name in counted) printf "%s %.0f\n", name, counted[name] >>counts
            for (name in sum)
                if (name ~ /^(mpi|omp)_.*(wait|late|early|contention)/) print name, 100 * sum[name] / sum["time"]
        }' >>"$1.waits"
}

most_frequent() {
    sort "$1" | uniq -c | sort -rn | head -n 1
}

unvarying() {
    sort "$1.counts" | uniq -c | awk -v rounds="$rounds" '$1 == rounds' | sort
}

# share NAME METRIC
share() {
    # shellcheck disable=SC2046 # the values are words
    median $(awk -v name="$2" -v rounds="$rounds" '$1 == name { print $2; rounds-- }
        END { while (rounds-- > 0) print 0 }' "$1.waits")
}

fiftieth() {
    local round budget metric
    for ((round = 0; round < rounds; round++)); do
        observe whole none "$1"
        budget=$(($(trace_bytes) / 50))
        observe windows $budget "$1"
    done
    ratio "A trace with a fiftieth, $budget bytes, against that" "$(trace_bytes)" $budget "<= 1"
    echo "First finding, whole:   $(most_frequent whole.first) (of $rounds)"
    echo "First finding, windows: $(most_frequent windows.first) (of $rounds)"
    unvarying whole >wanted.counts
    figure "Visits and bytes by call path that no whole run varies" "$(wc -l <wanted.counts)" ""
    figure "  of those, other with windows (goal: 0)" "$(unvarying windows | comm -23 wanted.counts - | wc -l)" ""
    while read -r metric; do
        [ "$(calculate "($(share whole "$metric") > 2)")" = 0 ] ||
            ratio "$metric, $(share whole "$metric")% of the time" "$(share windows "$metric")" \
                "$(share whole "$metric")" ">= 0.9" "<= 1.1"
    done < <(cut -d ' ' -f 1 whole.waits | sort -u)
}

if [ $# -gt 0 ]; then
    fiftieth "$1"
    exit
fi
pair_costs
command -v mpicc >/dev/null || exit 0
growth
fiftieth 'INSTR_THROTTLE=off mpirun -n 2 ./steps 300000'
