# Turns the tables of signatures into C. With -v part=routines it writes the descriptions of
# routines.h; with -v part=wrappers, one function per symbol. blas.table explains the notation.

function fail(cause) {
    printf "%s:%d: %s\n", FILENAME, FNR, cause > "/dev/stderr"
    failed = 1
    exit 1
}

function add_integer(name, kind) {
    locals = locals sprintf("    UNUSED const double %s = (double)values[%d];\n", name, integers)
    if (name ~ /^(m|n|k|nrhs)$/)
        size_mask += 2 ^ integers
    if (name ~ /^l[irb]?work$/)
        query_mask += 2 ^ integers
    integers++
    return sprintf("{\"%s\", %s, \"\"}", name, kind)
}

function add_array(token, position,    name, flags, extents, rank, count, bytes) {
    name = flags = extents = token
    sub(/\[.*/, "", name)
    sub(/.*\]/, "", flags)
    gsub(/^[^[]*\[|\].*$/, "", extents)
    rank = split(extents, extent, ";")
    if (rank == 1)
        extent[2] = 1
    shapes = shapes sprintf("    extents[%d] = (struct blas_extent){%s, %s};\n", position,
                            extent[1], extent[2])
    count = "(" extent[1] ") * (" extent[2] ")"
    if (flags ~ /[hp]/)
        count = "(" extent[1] ") * ((" extent[1] ") + 1) / 2"
    bytes = flags ~ /i/ ? "4" : flags ~ /r/ ? "real_size" : "element_size"
    if (name !~ /work$/)
        traffic = traffic " + " (flags ~ /[ws]/ ? "2.0 * " : "1.0 * ") count " * " bytes
    return sprintf("{\"%s\", %s, \"%s\"}", name, rank == 1 ? "BLAS_VECTOR" : "BLAS_MATRIX", flags)
}

function describe(token, position,    name) {
    name = token
    sub(/['.].*/, "", name)
    if (token ~ /\[/)
        return add_array(token, position)
    if (token == "*" || token == "$") {
        is_opaque = 1
        strings += token == "$"
        return sprintf("{\"\", %s, \"\"}", token == "$" ? "BLAS_STRING" : "BLAS_POINTER")
    }
    if (token !~ /^[a-z][a-z0-9_]*('|\.r?)?$/)
        fail("not an argument: " token)
    if (token ~ /\./)
        return sprintf("{\"%s\", BLAS_SCALAR, \"%s\"}", name, token ~ /\.r$/ ? "r" : "")
    strings += token ~ /'/
    return add_integer(name, token ~ /'/ ? "BLAS_LETTER" : name == "info" ? "BLAS_INFO" : "BLAS_INTEGER")
}

function print_formulas(flops,    factor) {
    factor = sub(/^ *real/, "", flops) ? 2 : 4
    if (!is_opaque) {
        printf "static void extents_%d(UNUSED const int64_t *values, struct blas_extent *extents)\n", rows
        printf "{\n%s%s}\n", locals, shapes
    }
    if (flops == "" && is_opaque)
        return
    printf "static struct blas_work work_%d(UNUSED const int64_t *values, UNUSED int real_size,\n", rows
    printf "    UNUSED int element_size)\n{\n%s", locals
    printf "    return (struct blas_work){(%s) * (element_size > real_size ? %d : 1), 0%s};\n}\n",
           flops == "" ? 0 : flops, factor, traffic
}

function print_wrapper(symbol, words, uses_floats, returns_float,    i, parameters, copies, room) {
    room = words <= 6 ? 6 : words <= 16 ? 16 : 56
    if (words > room)
        fail("too many arguments")
    for (i = 0; i < words; i++) {
        parameters = parameters (i ? ", " : "") "blas_word w" i
        copies = copies " w[" i "] = w" i ";"
    }
    if (uses_floats || returns_float)
        parameters = parameters ", double f0, double f1"
    printf "EXPORT %s %s(%s)\n{\n    blas_word w[%d];%s\n",
           returns_float ? "struct blas_floats" : "blas_word", symbol, parameters, room, copies
    if (uses_floats || returns_float)
        print "    struct blas_floats f = {{f0, f1}};"
    printf "    %sblas_intercept(%d, w, %s, __builtin_return_address(0));\n",
           returns_float ? "" : "return ", entries, uses_floats || returns_float ? "&f" : "0"
    print returns_float ? "    return f;\n}" : "}"
}

function add_entry(symbol, name, precision, interface, words, uses_floats, returns_float) {
    if (symbol in defined)
        fail(symbol " is listed twice")
    defined[symbol] = 1
    if (part == "wrappers")
        print_wrapper(symbol, words, uses_floats, returns_float)
    entry[entries++] = sprintf("{\"%s\", \"%s\", '%s', %s, %d, %s, &routine_%d}", symbol, name,
                               precision, interface, words, returns_float ? "true" : "false", rows)
}

function add_entries(precisions, pattern, count, result,    i, p, name, is_complex) {
    for (i = 1; i <= length(precisions); i++) {
        p = substr(precisions, i, 1)
        name = pattern
        sub(/\?/, p, name)
        sub(/%/, p ~ /[sc]/ ? "s" : "d", name)
        # Some libraries return a complex number through one more argument.
        is_complex = result == "t" && p ~ /[cz]/
        add_entry(name "_", name, p, "BLAS_FORTRAN", count + strings + is_complex, 0, result ~ /[trd]/)
        if (section != "@lapack")
            add_entry("cblas_" name (is_complex ? "_sub" : ""), name, p,
                      section == "@matrix" ? "BLAS_C_WITH_LAYOUT" : "BLAS_C",
                      count - by_value(p) + (section == "@matrix") + is_complex, 1,
                      result ~ /[trd]/ && !is_complex)
    }
}

# How many scalars CBLAS passes in floating-point registers.
function by_value(precision) {
    return precision ~ /[sd]/ ? scalars : real_scalars
}

function finish_row(    halves, flops, fields, field, count, list, result, i) {
    if (row == "")
        return
    flops = split(row, halves, " : ") > 1 ? halves[2] : ""
    fields = split(halves[1], field, " ")
    row = locals = shapes = traffic = ""
    integers = strings = scalars = real_scalars = size_mask = query_mask = is_opaque = 0
    if (field[fields] ~ /^=/)
        result = substr(field[fields--], 2)
    count = fields - 2
    for (i = 0; i < count; i++) {
        list = list (i ? ", " : "") describe(field[i + 3], i)
        scalars += field[i + 3] ~ /\.r?$/
        real_scalars += field[i + 3] ~ /\.r$/
    }
    is_opaque = is_opaque || shapes == ""
    if (part == "routines") {
        print_formulas(flops)
        printf "static const struct blas_routine routine_%d = {(const struct blas_argument[]){%s},\n", rows, list
        printf "    %d, '%s', %s, %.0fu, %.0fu, %s, %s};\n", count, result == "" ? "-" : result,
               section == "@lapack" ? "true" : "false", size_mask, query_mask,
               flops == "" && is_opaque ? "NULL" : "work_" rows, is_opaque ? "NULL" : "extents_" rows
    }
    add_entries(field[1], field[2], count, result)
    rows++
}

BEGIN {
    rows = entries = 0
    print "/* Generated from the tables in wrappers/blas. */"
    if (part == "wrappers") {
        print "#include \"wrappers/blas/intercept.h\""
        print "#define EXPORT __attribute__((visibility(\"default\")))"
    } else {
        print "#include \"wrappers/blas/formulas.h\"\n#include \"wrappers/blas/routines.h\""
        print "#define UNUSED __attribute__((unused))"
    }
}

/^#/ || NF == 0 { next }
/^[ \t]/ { row = row $0; next }
{ finish_row() }
/^@/ { section = $1; next }
{ row = $0 }

END {
    if (failed)
        exit 1
    finish_row()
    if (part == "wrappers")
        exit
    print "const struct blas_entry blas_entries[] = {"
    for (i = 0; i < entries; i++)
        print "    " entry[i] ","
    printf "};\nconst unsigned blas_entry_count = %d;\n", entries
}
