#pragma once

// Opt-in: temporary arrays that share their memory.

#include <hotkern/array.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hotkern {

/// Names one array of a ScratchPlan, and of its copies.
struct AnyScratchId {
    std::size_t index = 0;    ///< Its place in the plan
    std::uint64_t serial = 0; ///< Tells the arrays of different plans apart
};

/// An AnyScratchId that knows its element type.
template <class T>
struct ScratchId : AnyScratchId {};

/// Which temporary arrays a computation needs, and which of them hold values at the same time. It owns no memory.
class HOTKERN_API ScratchPlan {
public:
    /// The array will share memory with none of `live_with`, but perhaps with any other.
    AnyScratchId add(const Type &type, const Shape &shape, const std::vector<AnyScratchId> &live_with = {});

    /// The same for elements of T.
    template <class T>
    ScratchId<T> add(const Shape &shape, const std::vector<AnyScratchId> &live_with = {}) {
        return {add(type_of<T>(), shape, live_with)};
    }

    /// No two of these will share memory.
    void live_together(const std::vector<AnyScratchId> &arrays);

private:
    friend class ScratchArrays;

    struct Entry {
        std::uint64_t serial = 0;
        const Type *type = nullptr;
        Shape shape;
        std::size_t bytes = 0;
        std::vector<std::size_t> live_with;
    };

    std::size_t index_of(const AnyScratchId &id) const;

    std::vector<Entry> entries_;
};

/// A plan's arrays, uninitialised, on one device. They are ordinary arrays, and keep their memory alive.
class HOTKERN_API ScratchArrays {
public:
    ScratchArrays() = default; ///< No arrays

    /// Allocates the plan's arrays on the queue's device.
    ScratchArrays(const Queue &queue, ScratchPlan plan);

    /// Throws ArgumentError for an id of another plan.
    AnyArray operator[](const AnyScratchId &id) const;

    /// The same with the element type.
    template <class T>
    Array<T> operator[](const ScratchId<T> &id) const {
        return Array<T>((*this)[static_cast<const AnyScratchId &>(id)]);
    }

    /// What was allocated for them all.
    std::size_t size_bytes() const { return bytes_; }

private:
    ScratchPlan plan_;
    std::vector<AnyArray> arrays_;
    std::size_t bytes_ = 0;
};

} // namespace hotkern
