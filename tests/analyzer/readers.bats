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

@test "each program of a job has its own root, below one for the job" {
    scripted --what-if 'speedup=air;main;step:inf' <<'END'
0: program:ocean 0 +main +step 10 - +MPI_Recv 100 recv:1:0 - -
1: program:air 0 +main +step 100 - +MPI_Send send:0:0 - -
2: program:ocean 0 +main +step 20 - -
END
    equals "$(found .summary.program)" "ocean + air"
    equals "$(ms time '^ocean [+] air;ocean;main;step$')" 30
    equals "$(ms time '^ocean [+] air;air;main;step$')" 100
    equals "$(ms mpi_latesender ';ocean;main;MPI_Recv$' 0)" 90
    equals "$(found '.findings[0].cause.callpath')" "ocean + air;air;main;step"
    near "$(found '.predictions[0].share')" 0.8
}

@test "a job of one program gets no further root" {
    scripted <<'END'
0: program:ocean 0 +main 10 -
1: program:ocean 0 +main 20 -
END
    equals "$(found .summary.program)" ocean
    equals "$(ms time '^main$')" 30
}

@test "Perfetto's ends have names, and no time in common with a begin" {
    scripted <<'END'
0: 0 +main +empty - +outer +inner 10 - - +inner 20 - +empty - -
END
    instr export run | jq -r '.traceEvents[] | select(.ph == "B" or .ph == "E") | "\(.ts) \(.ph) \(.name)"' >edges
    equals "$(cut -d ' ' -f 2- edges | xargs)" \
        "B main B empty E empty B outer B inner E inner E outer B inner E inner B empty E empty E main"
    sort -csg -k 1,1 edges
    equals "$(cut -d ' ' -f 1,2 edges | sort -u | cut -d ' ' -f 1 | uniq -d)" ""
    equals "$(awk '{ printf "%.3f\n", $1 }' edges | uniq | xargs)" "0.000 10000.000 20000.000"
}

# As `scripted`, for a trace that passes for EZTrace's. A ~ in a name stands for a space.
as_eztrace() {
    "$BUILDDIR/tests/analyzer/write-trace" run
    LC_ALL=C sed -i 's/INSTR::FORMAT/OTHER::FORMAT/' run/trace.otf2
    LC_ALL=C sed -i -E 's/(EZTrace|OpenMP)~/\1 /g; s/implicit~/implicit /g' run/trace.def
    look run
}

@test "EZTrace's calls from C and from Fortran are one region of MPI" {
    as_eztrace <<'END'
0: 0 +Working +mpi_recv_ 40 recv:1:0 - 70 +MPI_Send send:1:0 - +mpi_barrier_ begin 90 end:barrier:0 - - +EZTrace~finalize -
1: 0 +Working 40 +mpi_send_ send:0:0 - +MPI_Recv 70 recv:0:0 - 90 +MPI_Barrier begin end:barrier:0 -
   +EZTrace~finalize -Working -EZTrace~finalize
END
    equals "$(ms mpi_latesender 'Working;MPI_Recv$')" 70
    equals "$(ms mpi_barrier_wait 'Working;MPI_Barrier$' 0)" 20
    equals "$(instr report result.cubex --threshold 0 | sed -n '/^Call tree/,$p' | grep -c MPI_Recv)" 1
    equals "$(found .summary.partial)" false
}

@test "EZTrace's teams end before their regions, and then wait for each other" {
    as_eztrace <<'END'
0: 0 +Working 10 fork team:01 +OpenMP~Parallel 30 team-end:01 - 90 join +pthread_mutex_lock 95 - - +EZTrace~finalize -
0.1: 10 +Working team:01 +OpenMP~Parallel 90 team-end:01 - 95 -
END
    equals "$(ms omp_ibarrier_wait 'OpenMP Parallel$' 0 0)" 60
    equals "$(ms comp 'OpenMP Parallel$')" 100
    equals "$(ms pthread_lock_api)" 5
    equals "$(ms omp_idle_threads)" 15
    equals "$(found .summary.partial)" false
}

@test "a barrier without a team, as EZTrace has under OMPT, is waiting without a cause" {
    as_eztrace <<'END'
0: 0 +Working +OpenMP~implicit~task 10 +OpenMP~barrier 50 - - - +EZTrace~finalize -
0.1: 0 +Working +OpenMP~implicit~task 50 +OpenMP~barrier - - -
END
    equals "$(ms omp_ebarrier_wait)" 40
    equals "$(ms delay_unexplained)" 40
    contains "$(notes)" "records no teams"
}
