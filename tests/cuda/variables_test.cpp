// The types of a program's variables, as its artifact has them.

#include "fixtures.hpp"

#include "backend/cuda/reflection/declarations.hpp"

namespace hotkern::backend::cuda {
namespace {

/// Each as "const float table[2][3]", after the way into the cache and back.
std::vector<std::string> variables_of(const Artifact &artifact) {
    std::vector<std::string> all;
    for (const VariableEntry &variable : parse_artifact(SharedBytes::of(serialise(artifact))).variables) {
        const Parameter &element = variable.element;
        std::string &text = all.emplace_back(element.is_const ? "const " : "");
        text += (element.type.kind == TypeKind::structure ? element.type_name : to_string(element.type)) + ' ' +
                element.name;
        for (const std::size_t extent : variable.extents)
            text += '[' + std::to_string(extent) + ']';
    }
    return all;
}

TEST(VariableDeclarations, AreToldFromFunctionsAndTypes) {
    std::vector<std::string> names;
    for (const Declaration &variable : find_declarations(request_for(R"(
        #define TABLE static __constant__
        __device__ int a, b[2] = {1, f(2, 3)}, *c;
        namespace n { TABLE __align__(16) Pair<int, Pair<x, y>> d{1, 2}; }
        struct S { __device__ S &operator=(const S &); __device__ int get() const; };
        __device__ float twice(float x, float y) { return [] __device__ { return z; }(); }
        template <class T> __device__ T each;
        __device__ struct Local { int m; } unguessed;
        constexpr __device__ int folded = 1;
    )"))
                                           .variables)
        names.push_back(variable.qualified());
    EXPECT_THAT(names, ElementsAre("a", "b", "c", "n::d"));
}

class Variables : public WithNvrtc {};

TEST_F(Variables, HaveTheirTypesAndShapes) {
    EXPECT_THAT(variables_of(compile(R"(
        typedef unsigned count_t;
        struct Body { float mass; int id; };
        __device__ count_t count, *cursor;
        __constant__ const float table[2][3] = {{1, 2, 3}};
        static __constant__ Body bodies[4];
        __managed__ volatile float4 shared_with_host;
        namespace physics { __device__ double count; extern "C" { __device__ short plain; } }
        namespace { __device__ bool flag; }
        #if 0
        __device__ char dead;
        #endif
        __global__ void use(float *out, int i) { *out = table[i][i] + bodies[i].mass + flag + sinf(*out); }
    )")),
                UnorderedElementsAre("uint count", "ulong cursor", "const float table[2][3]", "Body bodies[4]",
                                     "float4 shared_with_host", "double physics::count", "short physics::plain",
                                     "bool flag"));
}

TEST_F(Variables, AreFoundWhereTheTextDoesNotShowThem) {
    CompileRequest request = request_for(R"(
        #include "state.h"
        #define DECLARE(name) __device__ long long name[3];
        DECLARE(made)
        template <class T> __device__ T each;
        __global__ void use(int *out) { static int calls; *out = each<int> + ++calls; }
    )");
    request.headers = {{"state.h", "namespace state { __constant__ float gain; }"}};
    EXPECT_THAT(variables_of(compile(request)),
                UnorderedElementsAre("long made[3]", "int each<int>", "float state::gain"));
}

} // namespace
} // namespace hotkern::backend::cuda
