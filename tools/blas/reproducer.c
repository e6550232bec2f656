/* Writes a replayed call as a program that stands alone. */
#include "common/text.h"
#include "tools/blas/trial.h"

#include <ctype.h>

static const char fill_source[] =
#include "tools/blas/fill.inc"
    ;

/* The two lists in the parentheses of a prototype and of a call. */
struct lists {
    struct instr_text types, arguments;
};

static void add(struct lists *lists, const char *type, char *argument)
{
    const char *comma = lists->types.length ? ", " : "";
    instr_text_printf(&lists->types, "%s%s", comma, type);
    instr_text_printf(&lists->arguments, "%s\n        %s", lists->arguments.length ? "," : "",
                      argument);
    free(argument);
}

static void add_argument(struct lists *lists, const struct blas_trial *trial,
                         const struct blas_argument *argument)
{
    const struct blas_entry *entry = trial->shape.entry;
    const char *name = argument->name, *real = blas_real_size(entry) == 4 ? "float" : "double";
    bool is_c = entry->interface != BLAS_FORTRAN;
    int value = (int)blas_shape_get(&trial->shape, name, 0);
    if (argument->kind == BLAS_SCALAR) {
        double parts[2];
        blas_trial_scalar(trial, argument, parts);
        if (is_c && !blas_scalar_is_complex(entry, argument))
            add(lists, real, instr_format("/* %s */ %g", name, parts[0]));
        else
            add(lists, "void *",
                instr_format("/* %s */ (%s[]){%g, %g}", name, real, parts[0], parts[1]));
    } else if (argument->kind == BLAS_LETTER && !is_c) {
        add(lists, "const char *", instr_format("/* %s */ \"%c\"", name, value));
    } else if (argument->kind == BLAS_LETTER) {
        add(lists, "int", instr_format("/* %s */ %d", name, blas_enum_of(name, value)));
    } else if (argument->kind == BLAS_INTEGER) {
        add(lists, is_c ? "int" : "int *",
            instr_format(is_c ? "/* %s */ %d" : "/* %s */ &(int){%d}", name, value));
    } else {
        add(lists, "void *", instr_format("%s_data", name));
    }
}

static const char *c_type(char type)
{
    return type == 's'   ? "float"
           : type == 'd' ? "double"
           : type == 'c' ? "float _Complex"
           : type == 'z' ? "double _Complex"
                         : "int";
}

static void print_call(FILE *out, const struct blas_trial *trial)
{
    const struct blas_entry *entry = trial->shape.entry;
    const struct blas_routine *routine = entry->routine;
    struct lists lists = {0};
    if (entry->interface == BLAS_C_WITH_LAYOUT)
        add_argument(&lists, trial, &(struct blas_argument){"layout", BLAS_LETTER, ""});
    for (unsigned i = 0; i < routine->argument_count; i++)
        add_argument(&lists, trial, &routine->arguments[i]);
    for (unsigned i = 0; i < routine->argument_count && entry->interface == BLAS_FORTRAN; i++)
        if (routine->arguments[i].kind == BLAS_LETTER)
            add(&lists, "size_t", instr_format("/* length of %s */ 1", routine->arguments[i].name));
    bool has_result_argument = instr_ends_with(entry->symbol, "_sub");
    if (has_result_argument)
        add(&lists, "void *", instr_strdup("result_data"));

    bool returns = routine->result != '-' && !has_result_argument;
    const char *type =
        returns ? c_type(trial->operands[trial->operand_count - 1].array.type) : "void";
    fprintf(out, "    %s (*routine)(%s) = find(blas, lapack, \"%s\");\n    ", type,
            lists.types.data, entry->symbol);
    if (returns)
        fprintf(out, "*(%s *)result_data = ", type);
    fprintf(out, "routine(%s);\n", lists.arguments.data);
    instr_text_free(&lists.types);
    instr_text_free(&lists.arguments);
}

static void print_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; at && *at; at++)
        fprintf(out, isalnum(*at) || strchr("/._-+ ", *at) ? "%c" : "\\%03o", *at);
    fputc('"', out);
}

static void print_run(FILE *out, const char *variable, const struct blas_backend *backend, long at)
{
    fprintf(out, "    double _Complex %s = run(", variable);
    print_string(out, backend->blas);
    fputs(",\n        ", out);
    print_string(out, backend->lapack);
    fprintf(out, ", %ld);\n", at);
}

void blas_trial_print_reproducer(FILE *out, const struct blas_trial *trial,
                                 const struct blas_difference *difference,
                                 const struct blas_backend *reference,
                                 const struct blas_backend *backend)
{
    const struct blas_operand *shown = difference->in ? difference->in : trial->operands;
    char *call = blas_shape_text(&trial->shape);
    fprintf(
        out,
        "/* %s\n * on two libraries. Exits with 1 if they disagree. Build: cc THIS.c -ldl -lm */\n"
        "#include <complex.h>\n#include <dlfcn.h>\n#include <stdio.h>\n#include <stdlib.h>\n%s\n",
        call, fill_source);
    free(call);
    fputs("static void *find(const char *blas, const char *lapack, const char *symbol)\n{\n"
          "    void *library = dlopen(blas, RTLD_LAZY);\n"
          "    if (library && *lapack)\n        library = dlopen(lapack, RTLD_LAZY);\n"
          "    void *routine = library ? dlsym(library, symbol) : NULL;\n"
          "    if (!routine) {\n        fprintf(stderr, \"%s\\n\", dlerror());\n        exit(2);\n "
          "   }\n"
          "    return routine;\n}\n\n"
          "static void *filled(const struct array *array)\n{\n"
          "    void *data = malloc(array_size(array));\n    array_fill(array, data);\n"
          "    return data;\n}\n\n"
          "static double _Complex run(const char *blas, const char *lapack, long at)\n{\n",
          out);
    for (unsigned i = 0; i < trial->operand_count; i++) {
        const char *name = trial->operands[i].name;
        const struct array *a = &trial->operands[i].array;
        fprintf(out, "    struct array %s = {'%c', %ld, %ld, %ld, %ld, %ld, \"%s\", %d, %#llxu};\n",
                name, a->type, a->rows, a->columns, a->step, a->stride, a->length, a->flags,
                a->is_upper, (unsigned long long)a->seed);
        fprintf(out, "    void *%s_data = filled(&%s);\n", name, name);
    }
    print_call(out, trial);

    const char *name = shown->name;
    bool is_modulus = strpbrk(shown->array.flags, "ct") != NULL;
    fprintf(out,
            "    return %s(array_get(&%s, %s_data, at, 0) + I * array_get(&%s, %s_data, at, 1));\n",
            is_modulus ? "cabs" : "", name, name, name, name);
    fputs("}\n\nint main(void)\n{\n", out);
    print_run(out, "expected", reference, difference->expected_at);
    print_run(out, "found", backend, difference->found_at);
    fprintf(out,
            "    printf(\"%s%s[%ld]: expected %%.17g%%+gi, found %%.17g%%+gi\\n\",\n"
            "        creal(expected), cimag(expected), creal(found), cimag(found));\n"
            "    return !(cabs(found - expected) <= %.3g * fmax(cabs(expected), 1));\n}\n",
            is_modulus ? "modulus of " : "", name, difference->found_at,
            blas_trial_tolerance(trial));
}
