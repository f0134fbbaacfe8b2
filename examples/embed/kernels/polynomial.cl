#define DEVICE_FUNCTION
#include "detail/horner.h"

__kernel void polynomial(__global int *values) {
    values[get_global_id(0)] = horner(get_global_id(0));
}
