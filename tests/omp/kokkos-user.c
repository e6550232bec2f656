/* A program for kokkos-mock.c. */
#include <stdio.h>
#include <stdlib.h>

void initialize(int argc, char **argv);
void kernel(const char *kind, const char *label, void (*body)(void));
void region(const char *label);

static void body(void)
{
}

int main(int argc, char **argv)
{
    initialize(argc, argv);
    region("Solve");
    for (int i = 0; i < 6; i++) {
        char label[16];
        snprintf(label, sizeof label, "axpy %d", i % 2);
        kernel("for", label, body);
    }
    kernel("reduce", "dot", body);
    region(NULL);
    kernel("scan", "", body);
    return system("env | grep -c KOKKOS") < 0;
}
