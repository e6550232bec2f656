# The versions of LLVM that the scripts look for, in order. The first is the one that the tests are
# run with and that the sources are formatted by.
LLVM_VERSIONS=(19 22 21 20 18 17 16)

# llvm_program NAME: its name on this machine.
llvm_program() {
    local version
    for version in "${LLVM_VERSIONS[@]}"; do
        command -v "$1-$version" && return
    done
    echo "$1"
}
