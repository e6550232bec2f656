# Turns the --help of one command into its man page. Set `command` and `version`.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function print_head(    page, summary) {
    page = command
    gsub(/ /, "-", page)
    summary = description
    sub(/\.( .*|$)/, "", summary)
    printf ".TH %s 1 \"\" \"instr %s\" \"instr manual\"\n", escaped(toupper(page)), version
    printf ".SH NAME\n%s \\- %s\n", escaped(page), escaped(tolower(substr(summary, 1, 1)) substr(summary, 2))
    printf ".SH SYNOPSIS\n%s\n.SH DESCRIPTION\n%s\n", escaped(usage), escaped(description)
    has_head = 1
}

NR == 1 { usage = $0; sub(/^Usage: /, "", usage); next }

!has_head && $0 == "" { if (description != "") print_head(); next }
!has_head { description = description (description == "" ? "" : " ") $0; next }

/^[A-Z][a-z ]*:$/ {
    section = toupper(substr($0, 1, length($0) - 1))
    print ".SH " section
    next
}

$0 == "" { print ".PP"; next }

section == "EXAMPLES" { sub(/^ +/, ""); print ".EX\n" escaped($0) "\n.EE"; next }

section != "" && /^  [^ ]/ {
    term = substr($0, 3)
    help = ""
    if (match(term, /  +/)) {
        help = substr(term, RSTART + RLENGTH)
        term = substr(term, 1, RSTART - 1)
    }
    print ".TP\n\\fB" escaped(term) "\\fR"
    if (help != "")
        print escaped(help)
    next
}

{ sub(/^ +/, ""); print escaped($0) }

END {
    print ".SH EXIT STATUS\n0 when done, 1 after bad input or a failure, 2 after bad usage."
    print ".SH SEE ALSO\n\\fBinstr\\fR(1), \\fBinstr\\-cc\\fR(1), \\fBpattern\\-analyzer\\fR(1), \\fBcube\\-viewer\\fR(1),"
    print "and the manual, which is installed in share/doc/instr."
}
