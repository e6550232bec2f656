load ../helpers

export STORED=$BATS_TEST_DIRNAME/stored

# Moves to the test's directory, with a copy of each stored file in it.
unpack_stored() {
    cd "$BATS_TEST_TMPDIR" || return
    local archive
    for archive in "$STORED"/*.tar.gz; do
        tar -xzf "$archive"
    done
    gzip -dc "$STORED/result-1.cubex.gz" >result-1.cubex
}

# subcommands COMMAND...: that command and all below it, one a line.
subcommands() {
    echo "$*"
    "$@" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p' | while read -r name; do
        subcommands "$@" "$name"
    done
}

# All but the wrapper compilers, whose options belong to the compiler.
all_commands() {
    subcommands instr
    printf '%s\n' pattern-analyzer cube-viewer
}
