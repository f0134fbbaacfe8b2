#include "shape.h"

int total_area(int count, int width) {
    return count * area(width);
}
