#pragma once

#include "callable_class.hpp"
#include "loans.hpp"

#include <span>

// From a Python call to the library's launch: `f(queue, arguments..., global_size=..., wait_for=..., event=True)`.

namespace hotkern::python {

struct PythonTensorMap;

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

/// From a queue, or anything that `hk.as_queue` takes.
Queue queue_from(nb::handle queue);

/// Whether a call's first argument is a queue, as far as its class tells.
bool is_of_queue_class(PyObject *object);

/// Where a call runs, and its arguments after the queue. With no queue among them, it runs on the device of the first
/// array of another library, and on that library's current stream.
class Target {
public:
    /// `what` names the callee in messages.
    Target(const Call &call, const char *what, Term term = Term::one_call);
    Target(const Target &) = delete;

    const Queue &queue() const { return *queue_; }

    std::span<PyObject *const> arguments;
    bool has_no_queue = false;
    ForeignClass current;                    ///< The class of arrays whose library has chosen the queue, if one has
    std::optional<ArrayReading> first_array; ///< If it was read to find the queue

private:
    bool take_stream_of(nb::handle array, Term term);
    void find_queue(Term term);

    Queue found_;
    const Queue *queue_ = &found_;
};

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
    nb::object result() const { return launch.signal == &event ? nb::cast(event) : nb::none(); }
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

/// Python objects with their types erased. Numbers, NumPy scalars, hotkern's own objects and the arrays of PyTorch,
/// CuPy and PyOpenCL need no allocation. The objects must outlive this.
class Arguments {
public:
    /// `expected` may give each parameter's scalar type, which lets a plain number skip the general conversion.
    Arguments(const Queue &queue, std::span<PyObject *const> objects, std::span<const Scalar> expected = {},
              Term term = Term::one_call, const ArrayReading *read = nullptr);
    /// For one call, without reading again what the target has.
    explicit Arguments(const Target &target, std::span<const Scalar> expected = {})
        : Arguments(target.queue(), target.arguments, expected, Term::one_call,
                    target.first_array ? &*target.first_array : nullptr) {}
    Arguments(const Arguments &) = delete;

    const detail::RawArgument *data() const { return raw_; }
    std::size_t size() const { return size_; }

    /// As a list that keeps its arrays alive. It is good after the call only with `Term::lasting`.
    std::vector<Argument> owned() const;

    /// The arguments that are other libraries' arrays.
    std::span<Loan> loans() const { return loans_ ? loans_->list() : std::span<Loan>(); }

    /// Calls `enqueue()` in order with the work of those libraries. It must launch as `launch` says, after which
    /// `is_written(index)` tells whether the kernel may write an argument.
    template <class Enqueue, class IsWritten>
    void in_order(const Target &target, Launch &launch, Enqueue enqueue, IsWritten is_written) const {
        if (!loans_)
            return enqueue();
        if (target.has_no_queue)
            move_own_arrays();
        const Handover handover(queue_, loans(), target.current, launch.wait_for, launch.signal);
        enqueue();
        for (Loan &loan : loans())
            loan.is_written = is_written(loan.index);
        handover.hand_back();
    }

    /// For a launch that is prepared with these lasting arguments.
    BoundArguments bound(const Target &target, std::vector<bool> written) const;

    struct alignas(8) Cell {
        unsigned char bytes[16];
    };

private:
    void take_other(nb::handle object, std::size_t index);
    void take_tensor_map(const PythonTensorMap &given, std::size_t index);
    void note_viewed_tensors();
    void move_own_arrays() const;

    static constexpr std::size_t on_stack = 64;
    const Queue &queue_;
    Term term_;
    const ArrayReading *read_; ///< One of the objects, if it has been read already
    std::size_t size_;
    Loans::Pointer loans_;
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

/// Changes one argument of a prepared or recorded launch: `set` does it in the library, and `bound` then follows.
void set_bound(BoundArguments &bound, std::size_t index, nb::handle value, const Queue &queue,
               const std::function<void(std::size_t, const Argument &)> &set);

} // namespace hotkern::python
