#pragma once

#include "runtime/launch/binding.hpp"

#include <optional>
#include <vector>

namespace hotkern::detail {

struct PreparedState;

/// Makes a prepared launch anew, where the user's arguments are not the kernel's own, as with a traced kernel.
class Rebinder {
public:
    virtual ~Rebinder() = default;
    virtual PreparedState with_argument(std::size_t index, const RawArgument &argument) const = 0;
    virtual PreparedState with_sizes(const Launch &launch) const = 0;
    /// Waits for a launch in checked mode, and throws what it reports.
    virtual void throw_fault(const Queue &queue) const = 0;
};

/// A checked launch that owns all that it points to.
struct PreparedState {
    PreparedState(Kernel launched, Queue on, const Launch &launch, std::span<const RawArgument> given);
    PreparedState(PreparedState &&) = default;

    /// An independent copy.
    std::shared_ptr<PreparedState> clone() const;

    void set(std::size_t index, const RawArgument &argument);
    void set_sizes(const Launch &launch);

    Kernel handle;
    Queue queue;
    const runtime::DeviceKernel &kernel;
    backend::Grid grid;
    bool has_work = false;
    bool is_checked = false; ///< Each launch is followed by Rebinder::throw_fault
    std::vector<void *> values;
    /// As given, but a value's `data` is out of date: its bytes are in `cells`.
    std::vector<RawArgument> arguments;
    /// The memory of the arguments that have or had any, so that a launch need not look at the others. Null for none.
    std::vector<const Storage *> storages;
    /// If there is one, a change goes through it, and can change `kernel` and `grid` too.
    std::shared_ptr<const Rebinder> rebinder;

private:
    struct Kept {
        std::size_t first_parameter = 0;
        std::shared_ptr<const View> view;
        std::optional<std::size_t> storage; ///< Its place in `storages`
    };

    PreparedState(const PreparedState &) = default;
    void become(PreparedState &&fresh) noexcept;
    void set_in_full(std::size_t index, const RawArgument &argument);
    void keep(std::size_t index, const runtime::Binder &binder);
    runtime::Binder binder() { return {kernel, bound_values.data(), bound_cells.data()}; }

    std::vector<Kept> kept;
    std::vector<runtime::Cell> cells;
    // What a Binder fills. It reaches `cells` only once the argument has passed.
    std::vector<void *> bound_values;
    std::vector<runtime::Cell> bound_cells;
};

} // namespace hotkern::detail
