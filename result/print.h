/* The findings for a person at a terminal. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/** `report` is instr.findings.json. */
void print_report(FILE *out, const json_t *report);
