/* Leaves a run whose journal gives one address as a function, a construct and a call site.
 * Usage: addresses DIRECTORY MODULE OFFSET */
#include "tests/generator/writer.h"

int main(int argc, char **argv)
{
    if (argc != 4)
        return INSTR_EXIT_USAGE;
    char experiment[PATH_MAX];
    writer_claim(argv[1], experiment);
    struct writer_process *process = writer_start(experiment, 0, 0);
    struct instr_code_address address = {
        .module =
            writer_define(process, (struct instr_definition){INSTR_DEF_MODULE, .module = argv[2]}),
        .offset = strtoull(argv[3], NULL, 10),
    };
    const struct instr_definition definitions[] = {
        {INSTR_DEF_REGION, .region = {.naming = INSTR_NAME_FUNCTION, .address = address}},
        {INSTR_DEF_REGION,
         .region = {"!$omp parallel", .naming = INSTR_NAME_CONSTRUCT, .address = address}},
        {INSTR_DEF_CALLSITE, .callsite.address = address},
    };
    for (size_t i = 0; i < INSTR_COUNT(definitions); i++)
        writer_define(process, definitions[i]);
    writer_end(process, WRITER_EXITS);
    return INSTR_EXIT_DONE;
}
