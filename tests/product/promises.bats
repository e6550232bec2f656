# What was released keeps working, and what was stored keeps opening.
load product

setup() {
    unpack_stored
}

@test "no pinned option, variable, metric or symbol is gone, and each new one is pinned" {
    "$BATS_TEST_DIRNAME/list-interface" >now.txt
    diff "$BATS_TEST_DIRNAME/interface.txt" now.txt
}

@test "the runtime libraries export only our names and those that they wrap" {
    local library
    for library in "$STAGE_LIB"/libinstr*.so; do
        nm -D --defined-only "$library" | awk '{ print $3 }' |
            if [[ $library == *-blas.so ]]; then sed -E '/^(cblas_|[a-z][a-z0-9_]*_$)/d'; else cat; fi
    done | sed 's/@.*//' | sort -u >exported.txt
    nm -D --defined-only "$(cc -print-file-name=libc.so.6)" | awk '{ print $3 }' | sed 's/@.*//' >libc.txt
    grep -qx instr_probe_enter exported.txt
    equals "$(grep -viE '^(instr_|pomp_|p?mpix?_|petsc(log|finalize$)|ompt_start_tool$|kokkosp_|__gmon_start__$|__cyg_profile_func_|__odr_asan)' exported.txt |
        grep -Fxv -f libc.txt)" ""
}

@test "the measurement library needs nothing but the C library" {
    equals "$(readelf -d "$STAGE_LIB/libinstr.so" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' |
        grep -vE '^(libc|libm|libdl|libpthread|librt|ld-linux.*|libasan|libubsan|.*/early)\.so')" ""
}

@test "CSV columns keep their names and order" {
    equals "$(instr dump result-1.cubex --csv | head -n 1)" metric,callpath,rank,thread,value
    equals "$(instr export trace-1 --format csv | head -n 1)" \
        kind,rank,thread,begin,end,name,depth,peer,tag,value,message
    equals "$(instr score trace-1 --csv | head -n 1)" \
        region,file,kind,visits,bytes,time,time_per_visit,overhead,throttled,excluded
    equals "$(instr report result-1.cubex --summary --format csv | head -n 1)" "$(
        printf '%s,' kind stage event {count,seconds,flops}_{max,ratio} flops_total messages \
            mean_length reductions {stage,run}_{time,flops,messages,length,reductions}_share
    )flop_rate"
    "$BUILDDIR/tests/machine/make-kernels" kernels.cubex
    equals "$(instr report kernels.cubex --roofline --machine "$STORED/machine-1.json" --format csv | head -n 1)" \
        callpath,cores,seconds,flops,bytes,intensity,rate,bound,share,limit
    equals "$(instr blas profile --csv -- true)" routine,internal,calls,seconds,flops,smallest,largest,sizes
}

@test "so do those of stored BLAS calls" {
    instr blas export --help >/dev/null 2>&1 || skip "this build has no SQLite"
    equals "$(instr blas export "$STORED/blas-1.db" | head -n 1)" \
        id,routine,start,end,process,pid,rank,thread,internal,caller,library,size,flops,bytes,arguments
}

@test "a stored trace and its stored result give the same values" {
    analyse trace-1
    instr dump result-1.cubex --csv >stored.csv
    local file
    for file in trace-1/values.csv stored.csv; do
        near "$(total $file mpi_latesender 'exchange;MPI_Recv$' 1)" 0.200079120947
        equals "$(total $file visits)" 14
    done
    instr dump <(gzip -dc "$STORED/result-compressed-1.cubex.gz") --csv | diff stored.csv -
    cube-viewer result-1.cubex -o page.html
    contains "$(instr report result-1.cubex)" "Late Sender in exchange() at program.c:13"
}

@test "stored traces with folded functions and with callers keep their counts" {
    local name
    for name in trace-2 callers-2; do
        analyse $name
        equals "$(total $name/values.csv visits 'has_message$') $(total $name/values.csv visits 'MPI_Iprobe$')" "1000 1000"
        equals "$(total $name/values.csv visits 'meet$') $(total $name/values.csv visits 'meet;MPI_Barrier$')" "3 3"
    done
}

@test "stored runs that were never sealed are recovered" {
    instr recover unsealed-1
    analyse unsealed-1
    near "$(total unsealed-1/values.csv mpi_latesender 'exchange;MPI_Recv$' 1)" 0.200232618957

    instr recover unsealed-profile-1
    instr dump unsealed-profile-1/profile.cubex --csv >profile.csv
    equals "$(total profile.csv visits 'exchange$')" 2
    run -0 instr report unsealed-profile-1
    contains "$output" "The profile ends before the program did."
    contains "$output" "waiting for messages, most in MPI_Recv"
}

@test "so are those whose killed rank left its events in a live area, or to its keeper" {
    local name
    for name in unsealed-2 unsealed-memory-2; do
        instr recover $name
        analyse $name
        between "$(total $name/values.csv mpi_latesender 'exchange;MPI_Recv$' 1)" 0.199 0.21
        contains "$(tr -s ' \n' ' ' <$name/findings.txt)" "Rank 0 ended first: it aborted the job with code 3"
        equals "$(total $name/values.csv visits 'MPI_Barrier$' 1)" 2
    done
}

@test "stored runs with file I/O keep their bytes and files" {
    analyse trace-3
    instr recover unsealed-3
    analyse unsealed-3
    instr recover unsealed-profile-2
    local name
    for name in trace-3 unsealed-3 unsealed-profile-2; do
        instr dump $name --csv >values.csv
        equals "$(total values.csv io_bytes_written) $(total values.csv visits ';write$')" "73536 1001"
        contains "$(instr report $name)" /out.dat
    done
}

@test "stored samples open, in a result and in the table of a run that was never sealed" {
    run -0 instr report sampled-1 --lines --format csv
    near "$(awk -F, '$3 == "two_lines" && $2 == 19 { print $NF }' <<<"$output")" 0.296

    instr recover unsealed-sampled-1
    run -0 instr report unsealed-sampled-1 --lines --format csv
    near "$(awk -F, '$4 ~ /shares$/ { sum += $NF } END { print sum }' <<<"$output")" 0.392
}

@test "stored call stacks open, beside a trace and in a run that was never sealed" {
    analyse stacks-1
    instr dump stacks-1 --metric stack_samples,sampled_comp >sealed.csv
    equals "$(total sealed.csv stack_samples '^main;inner$')" 49
    near "$(total sealed.csv sampled_comp '^main;inner$')" 0.196189694415

    instr recover unsealed-stacks-1
    analyse unsealed-stacks-1
    run -0 instr report unsealed-stacks-1 --libraries --format csv
    between "$(awk -F, '$1 == "spinning" { print $3 }' <<<"$output")" 0.19 0.21
}

@test "stored traces of windows keep their sums: sealed, with a tail in the live area, and with one in a file" {
    local name
    for name in trace-4 unsealed-4 unsealed-memory-4; do
        [ -e $name/trace.otf2 ] || instr recover $name
        analyse $name
        equals "$(total $name/values.csv visits 'tiny$') $(total $name/values.csv bytes_sent)" "80000 12800"
        between "$(total $name/values.csv mpi_wait_nxn 'MPI_Allreduce$' 1)" 0.19 0.24
    done
    # A gap hides the first step, so the last must show where one begins.
    equals "$(pattern-analyzer trace-4 --steps --json | jq '[.steps[].seconds * 1000 | round] | unique[]')" 2
    contains "$(tr -s ' \n' ' ' <unsealed-4/findings.txt)" "Deadlock: rank 0 waited for rank 1"
}

@test "a stored machine file opens" {
    "$BUILDDIR/tests/machine/make-kernels" kernels.cubex
    run -0 instr report kernels.cubex --roofline --machine "$STORED/machine-1.json"
    contains "$output" "memory   main > axpy"
}
