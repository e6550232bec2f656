/* Chains of tail calls that overflow the stack unless they are jumps, and whose cycles no single
 * file shows. Compile it twice, once with -DOTHER_FILE. */
#include <stdio.h>

#define SEPARATE __attribute__((noinline))

enum { STEPS = 100000 };

struct pair {
    long left, sum;
};

long ping(long left, long sum), pong(long left, long sum);
struct pair tick(struct pair state), tock(struct pair state);
void narrow(int left), wide(int left), use(char *buffer);

#ifdef OTHER_FILE

SEPARATE long pong(long left, long sum)
{
    return left ? ping(left - 1, sum + 2) : sum;
}

SEPARATE struct pair tock(struct pair state)
{
    return tick((struct pair){state.left, state.sum + 1});
}

SEPARATE void narrow(int left)
{
    if (left)
        wide(left - 1);
}

SEPARATE void use(char *buffer)
{
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

#else

static volatile int rounds = 2;
static long counted;

SEPARATE long ping(long left, long sum)
{
    for (int i = 0; i < rounds; i++)
        sum++;
    return left ? pong(left - 1, sum) : sum;
}

static struct pair finish(struct pair state)
{
    return state;
}

static struct pair (*volatile const continuations[])(struct pair) = {finish, tock};

SEPARATE struct pair tick(struct pair state)
{
    return continuations[state.left > 0]((struct pair){state.left - 1, state.sum});
}

/* Even a few dozen of its frames are too many. */
SEPARATE void wide(int left)
{
#if __GNUC__ >= 10 /* Clang and older GCCs make no jump once a variable's address has escaped */
    {
        char buffer[100000];
        use(buffer);
    }
#endif
    counted++;
    narrow(left);
}

/* A threaded interpreter. */
struct operation {
    void (*run)(const struct operation *next, long left);
};

static void count(const struct operation *next, long left)
{
    counted++;
    next->run(next + 1, left);
}

static void repeat(const struct operation *next, long left)
{
    if (left > 1)
        next[-2].run(next - 1, left - 1);
}

int main(void)
{
    static struct operation program[] = {{count}, {repeat}};
    use((char *)program);
    program[0].run(program + 1, STEPS);
    wide(100);
    long sum = ping(STEPS, 0);
    printf("%ld %ld %ld\n", counted, sum, tick((struct pair){STEPS, 0}).sum);
    return 0;
}

#endif
