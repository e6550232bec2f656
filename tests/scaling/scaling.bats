# instr scaling, on traces with exact times and on a real program's profiles.
load ../helpers
load ../mpi/mpi
load ../analyzer/analyzer

# sized NAME RANKS SOLVE FLAW [TRANSFER]: analyses a run as NAME.cubex. Rank 0 reads for 300 ms. In each of
# five steps all solve and then spend FLAW in extra(), and MPI_Allreduce takes TRANSFER. Those are
# milliseconds, as expressions in `p` and `rank`.
sized() {
    awk -v p="$2" "function solve(rank) { return $3 } function flaw(rank) { return $4 } function transfer() { return ${5:-0} }"'
        BEGIN {
            for (rank = 0; rank < p; rank++)
                longest = solve(rank) + flaw(rank) > longest ? solve(rank) + flaw(rank) : longest
            for (rank = 0; rank < p; rank++) {
                printf "%d: 0 +main +MPI_Init 50 - +read %d - +MPI_Barrier begin %d end:barrier -\n", rank, rank ? 50 : 350, now = 350
                for (step = 0; step < 5; step++)
                    printf "+solve %f - +extra %f - +MPI_Allreduce begin %f end:allreduce -\n", now + solve(rank),
                        now + solve(rank) + flaw(rank), now += longest + transfer()
                print "+MPI_Finalize -", "-"
            }
        }' | scripted
    mv result.cubex "$1.cubex"
}

# study SOLVE FLAW [TRANSFER]: of 2 to 32 ranks, in findings.json.
study() {
    local ranks
    for ranks in 2 4 8 16 32; do
        sized $ranks $ranks "$@"
    done
    instr scaling {8,2,32,4,16}.cubex --format json >findings.json
}

first_loss() {
    found '.losses[0] | "\(.callpath) \(.kind) \(.seconds * 1000 | round)"'
}

@test "a serial part is named, and not the call that waits for it; the set-up is left out" {
    study '640 / p' '40 * !rank'
    equals "$(found '[.sizes[] | "\(.ranks):\(.seconds * 1000 | round)"] | join(" ")')" "2:1800 4:1000 8:600 16:400 32:300"
    equals "$(first_loss) $(found '.losses | length')" "main;extra serial_work 188 1"
    near "$(found '.sizes[4].speedup')" 6 0.01
    near "$(found '.sizes[4].load_balance')" "$(awk 'BEGIN { print 21.25 / 60 }')" 0.01
    near "$(found '.sizes[4] | .global / .parallel / .computation_scalability')" 1 0.01
    near "$(found '.sizes[4].computation_scalability')" 1 0.01
    equals "$(found .projection.threads)" 64
    near "$(found .projection.seconds)" 0.25 0.1
    between 0.25 "$(found .projection.low)" "$(found .projection.high)"
    instr scaling {2,32}.cubex --whole --format json >findings.json
    near "$(found '.sizes[1].seconds')" 0.6 0.01
    equals "$(found '.losses[0].callpath')" "main;read"
}

@test "more work, transfer and waiting are told apart, and each is projected" {
    study '640 / p' p
    equals "$(first_loss)" "main;extra more_work 159"
    near "$(found '.sizes[4].computation_scalability')" "$(awk 'BEGIN { print 644 / 1664 }')" 0.01
    near "$(found .projection.seconds)" 0.37 0.1

    study '640 / p' 0 '4 * log(p) / log(2)'
    equals "$(first_loss)" "main;MPI_Allreduce transfer 99"
    near "$(found '.sizes[4].transfer')" 0.5 0.01
    near "$(found .projection.seconds)" 0.17 0.1

    study '640 / p * (1 + (rank % 2 - 0.5) * p / 32)' 0
    equals "$(first_loss)" "main;MPI_Allreduce waiting 47"
    contains "$(found '.losses[0].cause')" "solve() at app.c:1 takes 3.0× longer"
}

@test "a projection is refused with too few sizes, too far, or after a change of behaviour" {
    study '640 / p' '200 * (p == 32)'
    contains "$(found .projection.refusal)" "the smaller runs miss the time of the largest by 91%"
    contains "$(instr scaling {2,4,8}.cubex | xargs)" "No projection to 16 threads: it takes runs of 4 sizes, and there are 3."
    contains "$(instr scaling {2,4,8,16}.cubex --to 512 | xargs)" "at most 16 times as far"
}

@test "repeats are averaged, and --weak expects equal times" {
    sized a 2 100 0
    sized b 8 100 0 10
    sized c 8 100 0 30
    run -0 instr scaling {b,a,c}.cubex --weak --format csv
    equals "${lines[0]}" ranks,threads,runs,seconds,speedup,global,parallel,load_balance,communication,serialisation,transfer,computation_scalability,low,high
    equals "$(awk -F, 'NR == 3 { printf "%d %d %.3f %.3f %.2f %.2f", $1, $3, $4, $5, $13, $14 }' <<<"$output")" "8 2 0.600 3.333 0.55 0.65"
    run -0 instr scaling {a,b,c}.cubex --weak --format csv --table losses
    equals "${lines[0]}" callpath,seconds,share,kind,waiting,transfer,serial_work,more_work
    [[ ${lines[1]} == "main;MPI_Allreduce,0.1"*,transfer,* ]]
    contains "$(instr scaling {a,b}.cubex | xargs)" "If the problem grows with the job, add --weak."
}

@test "what cannot be a study is refused, and no operand is overwritten" {
    sized a 2 100 0
    sized b 4 50 0
    run -1 instr scaling a.cubex b.cubex a.cubex
    contains "$output" "a.cubex: is given twice"
    cp a.cubex again.cubex
    run -1 instr scaling a.cubex again.cubex
    contains "$output" "every run has 2 threads in all; a study needs at least two sizes"
    instr diff a.cubex b.cubex -o diff.cubex
    run -1 instr scaling a.cubex diff.cubex
    contains "$output" "diff.cubex: is a difference of results"
    instr mean b.cubex --collapse -o all.cubex
    run -1 instr scaling a.cubex all.cubex
    contains "$output" "all.cubex: was made with --collapse"
    cp b.cubex kept.cubex
    run -1 instr scaling a.cubex b.cubex -o b.cubex
    cmp b.cubex kept.cubex
    run -2 instr scaling a.cubex
}

@test "profiles give the same answer, with the set-up told by its single visit" {
    use_any
    need_plugin
    INSTR_MPICC=$MPICC instr-cc --instr-functions=all -O1 -g "$BATS_TEST_DIRNAME/planted.c" -o planted
    local ranks
    for ranks in 1 2 4; do
        rm -rf on-$ranks
        INSTR_MODE=profile INSTR_DIR=on-$ranks launch $ranks ./planted serial 200
    done
    instr scaling on-* --format json >findings.json
    contains "$(notes)" "read_input is called only once, so it is left out as set-up"
    timing_near "$(found '.sizes[2].seconds')" 0.35 15
    equals "$(found '.losses[0] | "\(.callpath) \(.kind) \(.line)"')" \
        "main;serial serial_work $(grep -n '^FUNCTION serial' "$BATS_TEST_DIRNAME/planted.c" | cut -d: -f1)"
}

@test "Scalasca's results and ours of one trace agree" {
    need_shared
    sized one 1 100 0
    look "$SHARED/oracle/hybrid"
    instr scaling one.cubex result.cubex --whole --format json >ours.json
    instr scaling one.cubex "$SHARED/oracle/hybrid/scalasca.cubex" --whole --format json >findings.json
    local key
    for key in threads seconds load_balance communication; do
        near "$(found ".sizes[1].$key")" "$(jq ".sizes[1].$key" ours.json)" 1
    done
    contains "$(notes)" "Are they runs of one program"
}

@test "instr dump keeps zeros and adds places on request, so that a mean over ranks is right" {
    sized a 4 100 '40 * !rank'
    instr dump a.cubex -m time --zeros --places >values.csv
    equals "$(head -n 1 values.csv)" metric,callpath,rank,thread,value,region,file,line
    equals "$(awk -F, '$6 == "extra" { sum += $5; count++ } END { print sum / count }' values.csv)" 0.05
    equals "$(grep 'extra,3' values.csv)" "time,main;extra,3,0,0,extra,app.c,1"
    equals "$(instr dump a.cubex -m time | grep -c extra)" 1
}
