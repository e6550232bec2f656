// Exceptions that pass frames with and without cleanups, handlers that do not match, and C code.
#define SEPARATE __attribute__((noinline))

extern "C" int printf(const char *format, ...);
extern "C" void through_c(void (*callback)());

volatile int sink;

namespace app
{
SEPARATE void after(int step)
{
    printf("%d ", step);
}

struct Guard {
    SEPARATE ~Guard()
    {
        sink = sink + 1;
    }
};

SEPARATE void fail()
{
    if (sink >= 0)
        throw 7;
}

SEPARATE void bare()
{
    fail();
    sink = 0;
}

SEPARATE void guarded()
{
    Guard guard;
    bare();
}

SEPARATE void mismatched()
{
    try {
        guarded();
    } catch (const char *) {
        after(-1);
    }
}

SEPARATE void rethrows()
{
    try {
        mismatched();
    } catch (int) {
        after(1);
        throw;
    }
}
} // namespace app

int main()
{
    try {
        app::rethrows();
    } catch (int value) {
        app::after(value);
    }
    try {
        through_c(app::fail);
    } catch (int value) {
        app::after(value + 1);
    }
    return 0;
}
