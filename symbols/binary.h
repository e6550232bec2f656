/* The routines of a program or library file, and their code. Addresses are those of the file's
 * symbol table, as objdump shows them. */
#pragma once

#include "common/error.h"
#include "common/vec.h"
#include "symbols/module.h"

struct instr_body {
    uint64_t address, size;
};

/** A function, with its OpenMP bodies and the copies and cold parts that the compiler made. */
struct instr_routine {
    char *symbol;     /* NULL in stripped code, whose routines come from the unwind table */
    const char *unit; /* the source file's name for a static function, else "" */
    INSTR_VEC(struct instr_body) bodies; /* the function's own first, if it has one */
};

struct instr_binary;

/** Fails if the file is missing or no ELF file, and always in a build without libdw. */
struct instr_binary *instr_binary_open(const char *path, struct instr_error *err);
void instr_binary_close(struct instr_binary *binary);

/** The build id in hexadecimal or, if there is none, the file's stamp. */
const char *instr_binary_identity(const struct instr_binary *binary);
const char *instr_binary_stamp(const struct instr_binary *binary);
bool instr_binary_is_x86_64(const struct instr_binary *binary);

/** For files and lines. It belongs to the binary. */
struct instr_module *instr_binary_module(const struct instr_binary *binary);

/** False if that part of the file is not loaded. */
bool instr_binary_address_of(const struct instr_binary *binary, uint64_t offset, uint64_t *address);

/** Returns the bytes at `address`, or NULL. Lowers `*size` to what the file has there. */
const uint8_t *instr_binary_bytes(const struct instr_binary *binary, uint64_t address,
                                  uint64_t *size);

/** The routine that holds `address`, or NULL. */
const struct instr_routine *instr_binary_routine_at(const struct instr_binary *binary,
                                                    uint64_t address);

/** Visits the routines that have `symbol`, of which static ones may be several. Start with
 *  `*position` 0. NULL at the end. */
const struct instr_routine *instr_binary_next_named(const struct instr_binary *binary,
                                                    const char *symbol, size_t *position);

/** The symbol that the dynamic loader stores at `slot` of the offset table, or NULL. */
const char *instr_binary_import(const struct instr_binary *binary, uint64_t slot);

/** Whether `address` lies among the linker's stubs, through which other modules are called. */
bool instr_binary_is_stub(const struct instr_binary *binary, uint64_t address);

/** The imported symbol through which the call before `return_address` has reached `library`, which
 *  may be NULL: the one that it calls, or the only one of that library that its callee jumps to.
 *  NULL if that cannot be told. */
const char *instr_binary_callee(const struct instr_binary *binary, uint64_t return_address,
                                const struct instr_binary *library);

/** As a region would have it, or "FILE+0xADDRESS" in stripped code. Returns a new string. */
char *instr_routine_name(const struct instr_binary *binary, const struct instr_routine *routine);
