/* A routine's name, a space, and its arguments as a database of BLAS calls holds them. Whatever
 * replay accepts must fit the memory that it plans. */
#include "tools/blas/trial.h"

enum { MOST_BYTES = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = instr_strndup((const char *)data, size);
    char *space = strchr(text, ' ');
    struct blas_shape shape;
    struct blas_trial trial;
    if (space)
        *space = '\0';
    if (space && blas_shape_parse(&shape, text, space + 1)) {
        free(blas_shape_text(&shape));
        if (!blas_trial_plan(&trial, &shape, 1) && trial.bytes < MOST_BYTES)
            for (unsigned i = 0; i < trial.operand_count; i++) {
                void *array = instr_alloc((size_t)array_size(&trial.operands[i].array), 1);
                array_fill(&trial.operands[i].array, array);
                free(array);
            }
    }
    free(text);
    return 0;
}
