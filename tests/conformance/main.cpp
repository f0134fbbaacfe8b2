#include "common/devices.hpp"

#include <cstdlib>

int main(int argc, char **argv) {
    // Two identical devices, on any machine that has PoCL.
    ::setenv("POCL_DEVICES", "pthread pthread", 0);
    hotkern::test::use_private_cache();
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}
