# Writes the wrappers of one MPI:  awk -f generate.awk functions.table PREPROCESSED-MPI.H
# With -v part=link, writes the library that programs are linked against instead: see offers.h.
#
# An entry point takes machine words, not MPI's types. It can thus pass on a call unharmed even if
# the program uses another MPI, whose handles have another width. The header says which of the
# older functions are macros, and whether any function is newer than the table.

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

function c_type(kind, is_large,    base, name) {
    base = kind
    sub(/(\*|\[\])$/, "", base)
    if (!(base in kinds))
        fail("unknown kind " kind)
    has_large_form = has_large_form || base in large_kinds
    name = is_large && base in large_kinds ? large_kinds[base] : kinds[base]
    if (kind == base)
        return name
    return (kind ~ /\*$/ ? "" : "const ") name " *"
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

function read_form(name, is_large,    i, piece) {
    if (name in shape_of)
        fail(name " is listed twice")
    if (!($2 in roles))
        fail("unknown shape " $2)
    functions[++function_count] = name
    shape_of[name] = $2
    is_optional[name] = is_large || are_optional
    for (i = 3; i <= NF; i++) {
        if ($i == "+persistent")
            own_flags[name] = " | INSTR_MPI_PERSISTENT"
        if ($i == "+persistent" || $i == "+mpix")
            continue
        split($i, piece, ":")
        if (piece[1] == "return") {
            returns[name] = piece[2]
            continue
        }
        parameter[name, ++arity[name]] = piece[1]
        type[name, arity[name]] = c_type(piece[2], is_large)
        has_parameter[name, piece[1]] = 1
        has_kind[name, piece[2]] = 1
        strings[name] += piece[2] ~ /^(string|strings|text)$/
    }
}

function read_function(name) {
    has_large_form = 0
    read_form(name, 0)
    if (has_large_form)
        read_form(name "_c", 1)
    if ($NF == "+mpix")
        read_form("MPIX" substr(name, 4), 0)
}

function read_declarations(line,    name) {
    while (match(line, /PMPIX?_[A-Za-z0-9_]*[a-z][A-Za-z0-9_]* *\(/)) {
        name = substr(line, RSTART + 1, RLENGTH - 1)
        line = substr(line, RSTART + RLENGTH)
        sub(/ *\($/, "", name)
        if (name ~ /^MPI_/ && !(name in declared) && !(name in shape_of))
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

function typed_zeros(name,    i, list) {
    for (i = 1; i <= arity[name]; i++)
        list = list (i > 1 ? ", " : "") (type[name, i] == "word" ? "" : "(" type[name, i] ")") "0"
    return list
}

# The words as they came, but for a parameter whose address a step takes.
function passed_arguments(name,    shape, texts, i, list) {
    shape = shape_of[name]
    for (i = 1; i <= steps[shape]; i++)
        texts = texts step_text[shape, i]
    for (i = 1; i <= arity[name]; i++)
        list = list (i > 1 ? ", " : "") \
            (texts ~ "&" parameter[name, i] "[,)]" ? "(word)" parameter[name, i] : "a" i)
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
    printf "    instr_mpi_returned(&call, (int)real(%s));\n", passed_arguments(name)
    print_steps(name, "after|finally", "    ")
    printf "    instr_mpi_end%s(&call);\n    return (word)call.result;\n}\n", manner[shape_of[name]]
}

function print_c_entry(name,    shape, result) {
    shape = shape_of[name]
    result = result_of(name)
    if (name in declared)
        printf "\n_Static_assert(sizeof(P%s(%s)), \"fits mpi.h\");", name, typed_zeros(name)
    begin_entry(name, result, arity[name])
    printf "    real = instr_mpi_begin%s(&call, &instr_%s, INSTR_MPI_CALLER);\n", manner[shape], name
    if (!steps[shape]) {
        finish_entry(result, arity[name], "instr_mpi_end_plain")
        return
    }
    print_recording_body(name)
    printf "INSTR_MPI_ALIAS(P%s, %s);\n", name, name
}

function print_fortran_entry(name, symbol,    count, result) {
    count = arity[name] + 1 + strings[name]
    result = result_of(name)
    begin_entry(symbol, result, count)
    printf "    static struct instr_mpi_symbol binding = {.name = \"%s\"};\n", symbol
    printf "    real = instr_mpi_begin_fortran(&call, &instr_%s, &binding, INSTR_MPI_CALLER);\n", name
    finish_entry(result, count, "instr_mpi_end_fortran")
}

# Only mpi_f08 has large counts. Older versions of MPICH end their names in _large.
function list_fortran_names(name, list,    lower, has_buffer, text) {
    lower = tolower(name)
    has_buffer = (name, "in") in has_kind || (name, "out") in has_kind
    text = lower "_f08_" (has_buffer ? " " lower "_f08ts_" : "")
    if (sub(/_c$/, "", lower))
        text = text " " lower "_f08_large_" (has_buffer ? " " lower "_f08ts_large_" : "")
    else
        text = lower "_ " text ((name, "baseptr") in has_kind ? " " lower "_cptr_" : "")
    return shape_of[name] in c_only ? 0 : split(text, list, " ")
}

function print_fortran_entries(name,    count, list, i) {
    count = list_fortran_names(name, list)
    for (i = 1; i <= count; i++)
        print_fortran_entry(name, list[i])
    if (count && name !~ /_c$/)
        printf "INSTR_MPI_ALIAS(%s_, %s);\n", list[1], list[1]
}

function offer(name) {
    printf "INSTR_MPI_RESOLVER(%s)\n", name
    offers = offers "    INSTR_MPI_OFFER(" name "),\n"
}

function print_descriptor(name, role, flag_list) {
    printf "\nstruct instr_mpi_function instr_%s =\n", name
    printf "    INSTR_MPI_FUNCTION(%s, INSTR_ROLE_%s, 0%s);\n", name, role, flag_list
}

function print_function(name,    shape) {
    shape = shape_of[name]
    print_descriptor(name, roles[shape], \
        flags[shape] own_flags[name] (steps[shape] ? " | INSTR_MPI_STEPS" : ""))
    if (name in declared || is_optional[name])
        print_c_entry(name)
    if (is_optional[name])
        offer(name)
    print_fortran_entries(name)
}

function print_newer_function(name) {
    print_descriptor(name, "FUNCTION", " | INSTR_MPI_UNSEEN")
    begin_entry(name, "word", MOST_PARAMETERS)
    printf "    real = instr_mpi_begin(&call, &instr_%s, INSTR_MPI_CALLER);\n", name
    finish_entry("word", MOST_PARAMETERS, "instr_mpi_end_plain")
    printf "INSTR_MPI_ALIAS(P%s, %s);\n", name, name
    offer(name)
}

function print_adapter(    i) {
    print "#include \"wrappers/mpi/entry.h\""
    for (i = 1; i <= function_count; i++)
        print_function(functions[i])
    for (i = 1; i <= newer_count; i++)
        print_newer_function(newer[i])
    printf "\nconst struct instr_mpi_offer instr_mpi_offers[] = {\n%s    {0},\n};\n", offers
}

function print_stand_ins(name,    count, list, i) {
    count = list_fortran_names(name, list)
    if (count)
        list[++count] = list[1] "_"
    if (name in declared)
        list[++count] = name
    if (name in declared && steps[shape_of[name]])
        list[++count] = "P" name
    for (i = 1; i <= count; i++)
        printf "INSTR_EXPORT void %s(void);\nvoid %s(void) {}\n", list[i], list[i]
}

function print_link_library(    i) {
    print "#include \"measurement/api/api.h\""
    for (i = 1; i <= function_count; i++)
        if (!is_optional[functions[i]])
            print_stand_ins(functions[i])
}

BEGIN { MOST_PARAMETERS = 16 }

FNR != NR { read_declarations($0); next }

/^#/ || !NF { next }
/^ / { read_step(); next }
$1 == "kind" { kinds[$2] = text_from(3); next }
$1 == "large" { large_kinds[$2] = text_from(3); next }
$1 == "optional" { are_optional = 1; next }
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
$1 ~ /^MPIX?_/ { read_function($1); next }
{ fail("expected kind, large, shape, optional or a function") }

END {
    if (failed)
        exit 1
    if (!("MPI_Init" in declared))
        fail("this is no preprocessed mpi.h")
    print "/* Generated from wrappers/mpi/functions.table by generate.awk. */"
    if (part == "link")
        print_link_library()
    else
        print_adapter()
}
