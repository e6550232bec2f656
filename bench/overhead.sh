#!/bin/bash
# How much slower a program runs when it is measured, writing included.
#
#     . build/tests/env.sh
#     ROUNDS=30 bench/overhead.sh 'mpirun -n 2 /plain/app' 'mpirun -n 2 /measured/app' [OTHER...]
#
# Other commands, such as a build with another tool, are compared with the plain one too. All run in a
# scratch directory. Without any, the Jacobi example is used, also with the last release and Score-P.
#
# Identical runs can differ by more than the overhead. So each round runs the plain command twice and
# the measured one once, and the ratios within rounds give a confidence interval. All take turns
# of TURN milliseconds, which cancels a drifting machine; TURN=0 runs them one after the other, as a
# program that sleeps needs. A sum of counts times measured costs gives a second estimate.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

rounds=${ROUNDS:-12} turn=${TURN:-30}
sources=$SRCDIR/bench/measurement
export INSTR_DIR=$scratch/run

if [ $# -eq 0 ] && command -v mpicc >/dev/null; then
    mpicc -O2 "$EXAMPLES/jacobi.c" -o plain -lm
    instr-cc --instr-compiler=cc -O2 "$EXAMPLES/jacobi.c" -o measured -lm
    set -- 'mpirun -n 2 ./plain --balanced' 'mpirun -n 2 ./measured --balanced'
    if has_release; then
        released instr-cc --instr-compiler=cc -O2 "$EXAMPLES/jacobi.c" -o release -lm
        set -- "$@" 'mpirun -n 2 ./release --balanced'
    fi
    if has_scorep; then
        scorep mpicc -O2 "$EXAMPLES/jacobi.c" -o score-p -lm
        set -- "$@" 'mpirun -n 2 ./score-p --balanced'
        export SCOREP_EXPERIMENT_DIRECTORY=run-score-p
    fi
fi
if [ $# -lt 2 ] || [ "$rounds" -lt 6 ]; then
    echo "usage: [ROUNDS=6 or more] $0 'PLAIN COMMAND' 'MEASURED COMMAND' [OTHER...]" >&2
    exit 2
fi
commands=("$1" "$@")

# slowdown LABEL RATIO...: the median, with the 95% interval of the sign test, which assumes nothing
# about the noise.
slowdown() {
    printf '%s\n' "${@:2}" | sort -g | awk -v label="$1" '
        { percent[NR] = ($1 - 1) * 100 }
        END {
            tail = chance = 2 ^ -NR
            for (k = 0; tail <= 0.025; k++) {
                chance *= (NR - k) / (k + 1)
                tail += chance
            }
            middle = (percent[int((NR + 1) / 2)] + percent[int(NR / 2) + 1]) / 2
            printf "%-58s %+10.2f %%   95%% interval %+.2f to %+.2f\n", label, middle, percent[k],
                percent[NR + 1 - k]
        }'
}

cc -O2 -D_GNU_SOURCE -I"$SRCDIR" "$sources/turns.c" -o turns
plain_times=() ratios=() count=${#commands[@]}
for ((round = 0; round < rounds; round++)); do
    first=$((round % count))
    ./turns "$turn" "${commands[@]:first}" "${commands[@]:0:first}" >times.txt 2>log ||
        { cat log >&2 && exit 1; }
    read -ra times <times.txt
    times=("${times[@]:count-first}" "${times[@]:0:count-first}")
    rm -rf run*
    plain_times+=("${times[0]}")
    ratios[1]+=" $(calculate "${times[1]} / ${times[0]}")"
    for ((i = 2; i < count; i++)); do
        ratios[i]+=" $(calculate "${times[i]} / sqrt(${times[0]} * ${times[1]})")"
    done
done
plain_time=$(median "${plain_times[@]}")
figure "Plain run, median of $rounds" "$plain_time" s
labels=("" "Plain against plain" "Measured against plain (goal: under 2)" "${@:3}")
for ((i = 1; i < count; i++)); do
    # shellcheck disable=SC2086 # the ratios are words
    slowdown "${labels[i]:0:58}" ${ratios[i]}
done

seconds bash -c "$2" >/dev/null
otf2-print -G run/trace.otf2 >definitions
events=$(sed -n 's/^LOCATION .*# Events: \([0-9]*\).*/\1/p' definitions | sort -n | tail -1)
event_cost=$(sed -n 's/.*"instr::event_cost_ns".*Value: "\([0-9.]*\)".*/\1/p' definitions)
figure "Trace" "$(calculate "$(du -sb run | cut -f1) / 1e6")" MB

# region_nanoseconds MODE: of one empty parallel region.
region_nanoseconds() {
    local times=()
    for _ in 1 2 3 4 5 6 7 8 9; do
        times+=("$(INSTR_MODE=$1 INSTR_DIR=regions OMP_NUM_THREADS=2 ./constructs region 50000 2>/dev/null)")
        rm -rf regions
    done
    median "${times[@]}"
}

# A region's eight events are priced with the others; this is what it costs beyond them.
regions=0 region_cost=0
if grep -q 'OMP thread 1' definitions; then
    regions=$(otf2-print -L 0 run/trace.otf2 | grep -c '^THREAD_FORK')
    instr-cc -O2 -fopenmp "$SRCDIR/bench/omp-constructs.c" -o constructs
    region_cost=$(calculate "$(region_nanoseconds trace) - $(region_nanoseconds off) - 8 * $event_cost")
fi

# most_visits THROTTLE: those of the busiest location, counted in profile mode.
most_visits() {
    rm -rf run
    INSTR_MODE=profile INSTR_THROTTLE=$1 seconds bash -c "${commands[2]}" >/dev/null
    instr dump run/profile.cubex --csv --metric visits |
        awk -F, 'NR > 1 && (sum[$(NF - 2), $(NF - 1)] += $NF) > most { most = sum[$(NF - 2), $(NF - 1)] }
                 END { printf "%.0f\n", most }'
}
throttled_calls=$(($(most_visits off) - $(most_visits on)))

instr-cc --instr-functions=all -O2 -I"$SRCDIR" "$sources/batches.c" -o batches
read -r plain_call _ throttled_call < <(./batches 2>/dev/null)
throttled_cost=$(calculate "($throttled_call > $plain_call ? $throttled_call - $plain_call : 0)")

instr-cc -O2 "$sources/calls.c" -o empty
cc -O2 "$sources/calls.c" -o plain-empty
start_costs=()
for _ in 1 2 3 4 5; do
    start_costs+=("$(calculate "$(seconds ./empty) - $(seconds ./plain-empty)")")
done
start_cost=$(median "${start_costs[@]}")

percent() {
    calculate "($1) * 100 / $plain_time"
}
in_events="$events * $event_cost / 1e9"
in_regions="$regions * $region_cost / 1e9"
in_throttled="$throttled_calls * $throttled_cost / 1e9"
figure "$events events of $event_cost ns on the busiest thread" "$(percent "$in_events")" %
[ "$regions" -eq 0 ] || figure "$regions parallel regions of $region_cost ns more" "$(percent "$in_regions")" %
figure "$throttled_calls throttled calls of $throttled_cost ns" "$(percent "$in_throttled")" %
figure "Start and end of an empty program, $start_cost s" "$(percent "$start_cost")" %
figure "Their sum" "$(percent "$in_events + $in_regions + $in_throttled + $start_cost")" %
