# Every command and subcommand speaks alike.
load product

@test "each command has help with an example, a version and a man page" {
    local command count=0
    while read -ra command; do
        run -0 --separate-stderr "${command[@]}" --help
        contains "${lines[0]}" "Usage: ${command[*]}"
        contains "$output" $'\nExamples:\n  '
        run -0 "${command[@]}" --version
        contains "$output" "(instr) "
        grep -q '^\.SH EXAMPLES' "$STAGE/share/man/man1/$(tr ' ' - <<<"${command[*]}").1"
        count=$((count + 1))
    done < <(all_commands)
    between $count 15 100
}

@test "each command suggests the nearest option, and exits with 2" {
    local command
    while read -ra command; do
        run -2 --separate-stderr "${command[@]}" --verison
        equals "$output" ""
        contains "$stderr" "did you mean '--version'?"
    done < <(all_commands)
}

@test "colour is for terminals, and NO_COLOR turns it off" {
    need_command script
    unpack_stored
    local analyse="pattern-analyzer trace-1"
    contains "$(NO_COLOR='' TERM=xterm script -qec "$analyse" /dev/null)" $'\e['
    refute contains "$(NO_COLOR=1 TERM=xterm script -qec "$analyse" /dev/null)" $'\e['
    refute contains "$(TERM=xterm bash -c "$analyse" 2>&1)" $'\e['
}

# completions WORD...: what bash offers for the last word.
completions() {
    . "$STAGE/share/bash-completion/completions/instr"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _instr_complete
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options and their values" {
    equals "$(completions instr reco)" recover
    equals "$(completions instr dump --cs)" --csv
    equals "$(completions instr export --format = per)" perfetto
    equals "$(completions pattern-analyzer --wh)" --what-if
    equals "$(completions instr-cc --instr-om)" --instr-omp
}
