# For tests and benchmarks alike.

# has_plugin [clang|gcc]: whether this build has a plugin for that family of compilers, or for either.
has_plugin() {
    local family=${1:-*}
    [ -n "$(find "$STAGE_LIB" -name "instr_${family/clang/llvm}.so")" ]
}
