// Mistakes that must not compile. check.cmake reads the expected messages from this file.

#include <hotkern/hotkern.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace hk = hotkern;

struct Scene {
    hk::Program program;
    hk::Queue queue;
    hk::Launch size;
    hk::Array<float> y;
    const hk::Array<float> x;
    hk::Array<double> doubles;
    hk::Buffer bytes;
    hk::Kernel untyped;
    hk::TypedKernel<void(float *, const float *, float, int)> saxpy;
    hk::TypedKernel<void(float *, std::int64_t, hk::Local<float>)> tiled;
    hk::Sequence sequence{queue};
    float host[4];

    void right_uses() {
        saxpy(queue, size, y, x, 2.0F, 4);
        saxpy(queue, size, bytes, nullptr, 2, y.size());
        saxpy(queue, size, hk::NativeBuffer<float>{}, hk::AnyArray{}, hk::Argument::number(2), 4L);
        saxpy.prepare(queue, size, y, y, hk::Half(2), 4);
        tiled(queue, size, hk::with_offset(y), hk::local<float>(8));
        sequence.add(saxpy, size, y, x, 2.0F, 4);
        untyped(queue, size, doubles, 2.0, hk::Vec<float, 3>{});
    }

    void wrong_uses();
};

// A compiler reports a failed assertion once for each instance of its template, so each round has it once.
// clang-format off
#if ROUND == 1
void Scene::wrong_uses() {
    saxpy(queue, size, y, x, 2.0F); // error: the number of arguments differs
    saxpy(queue, size, y, 1.0F, 2.0F, 4); // error: an argument is of the wrong kind
    saxpy(queue, size, y, doubles, 2.0F, 4); // error: element type differs
    saxpy(queue, size, x, y, 2.0F, 4); // error: a const array is given to a parameter that the kernel may write
    saxpy(queue, size, y, x, 2.0, 4); // error: Write 2.0f
    saxpy(queue, size, y, x, 2.0F, 4.0F); // error: given to an integer parameter
}
#elif ROUND == 2
void Scene::wrong_uses() {
    sequence.add(saxpy, size, y, x, 2.0F, 4, 5); // error: the number of arguments differs
    tiled(queue, size, hk::with_offset(y), x); // error: an argument is of the wrong kind
    tiled(queue, size, y, 0, hk::local<int>(8)); // error: element type differs
    tiled(queue, size, hk::with_offset(x), hk::local<float>(8)); // error: a const array is given
    saxpy.prepare(queue, size, y, y, 2.0, 4); // error: Write 2.0f
}
#elif ROUND == 3
struct Named {
    Named(const Named &other);
    int id;
};
HOTKERN_STRUCT(Named, id); // error: a described struct must be trivially copyable

struct Deep {
    int cells[2][2][2][2];
};
HOTKERN_STRUCT(Deep, cells); // error: at most three dimensions

namespace theirs {
struct Point {
    int id;
};
} // namespace theirs
namespace ours {
HOTKERN_STRUCT(theirs::Point, id); // error: in the struct's own namespace or at global scope
}

void Scene::wrong_uses() {
    untyped(queue, size, &host[0]); // error: a kernel cannot take a host pointer
    untyped(queue, size, host); // error: a kernel cannot take a host pointer
    untyped(queue, size, std::vector<float>(4)); // error: this type owns resources
    hk::Array<std::string>(queue, 4); // error: this type owns resources
    hk::with_offset(bytes); // error: with_offset takes an array
    hk::with_byte_offset(host); // error: with_byte_offset takes an array or a buffer
    hk::Vec<float, 5>{}; // error: a vector has 2, 3, 4, 8 or 16 lanes
    hk::TypedKernel<float *>{}; // error: declare a kernel as a function type
}
#endif
// clang-format on
