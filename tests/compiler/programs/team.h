#ifndef COUNT
#define COUNT 4
#endif
