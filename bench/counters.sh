#!/bin/bash
# A counted enter/exit pair against a plain pair plus two bare reads of the same counter.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

counters=(page-faults)
papi=()
if [ "${HAVE_PAPI:-}" = yes ]; then
    read -ra papi <<<"-DWITH_PAPI $(pkg-config --cflags --libs papi) -lpapi"
    for counter in perf::page-faults PAPI_TOT_INS; do
        if instr counters plan $counter >/dev/null 2>&1; then
            counters+=("$counter")
        else
            echo "$counter cannot be counted here"
        fi
    done
fi
cc -O2 -D_GNU_SOURCE -I"$SRCDIR" "$SRCDIR/bench/counters.c" "${papi[@]}" -o bare
instr-cc --instr-functions=all -O2 -D_GNU_SOURCE -I"$SRCDIR" "$SRCDIR/bench/counters.c" -o probed

# pair COUNTER: nanoseconds per traced call; with '' none is counted.
pair() {
    INSTR_DIR=run INSTR_THROTTLE=off INSTR_METRICS=$1 ./probed 2>/dev/null
    rm -rf run
}

for counter in "${counters[@]}"; do
    plain=() reads=() counted=()
    for _ in {1..11}; do
        plain+=("$(pair '')")
        reads+=("$(./bare "$counter")")
        counted+=("$(pair "$counter")")
    done
    figure "plain pair" "$(median "${plain[@]}")" ns
    figure "two bare reads of $counter" "$(median "${reads[@]}")" ns
    figure "pair that counts $counter" "$(median "${counted[@]}")" ns
    ratio "counted pair / (plain pair + bare reads)" "$(median "${counted[@]}")" \
        "($(median "${plain[@]}") + $(median "${reads[@]}"))" '<= 1.2'
done
