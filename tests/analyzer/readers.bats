# The analyzer, its timeline, `instr export` and `instr score` read events by the same rules.
load ../helpers
load analyzer

# The visits of rank 0 as "NAME DEPTH BEGIN END", in milliseconds.
exported() {
    instr export run --format csv | awk -F, '$1 == "visit" && $2 == 0 { print $6, $7, $4 * 1e3, $5 * 1e3 }' | sort
}

# The same from the window around the worst Late Sender.
windowed() {
    # shellcheck disable=SC2016 # a variable of jq
    member instances '.patterns[] | select(.metric == "mpi_latesender").worst[0].window |
        .regions as $regions | .lanes[0].visits[] |
        "\($regions[.[0]].name) \(.[1]) \(.[2] * 1e3 | round) \(.[3] * 1e3 | round)"' | sort
}

scored() {
    instr score run --csv | awk -F, -v region="$1" '$1 == region { print $4, $6 * 1e3 }'
}

@test "a stray Leave in a task closes nothing below it, and an interrupted task takes no time" {
    scripted <<'END'
0: 0 +main +MPI_Recv 100 recv:1:0 - fork team:0 +omp:parallel +outer +omp:taskwait
   switch:0:1 +first 110 switch:0:2 +second 115 -outer 120 -second complete:0:2
   switch:0:1 130 -first complete:0:1 switch:0:0 -omp:taskwait 140 -outer -omp:parallel team-end:0 join -main
1: 0 +main 100 +MPI_Send send:0:0 - 140 -
END
    local visits='MPI_Recv 1 0 100
first 4 100 110
first 4 120 130
main 0 0 140
omp:parallel 1 100 140
omp:taskwait 3 100 130
outer 2 100 140
second 4 110 120'
    equals "$(exported)" "$(sort <<<"$visits")"
    equals "$(windowed)" "$(sort <<<"$visits")"
    equals "$(scored first)" "1 20"
    equals "$(scored outer)" "1 10"
    equals "$(ms time 'first$')" 20
    equals "$(ms time 'outer$')" 10
}

@test "exported messages pair up in order of posting, whatever ends first or is cancelled" {
    scripted <<'END'
0: 0 +main +MPI_Isend isend:1:0:1 - +MPI_Wait cancelled:1 - 10 +MPI_Send send:1:0 - 20 +MPI_Send send:1:0 - -
1: 0 +main +MPI_Irecv post:1 - +MPI_Irecv post:2 - +MPI_Wait 30 irecv:0:0:2 - +MPI_Wait 40 irecv:0:0:1 - -
END
    equals "$(instr export run --format csv | awk -F, '
        $1 == "send" { sent[$NF] = $4 * 1e3 } $1 == "receive" { print sent[$NF], $4 * 1e3 }' | sort | xargs)" "10 40 20 30"
}

@test "the later parts of an untied task are no visits" {
    scripted <<'END'
0: 0 +main +part 10 - polls:0:0 +part 30 - -
END
    equals "$(scored part)" "1 30"
    equals "$(total values.csv visits 'part$')" 1
}
