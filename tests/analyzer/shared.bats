# Traces that others recorded, against the results of Scalasca and Score-P.
load ../helpers
load analyzer

MORE_MPI=(mpi_latesender_wo mpi_lswo_same mpi_lswo_different mpi_earlyscan mpi_finalize_wait
    mpi_init_completion comms syncs bytes)
THREADS=(omp_ibarrier_wait omp_ebarrier_wait omp_lock_contention_critical omp_lock_contention_api
    omp_fork omp_management)
DELAYS=(delay_{latesender,n2n,barrier}{,_longterm} mpi_wait_indirect)

setup_file() {
    need_shared
    need_command python3
}

# agrees NAME METRIC...: on the comparison's own metrics, and on these.
agrees() {
    local oracle=$SHARED/oracle/$1
    look "$oracle"
    "$SHARED/tools/cubex-compare" result.cubex "$oracle/scalasca.cubex"
    "$SHARED/tools/cubex-compare" result.cubex "$oracle/scalasca.cubex" critical_path{,_imbalance} "${@:2}"
}

@test "MPI programs agree with Scalasca" {
    for name in p2p collectives pipeline comd; do
        agrees "$name" time imbalance "${MORE_MPI[@]}" "${DELAYS[@]}"
    done
}

@test "OpenMP and hybrid programs agree with Scalasca" {
    agrees threads "${THREADS[@]}"
    agrees hybrid time "${THREADS[@]}" "${MORE_MPI[@]}"
    agrees lulesh time omp_idle_threads delay_ompbarrier delay_ompidle "${THREADS[@]}" "${MORE_MPI[@]}"
}

@test "the pipeline's waits are traced to refine on rank 1" {
    look "$SHARED/oracle/pipeline"
    equals "$(found '.findings[0] | [.metric, .cause.function, .cause.ranks[]] | join(" ")')" \
        "mpi_latesender refine 1"
}

@test "a small team leaves two threads idle, and a single block none" {
    look "$SHARED/oracle/small-team"
    near "$(ms omp_limited_parallelism small_team 0 2)" 80 0.5
    near "$(ms omp_limited_parallelism small_team 0 3)" 80 0.5
    near "$(ms omp_limited_parallelism)" 160 0.5
    near "$(ms omp_idle_threads)" 460 1
}

@test "one-sided waits have their planted lengths" {
    look "$SHARED/oracle/onesided"
    near "$(ms mpi_rma_wait_at_create '' 0)" 90 0.2
    near "$(ms mpi_rma_wait_at_fence)" 330 0.2
    near "$(ms mpi_rma_sync_late_post late_post)" 200 0.2
    near "$(ms mpi_rma_early_wait late_complete)" 180 0.2
    near "$(ms mpi_rma_late_complete late_complete)" 180 0.2
    near "$(ms mpi_rma_wait_at_free)" 210 0.2
}

# visits_by_region CSV: Score-P's profile has no common root, and numbers devices in its own way.
visits_by_region() {
    awk -F, '$1 == "visits" {
        region = substr($0, 8)
        sub(/,[^,]*,[^,]*,[^,]*$/, "", region)
        sub(/.*;/, "", region)
        gsub(/"/, "", region)
        sum[region " on " $(NF - 2)] += $NF
    } END { for (key in sum) print key, sum[key] }' "$1" | sort
}

@test "every public trace is analysed, with the visits of Score-P's own profile" {
    compared=0
    for trace in "$SHARED"/traces/*/*.otf2; do
        name=$(basename "$(dirname "$trace")")
        echo "$name"
        look "$trace"
        case $name in
        stencil4d-32 | otf2-1.1-synthetic) equals "$(found .summary.partial)" true ;;
        *) equals "$(found .summary.partial)" false ;;
        esac
        [ -e "$SHARED/cubes/$name.cubex" ] || continue
        instr dump "$SHARED/cubes/$name.cubex" --csv >profile.csv
        diff <(visits_by_region values.csv) <(visits_by_region profile.csv)
        compared=$((compared + 1))
    done
    between "$compared" 8 21
}

@test "GPU streams keep their time apart, and their records are counted" {
    look "$SHARED/traces/jacobi-cuda-small"
    between "$(ms device_time '' 0 2)" 1 700
    equals "$(ms_or_zero time '' 0 2)" 0
    equals "$(ms_or_zero device_time '' 0 0)" 0
    contains "$(notes)" "180 records were not analysed"
}

@test "counters are attributed by call path" {
    trace=$SHARED/traces/pingpong-papi/traces.otf2
    look "$trace"
    wanted=$(otf2-print -L 1 "$trace" | grep -o '"PAPI_TOT_CYC"[^)]*' |
        awk 'NR == 1 { first = $NF } END { printf "%.15g\n", $NF - first }')
    equals "$(total values.csv PAPI_TOT_CYC '' 1)" "$wanted"
    between "$(total values.csv PAPI_TOT_CYC 'MPI_Recv$' 1)" 1 "$wanted"
}

@test "a Cartesian topology reaches the result" {
    look "$SHARED/oracle/hybrid"
    equals "$(tar -xOf result.cubex anchor.xml | tr -d '\n' | grep -o 'ndims="2">.*' |
        sed 's|</cart>.*||' | grep -o '>[01] [01]<' | xargs)" ">0 0< >0 1< >1 0< >1 1<"
}

@test "MPI_Init is never the thing to make faster" {
    look "$SHARED/traces/nonblocking-10"
    equals "$(found '[.findings[] | del(.also) | tostring | select(test("MPI_Init|latesender"))] | length')" 0
    between "$(found '.findings[0].gain.share')" 0 0.03
}

@test "EZTrace's trace of the point-to-point program has the planted waits" {
    look "$SHARED/cases/findings/eztrace/trace"
    near "$(ms mpi_latesender 'MPI_Recv$' 1)" 200 1
    near "$(ms mpi_latereceiver 'MPI_Ssend$' 0)" 160 1
    no_path values.csv 'EZTrace'
    equals "$(found .summary.program)" p2p.plain
    contains "$(notes)" "EZTrace leaves out the messages of MPI_Sendrecv"
    refute grep -E 'ids again|in order' <(notes)
}

@test "a thread that waits for a device has no work to share with its team" {
    look "$SHARED/traces/xeonphi-tasks"
    equals "$(found '.findings[] | [.metric, .also[].metric] | join(" ")')" "accelerator_api omp_ibarrier_wait"
}
