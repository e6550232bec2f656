# scripts/install-packages on distributions with other compilers, played by stand-ins for APT.
load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin
    touch absent installed
    # Packages with no version in their names are all installed.
    cat >bin/dpkg-query <<'SCRIPT'
#!/bin/sh
case $4 in
clang-* | flang-* | llvm-* | libomp-* | libclang-* | gcc-*) grep -qx "$4" installed || exit 1 ;;
esac
echo installed
SCRIPT
    cat >bin/apt-cache <<'SCRIPT'
#!/bin/sh
[ -e updated ] || exit 0
[ "$1" = policy ] || exec echo "  Depends: gcc-$GCC"
for version in $LLVMS; do
    case $2 in *-$version | *-$version-dev) grep -qx "$2" absent || exec echo '  Candidate: 1:1' ;; esac
done
echo '  Candidate: (none)'
SCRIPT
    cat >bin/apt-get <<'SCRIPT'
#!/bin/sh
case $* in
*update) touch updated ;;
*) echo "$*" | sed 's/.*recommends //' | tr ' ' '\n' >>installed ;;
esac
SCRIPT
    printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
    chmod +x bin/*
}

# install GCC LLVMS [all]: on a distribution that offers those.
install() {
    GCC=$1 LLVMS=$2 PATH=$PWD/bin:$PATH "$SRCDIR/scripts/install-packages" "${@:3}"
}

installed() {
    LC_ALL=C sort installed | xargs
}

@test "the LLVM that the sources are formatted by is taken where it exists, and only once" {
    install 12 '14 16 19 22' all
    equals "$(installed)" "clang-19 clang-format-19 clang-tidy-19 flang-19 gcc-12-plugin-dev \
libclang-rt-19-dev libomp-19-dev llvm-19-dev"
    run -0 install 12 '14 16 19 22' all
    equals "$output" ""
}

@test "elsewhere it is the newest supported one that has every package" {
    echo flang-21 >absent
    install 15 '18 20 21 23'
    equals "$(installed)" "clang-20 gcc-15-plugin-dev libomp-20-dev llvm-20-dev"
}

@test "an LLVM that is installed stays, but the linters are those of the sources" {
    printf '%s\n' clang-22 llvm-22-dev libomp-22-dev >installed
    install 14 '19 22' all
    equals "$(installed)" "clang-22 clang-format-19 clang-tidy-19 flang-22 gcc-14-plugin-dev \
libclang-rt-22-dev libomp-22-dev llvm-22-dev"
}

@test "with no supported LLVM, the rest is installed and it says what is left out" {
    run -0 install 10 '11 13'
    contains "$output" "no version that instr supports: clang libomp-dev llvm-dev"
    equals "$(installed)" gcc-10-plugin-dev
}
