/* program SCENE: makes a known set of calls. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define INT(value) (&(int){value})
#define REAL(value) (&(double){value})

double ddot_(int *, double *, int *, double *, int *);
void daxpy_(int *, double *, double *, int *, double *, int *);
void dtrmv_(const char *, const char *, const char *, int *, double *, int *, double *, int *,
            size_t, size_t, size_t);
void dgemm_(const char *, const char *, int *, int *, int *, double *, double *, int *, double *,
            int *, double *, double *, int *, size_t, size_t);
void dsyrk_(const char *, const char *, int *, int *, double *, double *, int *, double *, double *,
            int *, size_t, size_t);
void dgeqrf_(int *, int *, double *, int *, double *, double *, int *, int *);
void dlaswp_(int *, double *, int *, int *, int *, int *, int *);
float cblas_sdot(int, const float *, int, const float *, int);
void cblas_sscal(int, float, float *, int);
void cblas_zscal(int, const void *, void *, int);
void cblas_dgemv(int, int, int, int, double, const double *, int, const double *, int, double,
                 double *, int);

enum { ROOM = 512 * 300, ROW_MAJOR = 101, TRANSPOSED = 112 };
static double a[ROOM], b[ROOM], c[ROOM];
static jmp_buf after_error;

void xerbla_(const char *name, const int *argument, size_t length)
{
    printf("xerbla %.*s %d\n", (int)strcspn(name, " ") < (int)length ? 5 : (int)length, name,
           *argument);
    longjmp(after_error, 1);
}

static void gemm(int m, int n, int k, int leading)
{
    dgemm_("n", "N", &m, &n, &k, REAL(0.5), a, &leading, b, &k, REAL(0), c, &m, 1, 1);
}

static void *dots(void *count)
{
    for (long i = 0; i < (long)count; i++)
        ddot_(INT(4), a, INT(1), b, INT(1));
    return NULL;
}

static void mixed(void)
{
    errno = EDOM;
    dots((void *)10);
    printf("errno kept: %d\n", errno == EDOM);
    printf("%.17g\n", ddot_(INT(100), a, INT(1), b, INT(2)));
    gemm(10, 20, 30, 10);
    float x[] = {1, 2, 3};
    cblas_sscal(3, 2.5F, x, 1);
    printf("%g\n", cblas_sdot(3, x, 1, x, 1));
    cblas_zscal(2, (double[]){2, -3}, c, 1);
    cblas_dgemv(ROW_MAJOR, TRANSPOSED, 3, 5, 0.25, a, 5, b, 1, 1, c, 1);
    int info;
    dgeqrf_(INT(6), INT(3), a, INT(6), b, c + 9, INT(-1), &info);
    dgeqrf_(INT(6), INT(3), a, INT(6), b, c + 9, INT((int)c[9]), &info);
    dlaswp_(INT(1), a, INT(6), INT(1), INT(1), INT(2), INT(1));
    printf("%.17g %.17g %d\n", c[0], a[0], info);
}

static void errors(void)
{
    if (!setjmp(after_error))
        gemm(4, 4, -1, 4);
    dots((void *)3);
}

static void family(void)
{
    dots((void *)5);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, dots, (void *)20000);
    if (fork() == 0) {
        dots((void *)7);
        _exit(0);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    wait(NULL);
    dots((void *)5);
}

static void killed(void)
{
    dots((void *)9000);
    raise(SIGKILL);
}

static void wasteful(void)
{
    dsyrk_("U", "T", INT(1), INT(1000), REAL(1), a, INT(1000), REAL(0), c, INT(1), 1, 1);
    gemm(50, 1, 50, 50);
    gemm(16, 16, 16, 512);
    gemm(250, 250, 250, 250);
    daxpy_(INT(ROOM), REAL(2), a, INT(1), c, INT(1));
    dots((void *)10000);
}

static void triangles(void)
{
    static const int orders[] = {8, 16, 17, 32, 33, 64, 65};
    for (size_t i = 0; i < sizeof orders / sizeof *orders; i++)
        dtrmv_("U", "N", "N", INT(orders[i]), a, INT(orders[i]), b, INT(1), 1, 1, 1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"mixed", mixed},   {"errors", errors},     {"family", family},
                  {"killed", killed}, {"wasteful", wasteful}, {"triangles", triangles}};
    for (int i = 0; i < ROOM; i++) {
        a[i] = 1.0 / (1 + i % 13);
        b[i] = i % 7;
    }
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
