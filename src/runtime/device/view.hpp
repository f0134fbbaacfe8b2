#pragma once

#include "runtime/device/state.hpp"

#include <hotkern/array.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace hotkern::detail {

/// One allocation, shared by its views.
struct Storage {
    Context context;
    backend::Device *device = nullptr;
    std::size_t bytes = 0;
    std::shared_ptr<void> owner;
    std::shared_ptr<backend::Memory> memory; ///< Null if there are no bytes

    std::atomic<bool> has_pending{false};
    std::mutex mutex;
    std::vector<Event> pending;

    /// Among the context's devices.
    std::size_t device_index() const;

    /// Adds the events that are not done to `events`, and forgets the others.
    void collect_pending(EventList &events);
};

/// Where a view's elements lie. A buffer is a view of untyped elements of one byte.
struct Placement {
    std::shared_ptr<Storage> storage;
    const Type *type = nullptr;
    bool read_only = false;
    std::size_t byte_offset = 0; ///< Of the first element; a multiple of its size
    Shape shape;
    std::vector<std::ptrdiff_t> strides; ///< In elements

    std::size_t element_size() const { return type->size != 0 ? type->size : 1; }
};

/// Immutable.
struct View : Placement, std::enable_shared_from_this<View> {
    std::size_t size = 0;
    bool contiguous = true;
    /// The handle of the first element; 0 if the view is empty or the device cannot address it as it is.
    backend::Native address = 0;
    /// The memory's domain if `address` suits any parameter that takes `type`, else 0.
    backend::Native bare_domain = 0;
    std::shared_ptr<backend::Memory> part;

    std::size_t bytes() const { return size * element_size(); }
};

} // namespace hotkern::detail

namespace hotkern::runtime {

std::shared_ptr<const detail::View> make_view(detail::Placement placement);

/// A buffer's view of memory that the back end made.
std::shared_ptr<const detail::View> view_of_memory(const Context &context, backend::Device &device,
                                                   std::shared_ptr<backend::Memory> memory, std::size_t bytes,
                                                   std::shared_ptr<void> owner = {});

std::vector<std::ptrdiff_t> row_major_strides(const Shape &shape);

/// The number of elements. Throws ArgumentError if their bytes cannot be counted.
std::size_t count_elements(const Shape &shape, std::size_t element_size);

/// Why a view has no `address`, and what to do.
std::string why_not_addressable(const detail::View &view);

} // namespace hotkern::runtime
