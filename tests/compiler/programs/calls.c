/* Functions of each kind that the selection of probes tells apart. */
#include <stdio.h>

#define SEPARATE __attribute__((noinline))

volatile int sink;

static inline __attribute__((always_inline)) void inlined(void)
{
    sink++;
}

SEPARATE void tiny(void)
{
    sink += 2;
}

SEPARATE void looping(int count)
{
    for (int i = 0; i < count; i++)
        sink += i;
}

SEPARATE void twin(int count)
{
    for (int i = 0; i < count; i++)
        sink += i;
}

SEPARATE __attribute__((no_instrument_function)) void shy(int count)
{
    looping(count);
    sink++;
}

SEPARATE void calling(int count)
{
    inlined();
    tiny();
    looping(count);
}

int main(int argc, char **argv)
{
    (void)argv;
    calling(argc + 3);
    twin(argc + 3);
    shy(argc + 3);
    printf("sum %d\n", sink);
    return 0;
}
