#include "shape.h"

int area(int width) {
    return width * HEIGHT;
}
