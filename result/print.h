/* The findings for a person at a terminal. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/** All of `report`, which is instr.findings.json, as the analyzer says it. */
void print_report(FILE *out, const json_t *report);

/** Its findings, hot spots, tree of efficiencies and notes, each under a heading, as a part of a
 *  longer text. `report` may be NULL, or lack any of them. */
void print_report_sections(FILE *out, const json_t *report);

/** Only its table of steps. */
void print_steps(FILE *out, const json_t *report, bool as_csv);
