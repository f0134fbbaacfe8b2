#pragma once

#include "../coefficients.h"

DEVICE_FUNCTION int horner(int x) {
    return (SQUARE_TERM * x + LINEAR_TERM) * x + CONSTANT_TERM;
}
