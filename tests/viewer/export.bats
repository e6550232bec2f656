#!/usr/bin/env bats
# instr export, judged by otf2-print and by Scalasca's results for the same traces.
load ../helpers

setup() {
    need_shared
    need_command jq
    cd "$BATS_TEST_TMPDIR" || return
    P2P=$SHARED/oracle/p2p
}

# Prints the slices and flows of a Perfetto file, after checking that slices nest, that each flow
# has two ends that agree, and that each end lies inside an MPI call.
check_perfetto() {
    python3 - "$1" <<'PYTHON'
import collections, json, sys
events = [e for e in json.load(open(sys.argv[1]))["traceEvents"] if e["ph"] in "BEsf"]
stacks, flows, slices = collections.defaultdict(list), collections.defaultdict(dict), 0
for event in sorted(events, key=lambda e: e["ts"]):
    stack = stacks[event["tid"]]
    if event["ph"] == "B":
        stack.append(event)
        slices += 1
    elif event["ph"] == "E":
        stack.pop()
    else:
        assert stack[-1]["cat"] == "mpi", event
        assert event["ph"] not in flows[event["id"]], event
        flows[event["id"]][event["ph"]] = event["args"]["tag"]
assert not any(stacks.values())
assert all(ends["s"] == ends["f"] for ends in flows.values())
print(slices, len(flows))
PYTHON
}

@test "Perfetto gets every visit as a slice and every message as a flow" {
    for trace in oracle/p2p oracle/lulesh traces/custom-communicator traces/thread-multiple; do
        otf2-print "$SHARED/$trace"/*.otf2 >events.txt 2>/dev/null
        instr export "$SHARED/$trace" --format perfetto -o trace.json
        equals "$(check_perfetto trace.json)" \
            "$(grep -c '^ENTER' events.txt) $(grep -cE '^MPI_I?SEND ' events.txt)"
    done
}

@test "slices nest where tasks are suspended" {
    instr export "$SHARED/traces/xeonphi-tasks" >trace.json
    read -r slices _ < <(check_perfetto trace.json)
    [ "$slices" -ge "$(otf2-print "$SHARED"/traces/xeonphi-tasks/*.otf2 2>/dev/null | grep -c '^ENTER')" ]
}

@test "folded stacks and CSV add up to Scalasca's times, visits and bytes" {
    instr dump "$P2P/scalasca.cubex" --csv >values.csv
    instr export "$P2P" --format folded >stacks.txt
    near "$(awk '/;MPI_Recv / { sum += $NF } END { printf "%.15g", sum / 1e9 }' stacks.txt)" \
        "$(total values.csv time 'MPI_Recv$')" 1e-5 # whole nanoseconds
    instr export "$P2P" --format CSV >rows.csv
    near "$(awk -F, '$6 == "MPI_Recv" && $2 == 1 { sum += $5 - $4 } END { printf "%.15g", sum }' rows.csv)" \
        "$(total values.csv time 'MPI_Recv$' 1)" 1e-5 # whole nanoseconds
    equals "$(grep -c '^visit,.*,MPI_' rows.csv)" "$(total values.csv visits 'MPI_[A-Za-z_]*$')"
    equals "$(awk -F, '$1 == "send" { sum += $10 } END { print sum }' rows.csv)" \
        "$(total values.csv bytes_sent)"
    equals "$(awk -F, '$1 == "send" { print $11, $2, $8, $10 }' rows.csv | sort)" \
        "$(awk -F, '$1 == "receive" { print $11, $8, $2, $10 }' rows.csv | sort)"
}

@test "counters are exported" {
    trace=$SHARED/traces/pingpong-papi
    readings=$(instr export "$trace" -f csv | grep -c '^counter,.*,PAPI_TOT_CYC,')
    equals "$readings" "$(otf2-print "$trace"/*.otf2 | grep -c '^METRIC.*PAPI_TOT_CYC')"
    equals "$(instr export "$trace" | jq '[.traceEvents[] | select(.name == "PAPI_TOT_CYC")] | length')" \
        "$readings"
}

@test "--from, --to and --ranks cut visits to the range and keep the messages' ids" {
    instr export "$P2P" -f csv >all.csv
    instr export "$P2P" -f csv --from 400ms --to 0.6 --ranks 0-1,3 >part.csv
    equals "$(awk -F, 'NR > 1 { print $2 }' part.csv | sort -u | xargs)" "0 1 3"
    equals "$(awk -F, 'NR > 1 && ($4 < 0.3999999 || $5 > 0.6000001)' part.csv)" ""
    equals "$(grep -E '^(send|receive)' part.csv | sort)" \
        "$(awk -F, '/^(send|receive)/ && $2 != 2 && $4 >= 0.4 && $4 <= 0.6' all.csv | sort)"
    grep -q '^send' part.csv
    near "$(instr export "$P2P" -f folded --from 0.4 --to 0.6 --ranks 2 | awk '{ sum += $NF } END { print sum }')" \
        200000000 1e-5
}

@test "bad options and bad traces are refused, and leave no file" {
    run -2 instr export "$P2P" --ranks 3-1
    run -2 instr export "$P2P" --from soon
    run -2 instr export "$P2P" --from 2 --to 1
    run -2 instr export "$P2P" --format json
    run -1 instr export "$P2P" --ranks 4 -o out
    contains "$output" "no rank 4"
    run -1 instr export "$P2P" --from 100 -o out
    run -1 instr export absent.otf2 -o out
    contains "$output" absent.otf2
    cp -r --no-preserve=mode "$P2P" cut
    truncate -s 500 cut/traces/2.evt
    run -1 instr export cut -o out
    contains "$output" 2.evt
    [ ! -e out ]
}

@test "no file of a trace is overwritten" {
    cp -r --no-preserve=mode "$P2P" copy
    for file in traces.otf2 traces.def traces/0.evt traces/0.def; do
        run -1 instr export copy -o copy/$file
        run -1 instr score copy -o copy/$file
    done
    diff -r "$P2P" copy
}
