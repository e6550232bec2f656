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

@test "a subcommand that an example shows is in its parent's list" {
    local command next listed
    listed=$(all_commands)
    while read -ra command; do
        for next in $("${command[@]}" --help | sed -n "/^Examples:/,\$s/^  ${command[*]} \([a-z]*\)\( .*\)\{0,1\}$/\1/p"); do
            if [[ $("${command[@]}" "$next" --help) == "Usage: ${command[*]} $next "* ]]; then
                grep -qx "${command[*]} $next" <<<"$listed"
            fi
        done
    done <<<"$listed"
    grep -qx "instr counters plan" <<<"$listed"
}

@test "the wrapper compilers have help with an example, a version and a man page" {
    local wrapper
    for wrapper in instr-cc instr-c++ instr-fc; do
        contains "$("$wrapper" --help)" $'\nExamples:\n  '"$wrapper "
        contains "$("$wrapper" --instr-version)" "$wrapper (instr) "
        grep -q '^\.SH EXAMPLES' "$STAGE/share/man/man1/$wrapper.1"
    done
}

@test "the next command is a message, not a part of the result" {
    unpack_stored
    local command
    for command in "report result-1.cubex" counters "mean result-1.cubex"; do
        # shellcheck disable=SC2086 # the command's words
        run -0 --separate-stderr instr $command
        refute contains "${output,,}" "next: "
        contains "$stderr" ": next: "
    done
}

@test "a result that cannot be written is a failure" {
    unpack_stored
    local command
    for command in "report result-1.cubex" "dump result-1.cubex" "score trace-1 --csv" variables; do
        run -1 bash -c "instr $command >/dev/full"
        equals "$(grep -c 'cannot write' <<<"$output")" 1
    done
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
    equals "$(completions instr counters '')" "plan run spec"
    equals "$(completions instr counters run --o)" --output
    equals "$(completions instr rewrite --language fortran-fi)" fortran-fixed
    equals "$(completions instr offload mi)" mix
    equals "$(completions instr offload mix --format j)" json
    equals "$(completions instr offload memory --si)" --sizes
    equals "$(completions instr dump --cs)" --csv
    equals "$(completions instr export --format = per)" perfetto
    equals "$(completions pattern-analyzer --wh)" --what-if
    equals "$(completions instr-cc --instr-om)" --instr-omp
}
