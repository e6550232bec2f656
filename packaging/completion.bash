# Bash completion for instr's commands. It reads their help, so it knows every option.

# Sets `help` to that of the subcommand typed so far.
_instr_find_help() {
    local command=("${COMP_WORDS[0]}") word
    case ${command[0]} in
    *instr-cc | *instr-c++ | *instr-fc)
        help=$("${command[0]}" --instr-help 2>/dev/null)
        return
        ;;
    esac
    help=$("${command[0]}" --help 2>/dev/null)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        _instr_subcommands | grep -qxF -e "$word" || break
        command+=("$word")
        help=$("${command[@]}" --help 2>/dev/null)
    done
}

_instr_subcommands() {
    sed -n '/^Commands:/,/^$/s/^  \([a-z][a-z-]*\) .*/\1/p' <<<"$help"
}

_instr_complete() {
    local typed=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} help words
    _instr_find_help

    # Bash splits --option=value into three words.
    if [ "$typed" = = ]; then
        typed=
    elif [ "$before" = = ]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if [[ $typed == -* ]]; then
        words=$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
    elif [[ $before =~ ^--[a-z-]+$ ]]; then
        words=$(sed -n "s/^  \(-., \)\{0,1\}$before=\([a-z0-9+-]*|[a-z0-9+|-]*\).*/\2/p" <<<"$help" | tr '|' ' ')
    else
        words=$(_instr_subcommands)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _instr_complete instr pattern-analyzer cube-viewer instr-cc instr-c++ instr-fc
