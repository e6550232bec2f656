# The metrics and findings of file I/O, on traces with exact times.
load ../helpers
load ../analyzer/analyzer

BARRIER='+MPI_Barrier begin'
MET='end:barrier -'

@test "one rank that writes for all is one finding, with the file and the gain of sharing" {
    scripted <<END
0: 0 +main +solve 300 - +dump +write wrote:/d/out.dat:1048576 1000 - - $BARRIER $MET -
1: 0 +main +solve 300 - $BARRIER 1000 $MET -
END
    equals "$(ms io_writing_time 'dump;write$' 0) $(ms io_time) $(ms comp)" "700 700 600"
    equals "$(found '.findings | length') $(found '.findings[0].io | .path + " " + .habit')" "1 /d/out.dat one_rank"
    contains "$(found '.findings[0].text')" "35% of the time is File I/O on out.dat in write in dump()"
    contains "$(found '.findings[0].text')" "35% is Wait at Barrier"
    equals "$(found '.findings[0].cause.text')" "Rank 0 alone writes 1.00 MiB to out.dat, for all 2 ranks."
    near "$(found '.findings[0].gain.seconds')" 0.35
    near "$(found '.efficiencies[] | select(.name == "parallel").value')" 0.3
    near "$(found '.efficiencies[] | select(.name == "load_balance").value')" 0.65
    near "$(found '.efficiencies[] | select(.name == "file_io").value')" 0.4615384615
    equals "$(found '.hotspots | length') $(found '.hotspots[0].function')" "1 solve"
}

@test "each file has its own habit, also where one call serves several" {
    scripted <<END
0: 0 +main visits:50000 +write wrote:/d/log.txt:400000 300 - visits:2 +write wrote:/d/big.1:9000000 310 -
   +write wrote:/d/big.22:9000000 320 - visits:100 +fsync synced:/d/big.1 520 -
   visits:500 +open handle:/d/index 620 - +read got:/d/index:512000 630 -
   +read got:/d/input:90000000 690 - +solve 1000 - -
END
    equals "$(found '[.findings[] | "\(.io.habit):\(.gain.seconds * 1000 | round)"] | join(" ")')" \
        "small_calls:300 syncs:200 opens:100 volume:60"
    equals "$(found '.findings[0].cause.text')" \
        "The program writes 391 KiB to log.txt in 50.0 k small writes, of 8 B on average."
    contains "$(found '.findings[1].cause.text')" "big.1 and 1 other file, and calls fsync in a loop: 100 times"
    contains "$(found '.findings[2].cause.text')" "opens a file for every 1.00 KiB: 500 times"
    equals "$(ms io_sync_time) $(ms io_meta_time) $(ms io_reading_time)" "200 100 70"
    equals "$(found '.files[1] | "\(.count) \(.calls) \(.bytes_written)"')" "2 103 18000000"
}

@test "a little I/O is no finding, and I/O beside the critical path gains nothing" {
    scripted <<END
0: 0 +main +write wrote:/d/a:100 2 - +solve 1000 - $BARRIER $MET -
1: 0 +main +solve 1000 - $BARRIER $MET -
END
    equals "$(found '.summary.healthy') $(found '[.efficiencies[].name] | index("file_io") == null')" "true true"
    scripted <<END
0: 0 +main +write wrote:/d/a:100 900 - $BARRIER 1000 $MET -
1: 0 +main +solve 1000 - $BARRIER $MET -
END
    equals "$(found '[.findings[] | select(.io)] | length')" 0
}

@test "a trace in Score-P's manner gives the same metrics, and counts inner layers once" {
    "$BUILDDIR/tests/io/write-layers" run
    look run
    equals "$(total values.csv io_bytes_written) $(total values.csv io_bytes_read)" "1110 7"
    equals "$(ms mpi_io_individual) $(ms io_writing_time) $(ms io_reading_time) $(ms io_meta_time)" "100 30 20 10"
    no_path values.csv 'MPI_File_write;|fwrite;'
    equals "$(found '[.files[].path] | join(" ")')" /d/own
    refute contains "$(notes)" ecords
}
