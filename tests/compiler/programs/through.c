/* A C frame for an exception to cross. */
volatile int crossings;

void through_c(void (*callback)(void))
{
    callback();
    crossings++;
}
