/* A library without probes. NAME is its function. */
#include "spin.h"

void NAME(double seconds);

void NAME(double seconds)
{
    SPIN(seconds) /* in the library */
}
