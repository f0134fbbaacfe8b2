#pragma once

#define SQUARE_TERM 3
#define LINEAR_TERM 2
#define CONSTANT_TERM 1
