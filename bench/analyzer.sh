#!/bin/bash
# The whole analysis, root causes included, against merely reading the same generated trace.
# ANALYZER_PARTS chooses among: functions messages regions ranks paths shared length
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

# best COMMAND...: the shortest of three runs, since other work on the machine only ever adds time.
best() {
    for _ in 1 2 3; do seconds "$@"; done | sort -g | head -n 1
}

analysis() {
    best pattern-analyzer "$1" -j "${2:-1}"
}

reading() {
    best otf2-print --silent "$1/trace.otf2"
}

peak_mib() {
    calculate "$(peak_kib pattern-analyzer "$1" -j 1) / 1024"
}

fresh() {
    rm -rf "$2"
    "$GENERATE" "$@"
    sync -f "$2"
}

# against_reading LABEL TRACE GOAL: leaves our time in $ours.
against_reading() {
    local peer
    ours=$(analysis "$2")
    peer=$(reading "$2")
    figure "$1: analysis on one thread" "$ours" s
    ratio "$1: analysis / otf2-print --silent" "$ours" "$peer" "$3"
}

# against_scout LABEL TRACE RANKS
against_scout() {
    command -v scout.mpi >/dev/null || return 0
    ratio "$1: Scalasca's scout / analysis" \
        "$(seconds mpirun -n "$3" scout.mpi "$2/traces.otf2")" "$ours" ">= 10"
}

# against_release LABEL SHAPE run OPTION...: both analyse a trace in the release's format.
against_release() {
    has_release && MAKEFLAGS='' make -C "$RELEASE/.." tests/generator/generate >/dev/null 2>&1 || return 0
    GENERATE=$RELEASE/../tests/generator/generate fresh "${@:2}"
    ratio "$1: analysis / the last release's" "$(analysis run)" "$(released analysis run)" "<= 0.5"
}

functions() {
    fresh functions run -c 2000000
    local small small_peak
    small_peak=$(peak_mib run)
    fresh functions run -c 20000000
    ratio "40 M function events: memory / that of 4 M" "$(peak_mib run)" "$small_peak" "<= 1.2"
    against_reading "40 M function events" run "<= 0.5"
    ratio "40 M function events: libotf2 / analysis" \
        "$(best "$BUILDDIR/bench/read-libotf2" run/trace.otf2 0)" "$ours" ">= 2"

    fresh functions run -n 4 -c 1250000
    against_reading "10 M function events, 4 ranks" run "<= 0.5"
    against_scout "10 M function events" run 4
    small=$ours
    fresh functions run -n 4 -c 12500000
    ours=$(analysis run)
    ratio "100 M function events: time / that of 10 M" "$ours" "$small" "<= 12"
    ratio "100 M function events: one thread / two" "$ours" "$(analysis run 2)" ">= 1.6"
    ratio "100 M function events: memory / 100 MiB" "$(peak_mib run)" 100 "< 1"
}

messages() {
    fresh messages run -n 4 -c 300000
    local small small_peak
    small=$(analysis run)
    small_peak=$(peak_mib run)
    fresh messages run -n 4 -c 3000000
    against_reading "3 M blocking messages" run "<= 1.5"
    against_scout "3 M blocking messages" run 4
    ratio "3 M blocking messages: time / that of 0.3 M" "$ours" "$small" "<= 12"
    ratio "3 M blocking messages: one thread / two" "$ours" "$(analysis run 2)" ">= 1.6"
    ratio "3 M blocking messages: bytes for each / 200" \
        "($(peak_mib run) - $small_peak) * 1048576 / 2700000" 200 "< 1"

    fresh ranks run -n 8 -c 100000
    against_reading "1.6 M halo messages" run "<= 1.5"
    against_release "3 M blocking messages" messages run -n 4 -c 3000000
    against_release "1.6 M halo messages" ranks run -n 8 -c 100000
}

regions() {
    fresh regions run -t 4 -c 10000
    local small
    small=$(analysis run)
    fresh regions run -t 4 -c 100000
    against_reading "100,000 parallel regions" run "<= 3"
    ratio "100,000 parallel regions: time / that of 10,000" "$ours" "$small" "<= 12"
}

ranks() {
    ulimit -n 1024
    fresh ranks run -n 1638 -c 10
    local small
    small=$(analysis run)
    fresh ranks run -n 16384 -c 10
    ours=$(analysis run)
    figure "16,384 ranks, ulimit -n 1024: analysis on one thread" "$ours" s
    figure "16,384 ranks: memory" "$(peak_mib run)" MiB
    ratio "16,384 ranks: time / that of 1,638" "$ours" "$small" "<= 12"
}

# Workers visit a fiftieth of the paths, and idle in all others.
paths() {
    fresh paths run -n 1024 -t 16 -c 4900
    figure "5,000 call paths on 1,024 ranks of 16 threads: analysis" "$(seconds pattern-analyzer run)" s
    ratio "  its memory / 1.5 GB" "$(peak_mib run) * 1048576" 1.5e9 "< 1"
    ratio "  its result / 500 MB" "$(stat -c %s run/analysis.cubex)" 5e8 "< 1"
    figure "  memory of instr report" "$(calculate "$(peak_kib instr report run) / 1024")" MiB
    cube-viewer run -o page.html >/dev/null 2>&1
    ratio "  its page / 40 MB" "$(stat -c %s page.html)" 4e7 "< 1"
}

# together PROCESSES: leaves the wall time and the peak KiB of the process that has most.
together() {
    rm -f usage
    "$MPICH_MPIRUN" -n "$1" /usr/bin/time -f '%e %M' -a -o usage pattern-analyzer run -j 1 >/dev/null 2>&1
    read -r wall kib < <(sort -k 2n usage | tail -n 1)
}

# The serial share is Karp and Flatt's, from the speed-up with a core for each process.
shared() {
    local alone peak wall kib cores
    cores=$(nproc)
    fresh ranks run -n 1024 -c 2000
    alone=$(analysis run)
    peak=$(peak_mib run)
    for processes in 2 4 16; do
        together $processes
        ratio "$processes processes: memory / (1.5/K of one's + 100 MiB)" "$kib / 1024" \
            "(1.5 * $peak / $processes + 100)" "<= 1"
    done
    wall=$(best "$MPICH_MPIRUN" -n "$cores" pattern-analyzer run -j 1)
    figure "$cores processes: speed-up" "$(calculate "$alone / $wall")" x
    ratio "$cores processes: serial share / 5%" "($cores * $wall / $alone - 1) / ($cores - 1)" 0.05 "< 1"
}

# Ten times the steps, within one and a half times the memory of the short run.
length() {
    local limit roomy tight
    fresh ranks run -n 64 -c 3000
    limit=$(($(peak_kib pattern-analyzer run -j 1) * 3 / 2))
    fresh ranks run -n 64 -c 30000
    roomy=$(analysis run)
    figure "Ten times the steps: memory with room" "$(peak_mib run)" MiB
    figure "  within ulimit -d of 1.5 times the short run's" "$(calculate "$limit / 1024")" MiB
    tight=$(ulimit -d $limit && seconds pattern-analyzer run -j 1)
    figure "  time then / that with room" "$(calculate "$tight / $roomy")" x
}

for part in ${ANALYZER_PARTS:-functions messages regions ranks paths shared length}; do
    "$part"
done
