#include "near.h"
#include <far.h>
#ifdef NEVER
#include "missing.h"
#endif
#if __has_include("absent.h")
#error
#endif
extern "C" __global__ void k(int *x) { *x = NEAR + FAR; }
