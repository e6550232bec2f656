/* Embeds Python. With -DVERSION it only claims to. */
#include <mpi.h>
#include <stddef.h>

#ifdef VERSION
const char *Py_GetVersion(void)
{
    return VERSION;
}

static void run_script(void)
{
}
#else
void Py_Initialize(void);
void Py_Finalize(void);
int PyRun_SimpleString(const char *text);

static void run_script(void)
{
    Py_Initialize();
    PyRun_SimpleString("import ctypes, time\n"
                       "def script():\n"
                       "    end = time.thread_time() + 0.1\n"
                       "    while time.thread_time() < end: pass\n"
                       "    ctypes.CDLL(None).exchange()\n"
                       "script()\n"
                       "print('ran')\n");
    MPI_Barrier(MPI_COMM_SELF);
    Py_Finalize();
}
#endif

void exchange(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    run_script();
    exchange();
    MPI_Finalize();
    return 0;
}
