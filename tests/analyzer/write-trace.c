/* write-trace DIRECTORY: writes the trace that the script on stdin describes. See script.h. */
#include "tests/analyzer/script.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    char *text = NULL;
    size_t capacity = 0;
    if (argc != 2 || getdelim(&text, &capacity, '\0', stdin) < 0) {
        fputs("usage: write-trace DIRECTORY <SCRIPT\n", stderr);
        free(text);
        return 2;
    }
    script_write(text, argv[1]);
    free(text);
    return 0;
}
