load ../helpers

setup_file() {
    export KERNELS=$BATS_FILE_TMPDIR/kernels.cubex PUBLISHED=$BATS_TEST_DIRNAME/published.json
    "$BUILDDIR/tests/machine/make-kernels" "$KERNELS"
}

setup() {
    need_command jq
    cd "$BATS_TEST_TMPDIR" || return
}

# point MACHINE NAME: its bound in MFlop/s, share in percent, and limit.
point() {
    instr report "$KERNELS" --roofline --machine "$1" --format json | jq -r --arg name "main;$2" \
        '.regions[] | select(.callpath == $name) |
         "\(.bound / 1e5 | round / 10) \(.share * 100 | round) \(.limit)"'
}

@test "the roofline gives the published bounds of AXPY and a CSR product" {
    equals "$(point "$PUBLISHED" axpy)" "425 47 memory"
    equals "$(point "$PUBLISHED" csr)" "637.5 78 memory"
}

@test "a dense kernel is bound by the peak, and two ranks share the memory's bandwidth" {
    equals "$(point "$PUBLISHED" =gemm)" "10000 80 compute"
    equals "$(point "$PUBLISHED" shared_axpy)" "500 20 memory"
}

@test "text and CSV list the regions with flops, and not their unlogged caller" {
    cp "$PUBLISHED" instr-machine.json
    run -0 instr report "$KERNELS" --roofline
    contains "$output" "637.5    78%  memory"
    run -0 instr report "$KERNELS" --roofline --format csv
    equals "${lines[0]}" callpath,cores,seconds,flops,bytes,intensity,rate,bound,share,limit
    equals "$(cut -d, -f1 <<<"$output" | xargs)" "callpath main;shared_axpy main;=gemm main;csr main;axpy"
}

@test "a machine file works with a BOM, CRLF, blank lines and capitals, and a bad one is named with its fault" {
    { printf '\xef\xbb\xbf' && sed 's/$/\r\n/' "$PUBLISHED"; } >saved.json
    equals "$(point saved.json axpy)" "425 47 memory"
    tr '[:lower:]' '[:upper:]' <"$PUBLISHED" >capitals.json
    equals "$(point capitals.json axpy)" "425 47 memory"

    local report=(instr report "$KERNELS" --roofline --machine bad.json)
    sed 's/"cores": 2,/"cores" 2,/' "$PUBLISHED" >bad.json
    run -1 "${report[@]}"
    contains "$output" "bad.json:4: ':' expected"
    sed 's/"version": 1/"version": 2/' "$PUBLISHED" >bad.json
    run -1 "${report[@]}"
    contains "$output" "bad.json: has version 2"
    sed 's/6e9/0/' "$PUBLISHED" >bad.json
    run -1 "${report[@]}"
    contains "$output" "bad.json: levels[1].all needs"
    run -1 instr report "$KERNELS" --roofline
    contains "$output" "run \`instr machine\`"
}

@test "instr machine measures each level and size, and the roofline takes its file" {
    run -0 instr machine --quick
    contains "$output" "memory"
    equals "$(jq -r '.levels[-1].name, .version' instr-machine.json | xargs)" "memory 1"
    jq -e '[.sweep[][] | .fill, .copy, .daxpy, .sum] | length >= 128 and min > 0' instr-machine.json
    jq -e '.levels | map(.one.bytes) | . == unique' instr-machine.json
    [ "$(uname -m)" != x86_64 ] || ! grep -qw avx512f /proc/cpuinfo ||
        equals "$(jq -r .instructions instr-machine.json)" AVX-512
    contains "$(point instr-machine.json axpy)" memory
}

@test "under mpirun the ranks are the cores, and one of them reports" {
    need_library exchange-openmpi.so
    allow_leaks_of_mpi
    run -0 --separate-stderr mpirun -n 3 instr machine --quick -o job.json
    equals "$(grep -c '^3 cores' <<<"$output")" 1
    equals "$(jq '.cores, .hosts' job.json | xargs)" "3 1"
}
