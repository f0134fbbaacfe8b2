#pragma once

#include <hotkern/argument.hpp>
#include <hotkern/array.hpp>
#include <hotkern/tensor_map_options.hpp>

namespace hotkern {

/// Describes an array to the tensor memory accelerator (TMA) of CUDA GPUs from sm_90 on. Pass it for a parameter
/// `const __grid_constant__ CUtensorMap`. It keeps the array alive, and a launch is ordered as if it were given the
/// array. Safe to share among threads.
class HOTKERN_API TensorMap : public detail::Handle<const detail::View> {
public:
    TensorMap() = default; ///< An empty handle.

    /// `box` is the tile that one instruction moves. Like the array's shape it is outermost first, while a kernel gives
    /// coordinates innermost first. Throws ArgumentError, which names the rule, for what the GPU cannot take.
    TensorMap(const AnyArray &array, const Shape &box, const TensorMapOptions &options = {});

    AnyArray array() const;   ///< What it describes
    const Shape &box() const; ///< Outermost first

    /// For a map inside a struct or in device memory. The caller must then keep the array alive and order its use.
    const TensorMapBytes &bytes() const;
};

namespace detail {

template <>
struct Passing<TensorMap> : PassingAs<TensorMapBytes, Passed::tensor_map> {
    static const void *source(const TensorMap &map) { return &Access::state(map); }
};

/// Whether the argument is a tensor map of an array that is not read-only, so that the kernel may store through it.
HOTKERN_API bool is_writable_tensor_map(const RawArgument &argument);

} // namespace detail

} // namespace hotkern
