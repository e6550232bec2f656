# The keys of JSON that scripts may rely on are pinned in keys.txt.
load ../offload/offload

# pinned NAME <JSON: the keys must be just those that are pinned for NAME.
pinned() {
    jq -r --arg name "$1" '[paths | map(strings) | $name + " " + join(".")] | unique[]' >keys.txt
    diff <(grep "^$1 " "$BATS_TEST_DIRNAME/keys.txt") keys.txt
}

@test "instr offload keeps its JSON keys" {
    printf '0 0 %s\n' '0 1 main;step' '1 10 main;step;dense' '1 10 main;step;stream' | profile a.cubex './app 2'
    memory_run large './app 2' <<END
step 1 1e10 3e7 1e7 10 1e5 carried
dense 10 1e9 8e6 2e6 1000 1000 independent
stream 10 1e6 16e6 8e6 1000 10 independent
END
    memory_run small './app 1' <<<"dense 10 1.25e8 2e6 5e5 500 500 independent"
    instr offload a.cubex a.cubex large small --region dense --format json | pinned offload
}

@test "instr offload memory keeps its JSON keys" {
    instr offload memory "$BATS_TEST_DIRNAME/stored/memory-1.jsonl" --format json | pinned memory
}

@test "instr offload mix keeps its JSON keys" {
    [ "$HAVE_ZYDIS" = yes ] || skip "this build has no Zydis"
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 is decoded"
    instr-cc -O2 -g "$EXAMPLES/offload/kernels.c" -o app
    INSTR_DIR=times INSTR_MODE=profile ./app 100 matrix_product
    instr offload mix times --region matrix_product --format json | pinned mix
}
