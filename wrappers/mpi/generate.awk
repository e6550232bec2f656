# Writes the wrappers of one MPI:  awk -f generate.awk functions.table PREPROCESSED-MPI.H
#
# An entry point takes machine words, not MPI's types. It can thus pass on a call unharmed even if
# the program uses another MPI, whose handles have another width. The header says which functions
# this MPI has, and which of them are newer than the table.

function fail(message) {
    printf "%s:%d: %s\n", FILENAME, FNR, message >"/dev/stderr"
    failed = 1
    exit 1
}

function text_from(field,    text) {
    for (text = $field; field < NF; field++)
        text = text " " $(field + 1)
    return text
}

function c_type(kind,    base) {
    base = kind
    sub(/(\*|\[\])$/, "", base)
    if (!(base in kinds))
        fail("unknown kind " kind)
    if (kind == base)
        return kinds[base]
    return (kind ~ /\*$/ ? "" : "const ") kinds[base] " *"
}

function add_step(shape, phase, text) {
    step_phase[shape, ++steps[shape]] = phase
    step_text[shape, steps[shape]] = text
}

function read_step(    i) {
    if ($1 == "like" && $2 in roles) {
        for (i = 1; i <= steps[$2]; i++)
            add_step(last_shape, step_phase[$2, i], step_text[$2, i])
    } else if ($1 ~ /^(before|after|finally|always)$/) {
        add_step(last_shape, $1, text_from(2))
    } else {
        fail("expected before, after, finally, always, or like and a shape")
    }
}

function read_function(name,    i, part) {
    if (name in shape_of)
        fail(name " is listed twice")
    if (!($2 in roles))
        fail("unknown shape " $2)
    functions[++function_count] = name
    shape_of[name] = $2
    for (i = 3; i <= NF; i++) {
        split($i, part, ":")
        if (part[1] == "return") {
            returns[name] = part[2]
            continue
        }
        parameter[name, ++arity[name]] = part[1]
        type[name, arity[name]] = c_type(part[2])
        has_parameter[name, part[1]] = 1
        has_kind[name, part[2]] = 1
        strings[name] += part[2] ~ /^(string|strings|text)$/
    }
}

function read_declarations(line,    name) {
    while (match(line, /PMPIX?_[A-Za-z0-9_]*[a-z][A-Za-z0-9_]* *\(/)) {
        name = substr(line, RSTART + 1, RLENGTH - 1)
        line = substr(line, RSTART + RLENGTH)
        sub(/ *\($/, "", name)
        if (!(name in declared) && !(name in shape_of))
            newer[++newer_count] = name
        declared[name] = 1
    }
}

# "word a1, word a2" for the prefix "word "; `none` for no words.
function words(count, prefix, none,    i, list) {
    for (i = 1; i <= count; i++)
        list = list (i > 1 ? ", " : "") prefix "a" i
    return count ? list : none
}

function typed_arguments(name, as_words,    i, list) {
    for (i = 1; i <= arity[name]; i++)
        list = list (i > 1 ? ", " : "") \
            (as_words ? "(word)" parameter[name, i] : "(" type[name, i] ")0")
    return list
}

function result_of(name) {
    return returns[name] == "double" ? "double" : "word"
}

function begin_entry(symbol, result, count) {
    printf "\nINSTR_MPI_ENTRY(%s, %s, %s)\n{\n", result, symbol, words(count, "word ", "void")
    printf "    %s (*real)(%s);\n", result, words(count, "word ", "void")
    print "    struct instr_mpi_call call;"
}

function finish_entry(result, count, end) {
    printf "    %s result = real(%s);\n", result, words(count, "", "")
    printf "    %s(&call);\n    return result;\n}\n", end
}

function print_steps(name, phases, indent,    shape, i, text, optional) {
    shape = shape_of[name]
    for (i = 1; i <= steps[shape]; i++) {
        if (step_phase[shape, i] !~ "^(" phases ")$")
            continue
        text = step_text[shape, i]
        while (match(text, /[a-z_]+\?/)) {
            optional = substr(text, RSTART, RLENGTH - 1)
            text = substr(text, 1, RSTART - 1) \
                ((name, optional) in has_parameter ? optional : "NULL") \
                substr(text, RSTART + RLENGTH)
        }
        if (!sub(/\(\)/, "(\\&call)", text))
            sub(/\(/, "(\\&call, ", text)
        if (step_phase[shape, i] == "after")
            printf "%sif (call.result == MPI_SUCCESS)\n    ", indent
        printf "%sinstr_mpi_%s;\n", indent, text
    }
}

function print_recording_body(name,    i) {
    for (i = 1; i <= arity[name]; i++)
        printf "    %s %s = (%s)a%d;\n", type[name, i], parameter[name, i], type[name, i], i
    print_steps(name, "always", "    ")
    printf "    if (!call.active)\n        return real(%s);\n", words(arity[name], "", "")
    print_steps(name, "before", "    ")
    print "    instr_mpi_calling(&call);"
    printf "    instr_mpi_returned(&call, (int)real(%s));\n", typed_arguments(name, 1)
    print_steps(name, "after|finally", "    ")
    printf "    instr_mpi_end%s(&call);\n    return (word)call.result;\n}\n", manner[shape_of[name]]
}

function print_c_entry(name,    shape, result) {
    shape = shape_of[name]
    result = result_of(name)
    printf "\n_Static_assert(sizeof(P%s(%s)), \"fits mpi.h\");", name, typed_arguments(name, 0)
    begin_entry(name, result, arity[name])
    printf "    real = instr_mpi_begin%s(&call, &instr_%s, INSTR_MPI_CALLER);\n", manner[shape], name
    if (!steps[shape]) {
        finish_entry(result, arity[name], "instr_mpi_end_plain")
        return
    }
    print_recording_body(name)
    printf "INSTR_MPI_ALIAS(P%s, %s);\n", name, name
}

function print_fortran_entry(name, suffix,    symbol, count, result) {
    symbol = tolower(name) suffix
    count = arity[name] + 1 + strings[name]
    result = result_of(name)
    begin_entry(symbol, result, count)
    printf "    static struct instr_mpi_symbol binding = {.name = \"%s\"};\n", symbol
    printf "    real = instr_mpi_begin_fortran(&call, &instr_%s, &binding, INSTR_MPI_CALLER);\n", name
    finish_entry(result, count, "instr_mpi_end_fortran")
}

function print_fortran_entries(name) {
    print_fortran_entry(name, "_")
    printf "INSTR_MPI_ALIAS(%s__, %s_);\n", tolower(name), tolower(name)
    print_fortran_entry(name, "_f08_")
    if ((name, "in") in has_kind || (name, "out") in has_kind)
        print_fortran_entry(name, "_f08ts_")
    if ((name, "baseptr") in has_kind)
        print_fortran_entry(name, "_cptr_")
}

function print_descriptor(name, role, flag_list) {
    printf "\nstruct instr_mpi_function instr_%s =\n", name
    printf "    INSTR_MPI_FUNCTION(%s, INSTR_ROLE_%s, 0%s);\n", name, role, flag_list
}

function print_function(name,    shape) {
    shape = shape_of[name]
    print_descriptor(name, roles[shape], flags[shape] (steps[shape] ? " | INSTR_MPI_STEPS" : ""))
    if (name in declared)
        print_c_entry(name)
    if (!(shape in c_only))
        print_fortran_entries(name)
}

function print_newer_function(name) {
    print_descriptor(name, "FUNCTION", " | INSTR_MPI_NEWER")
    begin_entry(name, "word", MOST_PARAMETERS)
    printf "    real = instr_mpi_begin(&call, &instr_%s, INSTR_MPI_CALLER);\n", name
    finish_entry("word", MOST_PARAMETERS, "instr_mpi_end_plain")
    printf "INSTR_MPI_ALIAS(P%s, %s);\n", name, name
}

BEGIN { MOST_PARAMETERS = 16 }

FNR != NR { read_declarations($0); next }

/^#/ || !NF { next }
/^ / { read_step(); next }
$1 == "kind" { kinds[$2] = text_from(3); next }
$1 == "shape" {
    roles[last_shape = $2] = $3
    for (field = 4; field <= NF; field++) {
        if ($field == "c_only")
            c_only[$2] = 1
        else if ($field == "hot")
            manner[$2] = "_quickly"
        else
            flags[$2] = flags[$2] " | INSTR_MPI_" toupper($field)
    }
    next
}
$1 ~ /^MPI_/ { read_function($1); next }
{ fail("expected kind, shape or a function") }

END {
    if (failed)
        exit 1
    if (!("MPI_Init" in declared))
        fail("this is no preprocessed mpi.h")
    print "/* Generated from wrappers/mpi/functions.table by generate.awk. */"
    print "#include \"wrappers/mpi/entry.h\""
    for (each = 1; each <= function_count; each++)
        print_function(functions[each])
    for (each = 1; each <= newer_count; each++)
        print_newer_function(newer[each])
}
