/* Moves bytes through each form of each function, with one file for each family. Prints the bytes
 * that it wrote and read. Built plainly, and with 64-bit offsets and _FORTIFY_SOURCE. */
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-*,misc-redundant-expression,bugprone-unsafe-functions) */

#define FUNCTION __attribute__((noinline)) static void

static long written, taken;
static char data[100000];
static volatile size_t ten = 10;
static volatile int reading = O_RDONLY;

FUNCTION descriptors(void)
{
    struct iovec parts[] = {{data, 30}, {data, 70}};
    int fd = creat("posix.dat", 0644);
    written += write(fd, data, sizeof data) + pwrite(fd, data, 7, 5) + writev(fd, parts, 2);
    written += pwritev(fd, parts, 2, 0) + pwritev2(fd, parts, 1, 0, 0);
    assert(read(fd, data, ten) < 0);
    assert(fsync(fd) == 0 && fdatasync(fd) == 0 && ftruncate(fd, 1000) == 0 && close(fd) == 0);

    fd = openat(AT_FDCWD, "posix.dat", reading);
    taken += read(fd, data, ten) + pread(fd, data, ten, 995) + readv(fd, parts, 2);
    taken += preadv(fd, parts, 2, 0) + preadv2(fd, parts, 1, 0, 0) + read(fd, data, ten * 1000);
    close(fd);
}

FUNCTION print(FILE *out, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vfprintf(out, format, list);
    va_end(list);
}

FUNCTION write_stream(void)
{
    FILE *out = fopen("stream.txt", "w");
    for (int i = 0; i < 3000; i++) {
        fprintf(out, "%d %.3f\n", i, i / 7.0);
        print(out, "%d\n", i);
        fputs("a line\n", out);
        fputs_unlocked("another\n", out);
        fwrite("0123456789", 2, 5, out);
        fwrite_unlocked("0123456789", 1, ten, out);
        fputc('a', out);
        putc('b', out);
        putc_unlocked('c', out);
        fputc_unlocked('\n', out);
    }
    fflush(out);
    putc_unlocked('z', out);
    written += ftell(out);
    fclose(out);
}

FUNCTION read_stream(void)
{
    FILE *in = fopen("stream.txt", "r");
    char text[64], *line = NULL;
    size_t size = 0;
    double real;
    for (int i = 0, number; i < 3000; i++) {
        assert(fscanf(in, "%d %lf %*d ", &number, &real) == 2 && number == i);
        assert(fgets(text, (int)ten, in) && getline(&line, &size, in) == 8);
        assert(fread(text, 1, ten, in) == 10 && fread_unlocked(text, ten, 1, in) == 1);
        assert(ungetc(fgetc(in), in) == 'a' && getc(in) == 'a' && getc_unlocked(in) == 'b');
        assert(fgets_unlocked(text, (int)ten, in));
    }
    assert(fgetc(in) == 'z' && fgetc(in) == EOF);
    taken += ftell(in);
    free(line);
    fclose(in);
}

FUNCTION inline_only(void)
{
    FILE *file = tmpfile();
    for (int i = 0; i < 50001; i++)
        putc_unlocked('x', file);
    written += ftell(file);
    rewind(file);
    while (getc_unlocked(file) != EOF)
        taken++;
    fclose(file);
}

int main(void)
{
    descriptors();
    write_stream();
    read_stream();
    inline_only();
    printf("%ld %ld\n", written, taken);
}

/* NOLINTEND(clang-analyzer-*,misc-redundant-expression,bugprone-unsafe-functions) */
