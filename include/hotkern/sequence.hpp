#pragma once

#include <hotkern/array.hpp>
#include <hotkern/kernel.hpp>

#include <cstddef>
#include <initializer_list>
#include <span>

namespace hotkern {

namespace detail {
struct SequenceState;
}

/// Launches, copies and fills that are recorded once and replayed, in order, with one call: a graph on CUDA. Recording
/// checks everything and runs nothing. It keeps its arrays alive. Not safe to share among threads.
class HOTKERN_API Sequence : public detail::Handle<detail::SequenceState> {
public:
    Sequence() = default; ///< An empty handle.

    /// With no steps yet. It is replayed on `queue`.
    explicit Sequence(const Queue &queue);

    /// Each `add` returns the step's index. Events belong to each replay, so `launch` must have none.
    template <class AnyKernel, class... Arguments>
    std::size_t add(const AnyKernel &kernel, const Launch &launch, Arguments &&...arguments) const {
        return add(kernel.prepare(queue(), launch, arguments...));
    }

    /// Records the launch as it is now; later changes to `prepared` do not reach the sequence.
    std::size_t add(const PreparedLaunch &prepared) const;

    /// Records a copy. Both ends are contiguous, of one size, and within the queue's reach.
    std::size_t add_copy(const Memory &to, const Memory &from) const;

    /// Records a copy from the host. `host` is read at each replay, and must outlive them all.
    std::size_t add_write(const Memory &to, const void *host, std::size_t bytes) const;

    /// Likewise, to the host.
    std::size_t add_read(const Memory &from, void *host, std::size_t bytes) const;

    /// Records a fill of any view with the element at `element`. It is a launch, whose arguments are the array and the
    /// value, so `set` can change them.
    std::size_t add_fill(const AnyArray &array, const void *element) const;

    /// The same with a value. Throws ArgumentError for a number that the element would cut, wrap or overflow.
    template <class T, class Value = T>
    requires(!std::is_pointer_v<Value>) std::size_t add_fill(const Array<T> &array, const Value &value)
    const {
        if constexpr (OtherNumberThan<Value, T>)
            return add_fill(array, detail::as_element<T>(value));
        else {
            const T &element = value;
            return add_fill(static_cast<const AnyArray &>(array), static_cast<const void *>(&element));
        }
    }

    /// Changes one argument of a recorded launch, for the replays that follow.
    template <class T>
    void set(Size step, Size argument, T &&value) const {
        set_raw(step, argument, detail::erase(detail::adapt(value)));
    }

    /// Changes the sizes of a recorded launch, for the replays that follow.
    void set_sizes(Size step, const Launch &launch) const;

    /// Returns at once.
    void replay(const Order &order = {}) const;

    const Queue &queue() const; ///< Where it is replayed
    std::size_t size() const;   ///< The number of steps

private:
    void set_raw(std::size_t step, std::size_t index, const detail::RawArgument &argument) const;
};

} // namespace hotkern
