/* Works out which names of a specification have a value, given the recorded counters.
 * Private to the hierarchy builder. */
#pragma once

#include "common/spec.h"
#include "cube/cube.h"

enum cube_origin { CUBE_UNRESOLVED, CUBE_VOID, CUBE_MEASURED, CUBE_COMPOSED, CUBE_COMPUTED };

struct cube_formula {
    enum cube_origin origin;
    bool partial;
    uint32_t counter;                             /* the first one that it uses */
    const struct instr_spec_statement *statement; /* unless measured */
    double *weights;                              /* the value, as so much of each counter */
};

struct cube_formulas {
    const struct instr_spec *spec;
    const struct cube_metric *counters; /* each has CUBE_ATTR_COUNTER */
    uint32_t counter_count;
    struct cube_formula *by_symbol;
};

/** Fills `by_symbol`. */
void cube_formulas_resolve(struct cube_formulas *formulas);
void cube_formulas_free(struct cube_formulas *formulas);

/** The value that a statement takes for one of its terms, or NULL if there is none. */
const struct cube_formula *cube_formulas_term(struct cube_formulas *formulas,
                                              const struct instr_spec_statement *statement,
                                              uint32_t symbol);

/** The counter that was recorded under this very name, or CUBE_NONE. */
uint32_t cube_formulas_recorded(const struct cube_formulas *formulas, uint32_t symbol);
