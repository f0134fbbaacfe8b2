#pragma once

#include "fixture.hpp"

namespace hotkern::test {

/// For tests that start a slow writer of `late` on another queue: what fails to wait for it reads zeros.
class LateWriterTest : public ConformanceTest {
protected:
    void SetUp() override {
        // A first launch may compile, for longer than the writer runs.
        duplicate(queue, one, seen, late);
        set_slowly(queue, one, late, 0, 1);
        queue.finish();
    }

    const Kernel duplicate = basic("duplicate");
    const Kernel set_slowly = basic("set_slowly");
    const Queue other{context};
    Array<int> late = zeros(1);
    Array<int> seen = zeros(1);
};

} // namespace hotkern::test
