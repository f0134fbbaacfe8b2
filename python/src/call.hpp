#pragma once

#include "callable_class.hpp"

#include <span>

// From a Python call to the library's launch: `f(queue, arguments..., global_size=..., wait_for=..., event=True)`.

namespace hotkern::python {

/// Call once, when the classes are bound.
void prepare_calls();

/// A Call's parts from nanobind's `*args, **kwargs`.
class PackedCall {
public:
    PackedCall(const nb::args &arguments, const nb::kwargs &keywords);
    operator Call() const { return {values_.data(), count_, names_.ptr()}; }

private:
    std::vector<PyObject *> values_;
    std::size_t count_;
    nb::object names_;
};

/// A queue, or anything that `hk.as_queue` takes, as which `converted` then holds it.
const Queue &queue_from(nb::handle queue, nb::object &converted);

/// The call's first argument. `what` names the callee in messages.
const Queue &queue_in(const Call &call, const char *what, nb::object &converted);

/// From None, one event or several: hotkern's, PyOpenCL's, CuPy's or PyTorch's.
EventList events_from(nb::handle events, const Queue &queue);

/// From an integer or a sequence of up to three. None is "not given".
Range range_from(nb::handle sizes, const char *what);

/// The member of Launch that a keyword such as `global_size` sets, or null.
Range Launch::*range_named(nb::handle keyword);

/// The keywords of a launch.
struct LaunchKeywords {
    Launch launch;
    Event event;

    /// Any keyword that is none of a launch's goes to `other`; with none, it is a TypeError.
    LaunchKeywords(const Queue &queue, const Call &call,
                   const std::function<void(nb::handle name, nb::handle value)> *other = nullptr);
    LaunchKeywords(const LaunchKeywords &) = delete;

    /// The event if one was asked for, else None.
    nb::object result() const { return launch.signal != nullptr ? nb::cast(event) : nb::none(); }
};

/// `wait_for=` and `event=` of any other command.
struct OrderKeywords {
    Order order;
    Event event;

    OrderKeywords(const Queue &queue, nb::handle wait_for, bool wants_event)
        : order{events_from(wait_for, queue), wants_event ? &event : nullptr} {}
    OrderKeywords(const OrderKeywords &) = delete;

    std::optional<Event> result() const { return order.signal != nullptr ? std::optional(event) : std::nullopt; }
};

/// Enqueues `command(order)`.
template <class Command>
std::optional<Event> in_order(const Queue &queue, nb::handle wait_for, bool event, Command command) {
    const OrderKeywords keywords(queue, wait_for, event);
    run_without_gil([&] { command(keywords.order); });
    return keywords.result();
}

/// Python objects with their types erased. Numbers, NumPy scalars and hotkern's own objects need no allocation. The
/// objects must outlive this.
class Arguments {
public:
    /// `expected` may give each parameter's scalar type, which lets a plain number skip the general conversion.
    Arguments(const Queue &queue, std::span<PyObject *const> objects, std::span<const Scalar> expected = {});
    Arguments(const Arguments &) = delete;

    const detail::RawArgument *data() const { return raw_; }
    std::size_t size() const { return size_; }

    /// As a list that keeps its arrays alive.
    std::vector<Argument> owned() const;

    /// Call after the launch. If some arguments are other libraries' arrays, it orders their streams after it.
    void hand_back() const {
        if (adapted_)
            hand_back_adapted();
    }

    struct alignas(8) Cell {
        unsigned char bytes[16];
    };

private:
    void adapt(nb::handle object, std::size_t index);
    void hand_back_adapted() const;

    static constexpr std::size_t on_stack = 64;
    const Queue &queue_;
    std::size_t size_;
    detail::RawArgument *raw_ = few_raw_;
    Cell *cells_ = few_cells_;
    nb::object adapted_; ///< A list of what stands for the objects that hotkern does not take as they are
    std::unique_ptr<detail::RawArgument[]> many_raw_;
    std::unique_ptr<Cell[]> many_cells_;
    detail::RawArgument few_raw_[on_stack];
    Cell few_cells_[on_stack];
};

/// For a binding that lasts. Other libraries' arrays are borrowed as by `hk.as_array`.
std::vector<Argument> lasting_arguments(const Queue &queue, std::span<PyObject *const> objects);
Argument argument_from(nb::handle object, const Queue &queue);

} // namespace hotkern::python
