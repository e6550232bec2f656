#!/bin/bash
# instr machine beside likwid-bench and OpenBLAS's DGEMM.
. "$SRCDIR/bench/lib.sh"

figure "instr machine" "$(seconds instr machine)" "s   goal < 30"
ours() { jq -r "$1" instr-machine.json; }

case $(ours .instructions) in
AVX-512) width=_avx512 ;;
AVX2) width=_avx ;;
SSE2) width=_sse ;;
*) width= ;;
esac

# likwid KERNEL BYTES THREADS: bytes a second.
likwid() {
    likwid-bench -t "$1$width" -w "N:$(($2 * $3 / 1000))kB:$3" -i 8 2>/dev/null |
        awk '/^MByte\/s/ { print $2 * 1e6 }'
}

for crew in one all; do
    threads=1
    [ $crew = one ] || threads=$(ours .cores)
    if command -v likwid-bench >/dev/null; then
        for pair in fill:store copy:copy daxpy:daxpy sum:sum; do
            rates=()
            for _ in 1 2 3; do
                rates+=("$(likwid "${pair#*:}" "$(ours ".levels[-1].$crew.bytes")" "$threads")")
            done
            peer=$(median "${rates[@]}")
            ratio "${pair%:*} from memory on $threads, over likwid-bench's $(calculate "$peer / 1e9") GB/s" \
                "$(ours ".levels[-1].$crew.${pair%:*}")" "$peer" "> 0.9" "< 1.1"
        done
    else
        echo "likwid-bench is not installed"
    fi
    # A forced kernel may be an old, slow one.
    if peer=$(env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS="$threads" \
        "$BUILDDIR/bench/dgemm" libopenblas.so.0); then
        ratio "Peak on $threads, over OpenBLAS's DGEMM at $(calculate "$peer / 1e9") GFlop/s" \
            "$(ours ".peak_flops.$crew")" "$peer" ">= 1"
    else
        echo "OpenBLAS is not installed"
    fi
done
