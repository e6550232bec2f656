/* Preloaded, it gives the kernel's release as that of RHEL 8. */
#include <sys/utsname.h>

int uname(struct utsname *system) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    *system = (struct utsname){.sysname = "Linux", .release = "4.18.0-553.el8_10"};
    return 0;
}
