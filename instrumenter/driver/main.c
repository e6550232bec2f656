/* Compiled once for each of instr-cc, instr-c++ and instr-fc, so that a symbolic link by another
 * name, such as mpicc, keeps the language. */
#include "instrumenter/driver/build.h"

#ifndef WRAPPER_LANGUAGE
#define WRAPPER_LANGUAGE LANGUAGE_C
#endif

int main(int argc, char **argv)
{
    return wrapper_main(WRAPPER_LANGUAGE, argc, argv);
}
