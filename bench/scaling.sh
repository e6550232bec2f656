#!/bin/bash
# Planted scaling studies on 2 to 32 ranks: what they blame, and their projection against a run on 64.
# shellcheck source=bench/lib.sh
. "$SRCDIR/bench/lib.sh"

export OMPI_MCA_mpi_yield_when_idle=1
INSTR_MPICC=mpicc.openmpi instr-cc --instr-functions=all -O1 -g "$SRCDIR/tests/scaling/planted.c" -o planted
for mode in trace profile; do
    for flaw in serial halo alltoall; do
        for ranks in 2 4 8 16 32 64; do
            INSTR_MODE=$mode INSTR_DIR=$mode-$flaw-$ranks seconds mpirun.openmpi -n $ranks ./planted $flaw >/dev/null
            [ $mode = profile ] || seconds pattern-analyzer $mode-$flaw-$ranks >/dev/null
        done
        instr scaling "$mode-$flaw"-{2,4,8,16,32} --format json >study.json
        jq -r --arg name "$flaw, $mode" '.losses[0] | "\($name): \(.callpath) loses most, to \(.kind). \(.cause // "")"' study.json
        measured=$(instr scaling "$mode-$flaw"-{2,64} --format json | jq '.sizes[1].seconds')
        ratio "  projection to 64 ranks against the run" "$(jq '.projection.seconds // 0' study.json)" "$measured" ">= 0.85" "<= 1.15"
        jq -r --argjson run "$measured" '.projection | .refusal // "  its range: \(.low / $run * 100 | round)% to \(.high / $run * 100 | round)%"' study.json
    done
done
