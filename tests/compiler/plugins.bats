# Which plugin a compiler gets, and how an installation gets another.
load ../helpers
load common

# A copy of the installation that the test may change, first on the PATH. PLUGINS is its folder.
own_installation() {
    cp -a "$STAGE/." "own prefix"
    PATH="$PWD/own prefix/bin:$PATH"
    PLUGINS=$(find "$PWD/own prefix" -type d -name plugins)
}

# command_of FAMILY: the program that the name stands for.
command_of() {
    instr-cc --instr-compiler="$1" --instr-verbose --version 2>&1 | sed -n 's/^+ \(.*\) --version$/\1/p' |
        required "the command of $1"
}

# stand_in NAME COMPILER SED: a compiler whose banner that script has changed.
stand_in() {
    cat >"$1" <<END
#!/bin/sh
[ "\$1" != --version ] || { "$2" --version | sed '1$3'; exit; }
exec "$2" "\$@"
END
    chmod +x "$1"
}

# probes_of COMPILER: plugin or hooks, from the code of a build that must succeed.
probes_of() {
    instr-cc --instr-compiler="$1" -O2 -S "$PROGRAMS/calls.c" >&2 || stop_test "the build failed"
    grep -oE 'instr_probe_enter|__cyg_profile_func_enter' calls.s | sort -u |
        sed 's/instr_.*/plugin/; s/__cyg.*/hooks/'
}

# trials_of COMPILER: how often one compilation tries to load a plugin.
trials_of() {
    instr-cc --instr-compiler="$1" --instr-verbose -c "$PROGRAMS/calls.c" 2>&1 |
        required "commands" | awk '/kit\/empty/ { n++ } END { print n + 0 }'
}

@test "plugins are named by version, and only a compiler under another name is tried out" {
    need_plugin
    for family in $(families); do
        compiler=$(command_of "$family")
        version=$("$compiler" --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -n 1)
        instr plugin | grep -E "^${family/clang/llvm}-$version-[0-9a-f]{8}, for $compiler\$"
        equals "$(trials_of "$family")" 0
        stand_in wrapped "$compiler" 's/^//'
        equals "$(trials_of ./wrapped)" 1
        equals "$(probes_of ./wrapped)" plugin
    done
}

@test "a vendor's Clang with the same number gets no plugin" {
    need_plugin clang
    need_library libinstr-hooks.so
    for change in 's/.*clang version/'{AMD,Cray,Apple}' clang version/' \
        's/.*\(clang version [0-9.]*\).*/\1 (CLANG: AOCC_5.0.0-Build#1377)/' 's/$/ (roc-6.2.0)/'; do
        stand_in vendor "$(command_of clang)" "$change"
        equals "$(probes_of ./vendor)" hooks
    done
}

@test "a Clang that was updated in its place keeps its plugin, up to the next release" {
    need_plugin clang
    need_library libinstr-hooks.so
    own_installation
    sed -Ei 's/^(c_banner=.* version [0-9]+\.[0-9]+\.).*/\199 (older)/; /^fortran_banner/d' \
        "$PLUGINS"/llvm-*/description
    equals "$(probes_of clang)" plugin
    sed -Ei 's/^(c_banner=.* version [0-9]+\.)/\19/' "$PLUGINS"/llvm-*/description
    equals "$(probes_of clang)" hooks
}

@test "a GCC that was moved keeps its plugin, and one that was configured otherwise gets hooks" {
    need_plugin gcc
    need_library libinstr-hooks.so
    own_installation
    stand_in wrapped "$(command_of gcc)" 's/^//'
    # A plugin holds the arguments of its GCC's configure.
    grep -qa -e '--prefix=/' "$PLUGINS"/gcc-*/*.so || skip "this GCC was configured without a prefix"
    LC_ALL=C sed -i 's|--prefix=/.|--prefix=/_|' "$PLUGINS"/gcc-*/*.so
    equals "$(probes_of ./wrapped)" plugin
    LC_ALL=C sed -i 's|--enable-languages|--enable-checking=|' "$PLUGINS"/gcc-*/*.so
    equals "$(probes_of ./wrapped)" hooks
    touch -d 2001-01-01 "$PLUGINS"/gcc-*/*.so # as if GCC had been replaced since
    equals "$(probes_of gcc)" hooks
}

@test "a folder that holds no whole plugin is passed over" {
    need_plugin gcc
    need_library libinstr-hooks.so
    own_installation
    mkdir "$PLUGINS"/{gcc-1,gcc-2,llvm-3}
    touch "$PLUGINS"/{gcc-1,gcc-2}/instr_gcc.so "$PLUGINS"/llvm-3/description
    printf 'c_banner=\nc=\n=\nfortran_banner= (\n' >"$PLUGINS/gcc-2/description"
    equals "$(probes_of gcc)" plugin
}

@test "instr plugin adds one to a moved installation, and changes nothing else" {
    need_plugin gcc
    own_installation
    compiler=$(command_of gcc)
    rm -r "$PLUGINS"/gcc-*
    refute contains "$(instr plugin)" gcc-
    touch before
    CXXFLAGS=-O0 run -0 instr plugin "$compiler"
    contains "$output" ", for $compiler"
    equals "$(find "own prefix" -newer before -type f -printf '%f\n' | sort | xargs)" "description instr_gcc.so"
    instr-cc --instr-compiler=gcc --instr-probes=plugin -O2 "$PROGRAMS/calls.c" -o app
    measure ./app
    equals "$(tree_of run)" "main{calling{looping} twin looping}"
}

@test "instr plugin says why a compiler can have none" {
    own_installation
    # fake NAME BANNER VERSION
    fake() {
        # shellcheck disable=SC2016 # the script's own
        printf '#!/bin/sh\ncase $1 in --version) echo "%s" ;; -dump*) echo %s ;; *) echo /nowhere ;; esac\n' \
            "$2" "$3" >"$1"
        chmod +x "$1"
    }
    fake gcc-7 'Free Software Foundation' 7.5.0
    fake gcc-13 'Free Software Foundation' 13.2.0
    fake llvm-config-15 15.0.7
    fake llvm-config-23 23.1.0git
    fake llvm-config-20 20.1.8
    fake icx 'Intel(R) oneAPI DPC++/C++ Compiler 2025.0.0'
    installed=$(find "own prefix" -type f | sort)
    while IFS=: read -r compiler reason; do
        run -1 instr plugin "./$compiler"
        contains "$output" "./$compiler:$reason"
    done <<'END'
gcc-7: the plugin is for GCC 8 to 15, and this is 7.5.0
gcc-13: GCC's plugin headers are missing: install gcc-13-plugin-dev
llvm-config-15: the plugin is for LLVM 16 to 22, and this is 15.0.7
llvm-config-23: the plugin is for LLVM 16 to 22, and this is 23.1.0
llvm-config-20: there is no Clang 20.1.8 in /nowhere
icx: this is neither GCC, Clang nor llvm-config
absent: no such command
END
    equals "$(find "own prefix" -type f | sort)" "$installed"
}
