#include "backend/opencl/link/symbols.hpp"

#include <gmock/gmock.h>

namespace hotkern::backend::opencl {
namespace {

LinkInput input_with(const std::string &name, const std::string &text, const std::string &symbols_in_object) {
    return {name,
            {.binary = SharedBytes::of(symbols_in_object)},
            false,
            std::make_shared<CompileRequest>(CompileRequest{.main = {name, text}})};
}

TEST(LinkSymbols, AreNamedWhereTheDriverGivesNoLog) {
    const std::vector objects{
        input_with("a.cl",
                   "int absent(int); int unused(int); int fine(void); extern __constant int table[4];"
                   "typedef struct { int x; } Own; static int mine(void) { return 1; } int twice(void) { return 2; }\n"
                   "__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run(Own o) { absent(fine()); }",
                   "absent fine table Own mine twice run"),
        input_with("b.cl",
                   "// run(\ntypedef struct { int x; } Own; static int mine(void) { return 3; }\n"
                   "int fine(void) { return 4; } int twice(void) { return 5; } __kernel void run_all(void) {}",
                   "Own mine fine twice run_all")};
    EXPECT_THAT(explain_link_failure(objects),
                testing::StartsWith("error: 'absent' is used in a.cl, and no source defines it\n"
                                    "error: 'table' is used in a.cl, and no source defines it\n"
                                    "error: 'twice' is defined in a.cl and in b.cl\nnote:"));
    EXPECT_EQ(origin_of({{"run", {}}, "run"}, {objects[1], objects[0]}), 1U);
}

} // namespace
} // namespace hotkern::backend::opencl
