// The guards end their regions when an exception passes.
#include <instr/instr.h>

static void fail()
{
    instr::scoped_event event("Failing");
    instr_log_flops(3);
    throw 1;
}

int main()
{
    instr::scoped_stage stage("Solve");
    for (int i = 0; i < 2; i++) {
        try {
            instr::scoped_event event(instr_event_register("Attempt"));
            fail();
        } catch (int) {
            instr_log_flops(100);
        }
    }
}
