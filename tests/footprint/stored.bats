# Reading memory.jsonl: the stored one, and damaged copies of it.
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    stored=$SRCDIR/tests/product/stored/memory-1.jsonl
}

# refused MESSAGE: reading standard input fails with it.
refused() {
    cat >bad.jsonl
    run -1 instr offload memory bad.jsonl
    contains "$output" "$1"
}

@test "a stored run opens" {
    instr offload memory "$stored" --format json >run.json
    equals "$(jq -c '.regions[] | select(.name == "matrix_product") |
        [.total.in, .total.out, .total.flops, .dependence]' run.json)" '[6400,3200,16000,"independent"]'
    run -0 instr offload memory "$stored"
    contains "$output" "carried      loop @kernels.c:48 in gauss_seidel: grid[], kernels.c:50"
}

@test "unknown keys and records are passed over" {
    sed -e 's/"calls"/"later":[1],&/' -e '1a{"record":"later"}' "$stored" >later.jsonl
    equals "$(instr offload memory later.jsonl --format json | jq -c .regions)" \
        "$(instr offload memory "$stored" --format json | jq -c .regions)"
}

@test "a damaged one is refused with the place and the cause" {
    sed 's/"version":1/"version":2/' "$stored" | refused "bad.jsonl:1: was written by a newer instr"
    sed '3s/"calls":[0-9]*/"calls":-1/' "$stored" | refused "bad.jsonl:3: is damaged: 'calls'"
    sed '4s/}$//' "$stored" | refused "bad.jsonl:4: is damaged"
    head -n 5 "$stored" | refused "is cut short"
    head -n 1 "$stored" | refused "holds no footprints"
    echo hello | refused "is not the result of a memory run"
    refused "is empty" </dev/null
    head -c 1100000 /dev/zero | tr '\0' ' ' | refused "over 1 MiB"
}

@test "bad usage is explained, and the run is never overwritten" {
    mkdir empty run
    run -1 instr offload memory empty
    contains "$output" "--instr-memory"
    run -1 instr offload memory "$stored" --region triads
    contains "$output" "did you mean 'triad'?"
    run -2 instr offload memory "$stored" --sizes 1,2
    contains "$output" "one number for each run"
    cp "$stored" run/memory.jsonl
    run -1 instr offload memory run -o run/memory.jsonl
    cmp "$stored" run/memory.jsonl
}
