/* Turns code addresses into functions, files and lines, and symbols into readable names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** What is known of an address. Strings are NULL where nothing is, and live as long as the module.
 */
struct instr_code_place {
    const char *symbol;
    uint64_t offset_in_symbol;
    const char *file;
    uint32_t line;
};

struct instr_module;

/** Never NULL: a module that cannot be read, or a build without libdw, knows no places. */
struct instr_module *instr_module_open(const char *path);
void instr_module_close(struct instr_module *module);

/** Gives the file and line of the instruction, or with `is_declaration` of the function that holds
 *  it, which costs more. Remembers its answers, so asking again for every rank is cheap. */
struct instr_code_place instr_module_find(struct instr_module *module, uint64_t offset,
                                          bool is_declaration);

/** Only the instruction's file and line, which is much cheaper. */
struct instr_code_place instr_module_find_line(struct instr_module *module, uint64_t offset);

/** libdw's handle, or NULL. */
struct Dwfl_Module *instr_module_code(const struct instr_module *module);

bool instr_is_fortran_file(const char *path);

/** Returns a new string: "f(int)" for C++, "module::name" for Fortran, else `symbol` itself.
 *  GCC's "._omp_fn.N" is kept, and its other suffixes for copies of a function are dropped. */
char *instr_demangle(const char *symbol);
