# MPI's wait states, on traces with exact times.
load ../helpers
load analyzer

@test "receives are matched in order of posting, not of completion" {
    scripted <<'END'
0: 0 +main +MPI_Send send:1:0 1 - 100 +MPI_Send send:1:0 101 - 200 -
1: 0 +main +MPI_Irecv post:1 1 - +MPI_Irecv post:2 2 -
   10 +second +MPI_Wait 102 irecv:0:0:2 - - +first +MPI_Wait 103 irecv:0:0:1 - - 200 -
END
    equals "$(ms mpi_latesender 'second;MPI_Wait$' 1)" 90
    equals "$(ms mpi_lswo_same 'second;MPI_Wait$' 1)" 90
    equals "$(ms_or_zero mpi_latesender first)" 0
}

@test "a Waitall is charged its longest wait once, and no Late Receiver beside it" {
    scripted <<'END'
0: 0 +main +MPI_Irecv post:1 - +MPI_Irecv post:2 - +MPI_Isend isend:1:5:3 -
   10 +MPI_Waitall 90 irecv:1:0:1 irecv:2:0:2 sent:3 - -
1: 0 +main 30 +MPI_Send send:0:0 - 80 +MPI_Recv 85 recv:0:5 - -
2: 0 +main 50 +MPI_Send send:0:0 - -
END
    equals "$(ms mpi_latesender)" 40
    equals "$(ms_or_zero mpi_latereceiver)" 0
    equals "$(member instances '.patterns[0].worst[0] | [.rank, .cause.rank, .begin, .seconds]')" '[0,2,0.01,0.04]'
    near "$(member instances '.patterns[0].over_time.seconds | add')" 0.04
    equals "$(member communication .pairs)" '[[0,1,1,8,0],[1,0,1,8,0],[2,0,1,8,0.04]]'
}

@test "a cancelled send is skipped, and a test never waits" {
    scripted <<'END'
0: 0 +main +MPI_Isend isend:1:0:1 - +MPI_Wait cancelled:1 - 50 +MPI_Send send:1:0 -
   70 +MPI_Send send:1:1 - -
1: 0 +main +MPI_Recv 51 recv:0:0 - +MPI_Irecv post:1 - 60 +MPI_Test 71 irecv:0:1:1 - -
END
    equals "$(ms mpi_latesender)" 50
    equals "$(found .summary.partial)" false
}

@test "a probe waits for the message that the next receive takes" {
    scripted <<'END'
0: 0 +main +MPI_Send send:1:3 - 40 +MPI_Send send:1:4 - 60 +MPI_Send send:1:4 - -
1: 0 +main 10 +MPI_Probe 41 probed:0:4 - +MPI_Recv recv:0:4 - +MPI_Probe 61 probed:0:4 -
   +MPI_Recv recv:0:4 - +MPI_Recv recv:0:3 - -
END
    equals "$(ms mpi_probe_wait 'MPI_Probe$' 1)" 49
    equals "$(ms_or_zero mpi_latesender)" 0
    equals "$(found .summary.partial)" false
}

@test "folded polls get their count and their time back from the caller" {
    scripted <<'END'
0: 0 +main +spin 100 polls:1000:30 +MPI_Test - polls:500:20 +MPI_Iprobe - polls:0:5 +MPI_Test - - -
1: 0 +main 1 -
END
    equals "$(total values.csv visits 'MPI_Test$')" 1000
    equals "$(total values.csv visits 'MPI_Iprobe$')" 500
    equals "$(ms mpi_polling 'MPI_Test$')" 35
    equals "$(ms time 'spin$')" 45
    equals "$(ms time '' 0)" 100
}

@test "two receives in one function are told apart by line" {
    scripted <<'END'
0: 0 +main 5 +MPI_Send send:1:0 - 100 +MPI_Send send:1:0 - -
1: 0 +main +halo line:20 +MPI_Recv 5 recv:0:0 - line:30 +MPI_Recv 100 recv:0:0 - - -
END
    contains "$(found '.findings[0].text')" "Late Sender in halo() at app.c:30, rank 1."
    near "$(found '.findings[0].seconds')" 0.095
}

@test "a non-blocking collective waits for the last start" {
    scripted <<'END'
0: 0 +main +MPI_Iallreduce istart:1 - 20 +MPI_Wait 71 iend:allreduce:-1:1 - -
1: 0 +main +work 70 - +MPI_Iallreduce istart:9 - 90 +MPI_Wait iend:allreduce:-1:9 - -
END
    equals "$(ms mpi_nonblocking_collective_wait 'MPI_Wait$' 0)" 50
    equals "$(ms_or_zero mpi_nonblocking_collective_wait '' 1)" 0
    equals "$(ms delay_n2n 'work$' 1)" 50
}

@test "Alltoallv waits only if it kept everyone, and neighbours never do" {
    scripted <<'END'
0: 0 +main +MPI_Alltoallv begin 31 end:alltoallv:-1 - 40 +MPI_Alltoallv begin 45 end:alltoallv:-1 -
   +MPI_Neighbor_alltoallv begin 99 end:alltoallv:-1 - -
1: 0 +main 30 +MPI_Alltoallv begin 31 end:alltoallv:-1 - 60 +MPI_Alltoallv begin 61 end:alltoallv:-1 -
   90 +MPI_Neighbor_alltoallv begin 99 end:alltoallv:-1 - -
END
    equals "$(ms mpi_wait_alltoallv)" 30
    equals "$(ms_or_zero mpi_wait_nxn)" 0
}

@test "a request may complete on another thread than the one that started it" {
    scripted <<'END'
0: 0 +main 80 +MPI_Send send:1:0 - 90 +MPI_Send send:1:0 - -
1: 0 +main fork team:01 +omp:parallel 20 +MPI_Wait 91 irecv:0:0:7 - - team-end:01 join -
1.1: 0 team:01 +omp:parallel +MPI_Irecv post:6 - +MPI_Irecv post:7 -
   30 +MPI_Wait 81 irecv:0:0:6 - - team-end:01
END
    equals "$(ms mpi_latesender 'MPI_Wait$' 1 0)" 70
    equals "$(ms mpi_latesender 'MPI_Wait$' 1 1)" 50
}

@test "Late Post goes to the call that blocked, and Late Complete starts after the last put" {
    scripted <<'END'
0: 0 +main +MPI_Win_start sync:1 1 - 5 +MPI_Put put:1 42 - 100 +MPI_Win_complete sync:1 101 - -
1: 0 +main 40 +MPI_Win_post sync:0 - 41 +MPI_Win_wait 101 sync:0 - -
END
    equals "$(ms mpi_rma_comm_late_post 'MPI_Put$' 0)" 35
    equals "$(ms_or_zero mpi_rma_sync_late_post)" 0
    equals "$(ms mpi_rma_early_wait 'MPI_Win_wait$' 1)" 59
    equals "$(ms mpi_rma_late_complete)" 58
}

@test "an exclusive window lock holds up shared ones, which do not hold up each other" {
    scripted <<'END'
0: 0 +main +MPI_Win_lock lock:0:x 1 - +update 50 - +MPI_Win_unlock 51 unlock:0 - -
1: 0 +main 10 +MPI_Win_lock lock:0:s 52 - 80 +MPI_Win_unlock unlock:0 - -
2: 0 +main 20 +MPI_Win_lock_all lock:-1:s - +MPI_Win_unlock_all 90 unlock:-1 - -
END
    equals "$(ms mpi_rma_sync_lock_competition 'MPI_Win_lock$' 1)" 41
    equals "$(ms mpi_rma_sync_lock_competition 'MPI_Win_unlock_all$' 2)" 31
    equals "$(ms delay_lock 'update$' 0)" 72
}

@test "a one-sided call waits for its own target to come back into MPI" {
    barrier='+MPI_Barrier begin 92 end:barrier:-1 - -'
    while read -r call metric; do
        scripted --what-if balance=work <<END
0: 0 +main +MPI_Win_lock_all lock:-1:s - +work 10 - +MPI_Get get:1:7 - +$call 91 rma-done:7 - $barrier
1: 0 +main +work 90 - $barrier
2: 0 +main +work 50 - +other 90.5 - $barrier
END
        equals "$(ms "$metric") $(ms "$metric" "$call\$" 0)" "80 80"
        equals "$(found '.findings[0] | [.metric, .cause.function, .cause.ranks[]] | @csv')" "\"$metric\",\"work\",1"
    done <<END
MPI_Win_flush_all mpi_rma_sync_wait_for_progress
MPI_Wait mpi_progress_wait
END
    scripted --what-if balance=work <<END
0: 0 +main +MPI_Win_lock lock:1:s - +work 10 - +MPI_Get get:1:7 91 - +MPI_Win_unlock rma-done:7 unlock:1 - $barrier
1: 0 +main +work 90 - $barrier
END
    equals "$(ms mpi_rma_comm_wait_for_progress 'MPI_Get$' 0) $(predicted)" "80 52"
    equals "$(ms critical_path 'work$' 1) $(ms_or_zero mpi_rma_sync_wait_for_progress)" "90 0"
}

@test "ranks that queue at a busy target wait for it, unless it holds the lock itself" {
    scripted <<END
0: 0 +main +work 90 - +MPI_Win_lock lock:0:x - +MPI_Win_unlock 90.5 unlock:0 - -
1: 0 +main +MPI_Win_lock lock:0:x - +MPI_Win_unlock 91 unlock:0 - -
2: 0 +main +MPI_Win_lock lock:0:x - +MPI_Win_unlock 92 unlock:0 - -
END
    equals "$(ms mpi_rma_sync_wait_for_progress) $(ms_or_zero mpi_rma_sync_lock_competition)" "180 0"
    contains "$(found '.findings[0].advice')" "Give the target less of the work"
    scripted <<END
0: 0 +main +work 85 - +MPI_Win_lock lock:0:x - +work 90 - +MPI_Win_unlock 90.1 unlock:0 - -
1: 0 +main +MPI_Win_lock lock:0:x 90.2 - +MPI_Win_unlock 91 unlock:0 - -
END
    equals "$(ms mpi_rma_sync_lock_competition) $(ms_or_zero mpi_rma_sync_wait_for_progress)" "90.1 0"
}

@test "a target that takes tasks from its own counter is a finding, though no replay moves them" {
    take='+MPI_Win_lock lock:0:x - +MPI_Win_unlock END unlock:0 -'
    {
        echo '0: 0 +main'
        for end in 40 80 120 160 200 240 280 320; do
            echo "+task $end - ${take/END/$end.4}"
        done
        echo '-'
        for rank in 1 2 3; do
            echo "$rank: 0 +main"
            for end in 40 120 200 280; do
                echo "${take/END/$end.$rank} +task $((end + 40)).5 -"
            done
            echo '-'
        done
    } | scripted
    equals "$(found '.findings[0] | [.metric, .cause.function, .cause.ranks[]] | @csv')" '"mpi_rma_sync_wait_for_progress","task",0'
    equals "$(found '.findings[0].gain.text')" "Avoiding it could save about 37%."
    contains "$(found '.findings[0].advice')" "Let the target call MPI"
}

@test "a long one-sided call is no wait if its target came early, or was in MPI all along" {
    for meanwhile in '- +work 60 -' '89 -'; do
        scripted <<END
0: 0 +main +MPI_Win_lock lock:1:s - +MPI_Win_unlock 91 unlock:1 - +MPI_Sendrecv send:1:0 recv:1:0 - -
1: 0 +main +MPI_Send send:0:0 $meanwhile +MPI_Recv 92 recv:0:0 - -
END
        equals "$(ms mpi_rma_sync_passive) $(ms_or_zero mpi_rma_sync_wait_for_progress)" "91 0"
    done
}

@test "a buffer flush inside a receive does not hide its wait" {
    scripted <<'END'
0: 0 +main 50 +MPI_Send send:1:0 - -
1: 0 +main +MPI_Recv 51 flush:55 55 recv:0:0 - -
END
    equals "$(ms mpi_latesender)" 50
    equals "$(ms overhead 'MPI_Recv;TRACE BUFFER FLUSH$' 1)" 4
    equals "$(ms time '' 1)" 55
}

@test "failed polls wait for the message that ends them, in the replay too" {
    scripted --what-if balance=work <<'END'
0: 0 +main +work 30 - +MPI_Irecv post:1 - 120 polls:100000:60 +MPI_Test - +MPI_Test irecv:1:0:1 - -
1: 0 +main +work 120 - +MPI_Send send:0:0 - -
END
    equals "$(ms mpi_polling_wait 'MPI_Test$' 0)" 60
    equals "$(ms time '^main$' 0)" 30
    equals "$(found '.predictions[0].wall_time')" 0.075
    equals "$(found '.findings[0].cause.text')" "work() at app.c:1 takes 4.0× longer on rank 1."
}

@test "each kind of poll in a loop waits, and a thin wrapper's time is its polls'" {
    scripted --what-if balance=work <<'END'
0: 0 +main +work 30 - +MPI_Irecv post:1 - 40 polls:200000:0 +thin 80 polls:200000:20 +MPI_Test - - 120 polls:1000:40 +MPI_Iprobe - +MPI_Test irecv:1:0:1 - -
1: 0 +main +work 120 - +MPI_Send send:0:0 - -
END
    equals "$(ms mpi_polling_wait 'thin;MPI_Test$' 0)" 40
    equals "$(ms mpi_polling_wait 'MPI_Iprobe$' 0)" 40
    equals "$(ms time '^main$' 0)" 10
    equals "$(found '.predictions[0].wall_time')" 0.075
}

@test "a transfer in the test that ends the polling is a finding of its own" {
    scripted <<'END'
0: 0 +main +MPI_Irecv post:1 - 50 polls:1000:50 +MPI_Test - +MPI_Test 90 irecv:1:0:1 - -
1: 0 +main +work 50 - +MPI_Send send:0:0 - -
END
    equals "$(found '[.findings[] | .metric, .seconds] | @csv')" '"mpi_point2point",0.04,"mpi_polling_wait",0.05'
}

@test "work between polls is no waiting" {
    scripted --what-if speedup=slow:inf <<'END'
0: 0 +main 100 polls:10:20 +MPI_Iprobe - +MPI_Recv recv:1:0 - -
1: 0 +main +slow 100 - +MPI_Send send:0:0 - -
END
    equals "$(ms mpi_polling_wait 'MPI_Iprobe$' 0)" 20
    equals "$(found '.predictions[0].wall_time')" 0.08
}

@test "on an inter-communicator, a peer is a rank of the other group" {
    scripted <<'END'
0: inter:2 0 +main +MPI_Recv 31 recv:1:0 - -
1: 0 +main +MPI_Ssend send:0:0 51 - -
2: 0 +main 50 +MPI_Recv 51 recv:1:0 - -
3: 0 +main 30 +MPI_Send send:0:0 - -
END
    equals "$(found .summary.partial)" false
    equals "$(ms mpi_latesender '' 0)" 30
    equals "$(ms mpi_latereceiver '' 1)" 50
    equals "$(member communication .pairs)" '[[1,2,1,8,0.05],[3,0,1,8,0.03]]'
}

# between_groups CALL RECORD0 ... RECORD3: ranks 0 and 1 face 2 and 3; they enter at 20, 90, 0 and 50.
between_groups() {
    scripted <<END
0: inter:2 0 +main +work 20 - +$1 begin 91 end:$2 - -
1: 0 +main +work 90 - +$1 begin 91 end:$3 - -
2: 0 +main +$1 begin 91 end:$4 - -
3: 0 +main +work 50 - +$1 begin 91 end:$5 - -
END
    equals "$(found .summary.partial)" false
}

by_rank() {
    for rank in 0 1 2 3; do
        ms_or_zero "$1" '' $rank
    done | xargs
}

@test "a barrier or an Allreduce between two groups waits for the last of both" {
    between_groups MPI_Barrier barrier:-1 barrier:-1 barrier:-1 barrier:-1
    equals "$(by_rank mpi_barrier_wait)" "70 0 90 40"
    between_groups MPI_Allreduce allreduce:-1 allreduce:-1 allreduce:-1 allreduce:-1
    equals "$(by_rank mpi_wait_nxn)" "70 0 90 40"
    equals "$(ms delay_n2n 'work$' 1)" 200
}

@test "between two groups, the root's own group neither waits nor is waited for" {
    between_groups MPI_Bcast bcast:-2 bcast:-3 bcast:0 bcast:0
    equals "$(by_rank mpi_latebroadcast)" "0 0 20 0"
    between_groups MPI_Bcast bcast:-3 bcast:-2 bcast:1 bcast:1
    equals "$(by_rank mpi_latebroadcast)" "0 0 90 40"
    between_groups MPI_Reduce reduce:-2 reduce:-3 reduce:0 reduce:0
    equals "$(by_rank mpi_earlyreduce)" "30 0 0 0"
}

predicted() {
    found '.predictions[0].wall_time' | in_milliseconds
}

# in_turns CALL [WORDS...]: two steps, in each of which another rank is late for the call.
in_turns() {
    scripted --what-if balance=work <<END
0: 0 +main +work 90 - +$1 92 ${*:2} - +work 102 - +$1 184 ${*:2} - -
1: 0 +main +work 10 - +$1 92 ${*:2} - +work 182 - +$1 184 ${*:2} - -
END
}

# explained METRIC: the waits of in_turns are all found, traced and removed by balancing.
explained() {
    equals "$(ms "$1" '' 0) $(ms "$1" '' 1)" "80 80"
    equals "$(ms delay_comm_file 'work$') $(ms critical_path 'work$') $(predicted)" "160 180 104"
    equals "$(found '.findings[0] | .metric + " " + .cause.function')" "$1 work"
}

@test "calls on communicators and files wait for the last rank" {
    in_turns MPI_Comm_split among
    explained mpi_comm_wait
    in_turns MPI_Comm_free among
    explained mpi_comm_wait
    in_turns MPI_File_set_view among:1
    explained mpi_file_wait
    in_turns MPI_File_write_at_all among:1
    explained mpi_io_wait
}

@test "without our attribute, the records or else the times tell who met" {
    in_turns MPI_Comm_dup end:create:-1
    explained mpi_comm_wait
    equals "$(ms_or_zero syncs)" 0
    in_turns MPI_File_open opened
    explained mpi_file_wait
    in_turns MPI_Cart_create
    explained mpi_comm_wait

    # Rank 2 had left, so these were not one call. Rank 0's second has no match, which is no fault.
    scripted <<END
0: 0 +main +MPI_Comm_dup 91 - +MPI_Comm_dup 92 - -
1: 0 +main +work 90 - +MPI_Comm_dup 91 - -
2: 0 +main +MPI_Comm_dup 1 - -
END
    equals "$(ms_or_zero mpi_comm_wait) $(found .summary.partial)" "0 false"
}

@test "where some rank left early, only a latecomer is waited for" {
    scripted <<END
0: 0 +main +MPI_File_write_ordered 1 among:1 - +work 200 - +MPI_File_write_all 300 among:1 - -
1: 0 +main +work 50 - +MPI_File_write_ordered 51 among:1 - +work 250 - +MPI_File_write_all 350 among:1 - -
2: 0 +main +MPI_File_write_ordered 52 among:1 - +work 320 - +MPI_File_write_all 420 among:1 - -
3: 0 +main +work 90 - +MPI_File_write_ordered 91 among:1 - +work 400 - +MPI_File_write_all 500 among:1 - -
END
    equals "$(by_rank mpi_io_wait)" "0 0 50 0"
    equals "$(ms delay_comm_file 'work$' 1)" 50
}

@test "a fence or a window call that some rank left early waits for a latecomer too" {
    while read -r call operation metric; do
        scripted --what-if balance=work <<END
0: 0 +main +work 10 - +$call rma-begin 92 rma-end:$operation - -
1: 0 +main +work 90 - +$call rma-begin 92 rma-end:$operation - -
2: 0 +main +work 20 - +$call rma-begin 21 rma-end:$operation - -
END
        equals "$(ms "$metric") $(ms "$metric" '' 0)" "80 80"
        equals "$(ms delay_latecomer 'work$' 1) $(predicted)" "80 42"
    done <<END
MPI_Win_fence barrier mpi_rma_fence_latecomer
MPI_Win_create create mpi_rma_window_latecomer
END
}

@test "two files on one communicator are matched apart, on any thread" {
    scripted <<END
0: 0 +main +MPI_File_sync 91 among:1 - -
0.1: 10 +other +MPI_File_sync 41 among:2 - -
1: 0 +main 40 +MPI_File_sync 41 among:2 - 90 +MPI_File_sync 91 among:1 - -
END
    equals "$(ms mpi_file_wait '' 0 0) $(ms mpi_file_wait '' 0 1)" "90 30"
}

@test "a split or non-blocking file call waits in whichever half blocked" {
    scripted <<END
0: 0 +main +MPI_File_write_all_begin io:1 91 among:1 - +MPI_File_write_all_end 92 io-end:1 -
0: +MPI_File_read_all_begin io:2 93 among:1 - +MPI_File_read_all_end 151 io-end:2 -
0: +MPI_File_iwrite_all io:3 152 among:1 - 200 -
0.1: 160 +other +MPI_Wait 191 io-end:3 - -
1: 0 +main 90 +MPI_File_write_all_begin io:1 91 among:1 - +MPI_File_write_all_end 92 io-end:1 -
1: 150 +MPI_File_read_all_begin io:2 151 among:1 - +MPI_File_read_all_end io-end:2 -
1: 190 +MPI_File_iwrite_all io:3 among:1 - +MPI_Wait 191 io-end:3 - -
END
    equals "$(ms mpi_io_wait write_all_begin 0) $(ms mpi_io_wait read_all_end 0)" "90 57"
    equals "$(ms mpi_io_wait) $(ms mpi_nonblocking_collective_wait MPI_Wait 0)" "147 30"
}

@test "a neighbourhood collective waits for its neighbours alone" {
    call=MPI_Neighbor_alltoall
    scripted <<END
0: sources:01 0 +main +$call begin 45 end:alltoallv:-1 - -
1: sources:10 destinations:13 0 +main +work 20 - +$call begin 91 end:alltoallv:-1 - -
2: sources:2 0 +main +work 40 - +$call begin 41 end:alltoallv:-1 - -
3: sources:31 0 +main +work 90 - +$call begin 91 end:alltoallv:-1 - -
END
    equals "$(by_rank mpi_wait_neighbor)" "20 70 0 0"
    equals "$(ms_or_zero mpi_wait_alltoallv)" 0
}

@test "a wait for a latecomer follows a Late Broadcast, which keeps its value" {
    scripted --what-if balance=work <<END
0: 0 +main +work 10 - +MPI_Bcast begin 92 end:bcast:0 - -
1: 0 +main +work 5 - +MPI_Bcast begin 92 end:bcast:0 - -
2: 0 +main +work 90 - +MPI_Bcast begin 92 end:bcast:0 - -
3: 0 +main +work 15 - +MPI_Bcast begin 16 end:bcast:0 - -
END
    equals "$(by_rank mpi_latebroadcast), $(by_rank mpi_collective_latecomer)" "0 5 0 0, 80 80 0 0"
    equals "$(ms delay) $(predicted)" "165 32"
}

@test "ranks that poll for a non-blocking collective wait for the one that does not" {
    scripted --what-if balance=work <<END
0: 0 +main +MPI_Iallreduce istart:1 - +work 10 - 92 polls:100:82 +MPI_Test - +MPI_Test 93 iend:allreduce:-1:1 - -
1: 0 +main +MPI_Iallreduce istart:1 - +work 90 - 92 polls:2:2 +MPI_Test - +MPI_Test 93 iend:allreduce:-1:1 - -
2: 0 +main +MPI_Iallreduce istart:1 - +work 20 - +MPI_Wait 93 iend:allreduce:-1:1 - -
END
    equals "$(ms mpi_polling_wait '' 0) $(ms mpi_nonblocking_latecomer '' 2) $(predicted)" "80 70 43"
}

@test "MPI_Sendrecv and MPI_Buffer_detach wait for a late receiver" {
    scripted --what-if balance=work <<END
0: 0 +main +work 10 - +MPI_Sendrecv send:1:0 92 recv:2:0 - -
1: 0 +main +work 90 - +MPI_Sendrecv send:2:0 92 recv:0:0 - -
2: 0 +main +work 20 - +MPI_Sendrecv send:0:0 92 recv:1:0 - -
END
    equals "$(ms mpi_latesender '' 0) $(ms mpi_exchange_latereceiver) $(predicted)" "10 70 42"
    equals "$(ms_or_zero mpi_latereceiver)" 0
    scripted <<END
0: 0 +main +MPI_Irecv post:1 - +MPI_Isend isend:1:0:2 - +MPI_Waitall 92 irecv:2:0:1 sent:2 - -
1: 0 +main +work 90 - +MPI_Recv 92 recv:0:0 - -
2: 0 +main +work 5 - +MPI_Send send:0:0 - -
END
    equals "$(ms mpi_latesender) $(ms mpi_exchange_latereceiver) $(ms delay)" "5 85 90"
    scripted --what-if balance=work <<END
0: 0 +main +work 10 - +MPI_Bsend send:1:0 - +MPI_Buffer_detach 92 - -
1: 0 +main +work 90 - +MPI_Recv 92 recv:0:0 - -
END
    equals "$(ms mpi_buffer_detach_wait MPI_Buffer_detach 0) $(predicted)" "80 52"
}

@test "a message that moves only in its partner's wait has stalled" {
    scripted --what-if balance=work <<END
0: 0 +main +MPI_Isend isend:1:0:1 - +work 10 - +MPI_Wait 92 sent:1 - +MPI_Irecv post:2 - +work 182 -
0: +MPI_Wait 184 irecv:1:0:2 - -
1: 0 +main +MPI_Irecv post:1 - +work 90 - +MPI_Wait 92 irecv:0:0:1 - +MPI_Isend isend:0:0:2 -
1: +work 102 - +MPI_Wait 184 sent:2 - -
END
    equals "$(ms mpi_progress_wait '' 0) $(ms mpi_progress_wait '' 1) $(predicted)" "80 80 104"
    equals "$(ms delay_latecomer 'work$') $(ms_or_zero mpi_latereceiver)" "160 0"
}
