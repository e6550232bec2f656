# Amdahl's law on results with planted times.
load offload

@test "the published checks: 74% gives 2.45x and 2.99x, and 10.7% never more than 1.12x" {
    profile a.cubex <<END
0 0 15.3 1 main
0 0 74 1 main;large
0 0 10.7 1 main;small
END
    run -0 instr offload a.cubex
    [[ $output =~ 74\.0%\ +74\.0%\ +74\.0\ s\ +1\.59x\ +2\.45x\ +2\.99x\ +3\.85x\ +3\.08x\ +large ]]
    [[ $output =~ 1\.12x\ +none\ can\ +small ]]

    offload a.cubex --goal 1.1
    exactly "$(row small .factor_for_goal)" 6.6497
    equals "$(row main '.speedup_at | has("inf") and .inf == null')" true
    offload a.cubex --goal 4
    equals "$(row large 'has("factor_for_goal") and .factor_for_goal == null')" true
}

@test "half of the time cannot give 2x with any factor" {
    printf '0 0 1 1 %s\n' main 'main;half' | profile a.cubex
    offload a.cubex
    equals "$(row half 'has("factor_for_goal"), .factor_for_goal == null, .speedup_at.inf')" "true true 2"
}

@test "recursion and nested choices count once" {
    profile a.cubex <<END
0 0 10 1 main
0 0 10 1 main;walk
0 0 20 2 main;walk;visit
0 0 10 4 main;walk;visit;walk
0 0 10 8 main;walk;visit;walk;walk
0 0 5 1 main;other
0 0 5 3 main;other;walk
0 0 30 1 main;rest
END
    offload a.cubex
    equals "$(row walk '.share, .own_share, .calls')" "0.55 0.35 4"
    offload a.cubex -r walk -r visit -r walk
    exactly "$(report .selection.share)" 0.55
    offload a.cubex -r 'v*' -r 'oth?r'
    exactly "$(report .selection.share)" 0.5
    offload a.cubex -r 'other;walk' -r rest
    exactly "$(report .selection.share)" 0.35
    contains "$(instr offload a.cubex -r walk -r rest)" "selected: walk + rest"
    offload a.cubex --by callpath --top 3
    equals "$(report '.projection[] | .callpath, .share')" "main 1 main;walk 0.5 main;walk;visit 0.4"
}

@test "a set's share equals a sum over its call paths, in random trees" {
    local seed
    for seed in 1 2 3 4 5 6; do
        awk -v seed=$seed 'BEGIN {
            srand(seed); path[0] = "main"; print 0, 0, 1, 1, "main;f0;f1"
            for (i = 1; i < 60; i++) {
                path[i] = path[int(rand() * i)] ";f" int(rand() * 6)
                print 0, 0, int(rand() * 100) + 1, 1, path[i]
            }
        }' >lines
        profile a.cubex <lines
        offload a.cubex -r f0 -r f1
        exactly "$(report .selection.share)" \
            "$(awk '{ all += $3 } /;f[01]/ { in_set += $3 } END { printf "%.12g", in_set / all }' lines)"
        exactly "$(row f0 .share)" \
            "$(awk '{ all += $3 } /;f0/ { in_set += $3 } END { printf "%.12g", in_set / all }' lines)"
    done
}

@test "a share is of elapsed time: a serial part does not shrink with the threads" {
    local thread parallel="main;team;!\$omp parallel @a.c:3"
    {
        echo "0 0 5 1 main;serial"
        echo "0 0 0 2 main;team"
        for thread in 0 1 2 3; do
            echo "0 $thread $((thread + 2)) 2 $parallel"
            echo "0 $thread $((3 - thread)) 2 $parallel;!\$omp implicit barrier"
        done
    } | profile a.cubex
    offload a.cubex
    equals "$(report '.seconds, .ranks, .threads')" "10 1 4"
    equals "$(row serial .share) $(row team '.share, .own_share')" "0.5 0.5 0.5"
    offload a.cubex --by loop
    equals "$(report '.projection[] | .share, .calls')" "0.5 2"
}

@test "work that POSIX threads do while the first waits for them counts" {
    profile a.cubex <<END
0 0 2 1 main
0 0 8 2 main;pthread_join
0 1 8 1 main;work
0 2 6 1 main;work
END
    offload a.cubex
    equals "$(row work .share)" 0.8
}

@test "MPI stays, its start and end are left out, and uneven ranks get a note" {
    profile a.cubex <<END
0 0 50 1 main;MPI_Init
1 0 50 1 main;MPI_Init
0 0 9 1 main;step
1 0 3 1 main;step
0 0 1 1 main;step;MPI_Barrier
1 0 7 1 main;step;MPI_Barrier
END
    offload a.cubex
    equals "$(report '.seconds, .ranks') $(row step '.share, .highest_share')" "10 2 0.6 0.9"
    contains "$(report '.notes[]')" "step takes 90% on its busiest rank and 60% on average"
    contains "$(report '.notes[]')" "40% of the run is communication, waiting or files"
    run -1 instr offload a.cubex -r MPI_Barrier
    contains "$output" "'MPI_Barrier' is not computation"
}

@test "loops are listed, and C++ functions are chosen by their short names" {
    profile a.cubex <<END
0 0 1 1 main
0 0 1 1 main;void ns::solve<double>(int)
0 0 6 1 main;void ns::solve<double>(int);loop @s.cpp:4
0 0 2 1 main;void ns::solve<double>(int);loop @s.cpp:4;dot(int)
END
    offload a.cubex --by loop -r 'ns::solve;dot'
    equals "$(row 'loop @s.cpp:4' '.share, .own_share') $(report .selection.share)" "0.8 0.6 0.2"
}

@test "bad input gets a message, and overwrites nothing" {
    printf '0 0 1 1 %s\n' main 'main;solve' | profile a.cubex
    run -1 instr offload a.cubex -r slove
    contains "$output" "a.cubex: has no region 'slove'; did you mean 'solve'?"
    run -1 instr offload a.cubex -r 'solve;main'
    contains "$output" "no call path ends in 'solve;main'"
    run -2 instr offload a.cubex --goal 1
    run -2 instr offload targest
    contains "$output" "did you mean 'targets'?"
    run -2 instr offload --target fpga mix a.cubex
    contains "$output" "put 'mix' before the options"
    run -1 instr offload absent.cubex

    cp a.cubex before
    run -1 instr offload a.cubex -o a.cubex
    cmp a.cubex before
    instr diff a.cubex a.cubex -o difference.cubex
    run -1 instr offload difference.cubex
    contains "$output" "is a difference"
    echo "0 0 1 1 main;MPI_Init" | profile empty.cubex
    run -1 instr offload empty.cubex
    contains "$output" "holds no time"
}

@test "a name cannot send escape sequences to the terminal" {
    printf '0 0 1 1 main;%s\n' $'a\e[2Jb' | profile a.cubex
    run -0 instr offload a.cubex
    refute contains "$output" $'\e'
}

@test "other tools' results give shares between 0 and 1" {
    need_shared
    local file count=0
    while read -r file; do
        offload "$file" 2>/dev/null || continue
        jq -e '.inputs[0].projection | all(.share > 0 and .share <= 1 and .own_share <= .share + 1e-9)' report.json
        count=$((count + 1))
    done < <(find "$SHARED/oracle" -name '*.cubex' | sort | head -n 8)
    between $count 4 8
}
