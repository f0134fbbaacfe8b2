#include "bindings.hpp"
#include "host.hpp"
#include "kernels.hpp"

#include <hotkern/scratch.hpp>
#include <hotkern/sequence.hpp>

#include <map>

// What is set up once for a computation that runs many times.

namespace hotkern::python {

namespace {

struct PythonSequence {
    Sequence recorded; ///< Empty until a launch has told the queue, if the user has left that out
    bool has_no_queue = false;
    nb::list hosts;                              ///< Holders of the host memory that its copies use
    std::map<std::size_t, BoundArguments> bound; ///< By the launch's step
    std::vector<Loan> loans;                     ///< Those of all launches

    const Sequence &sequence() const {
        if (!recorded)
            throw ArgumentError("the sequence has no queue yet. Give it one, or first add a launch on another "
                                "library's arrays");
        return recorded;
    }

    void gather_loans() {
        loans.clear();
        for (const auto &[step, arguments] : bound)
            loans.insert(loans.end(), arguments.loans.begin(), arguments.loans.end());
    }

    const HostBytes &hold(nb::handle host, HostBytes::Access access) {
        const auto [bytes, holder] = hold_bytes(host, access);
        hosts.append(holder);
        return bytes;
    }

    std::size_t add(const Anything &kernel, const nb::args &arguments, const nb::kwargs &sizes) {
        const bool is_prepared = CallableObject<PythonPrepared>::value_in(kernel.ptr()) != nullptr;
        if (is_prepared && arguments.size() + sizes.size() != 0)
            throw nb::type_error("a prepared launch is added without arguments or sizes");
        const nb::tuple queue = recorded ? nb::make_tuple(Queue(recorded.queue())) : nb::tuple();
        const nb::object made = is_prepared ? nb::object(kernel) : kernel.attr("prepare")(*queue, *arguments, **sizes);
        const auto launch = nb::cast<PythonPrepared>(made);
        if (!recorded)
            recorded = Sequence(launch.queue);
        const std::size_t step = recorded.add(launch.prepared);
        (bound[step] = launch.bound).has_no_queue = has_no_queue;
        loans.insert(loans.end(), launch.bound.loans.begin(), launch.bound.loans.end());
        return step;
    }

    /// Notes that a step writes `target`, which may be a view of another library's array. It is the first of the step's
    /// arguments.
    std::size_t writing(std::size_t step, nb::handle target, std::size_t arguments = 1) {
        PyObject *const objects[] = {target.ptr()};
        const Arguments given(recorded.queue(), objects, {}, Term::lasting);
        BoundArguments &made = bound[step];
        made.arguments.assign(arguments, given.owned()[0]);
        made.written.resize(arguments);
        made.written[0] = true;
        made.has_no_queue = has_no_queue;
        made.add_loans(given.loans());
        loans.insert(loans.end(), made.loans.begin(), made.loans.end());
        return step;
    }

    void set(std::size_t step, std::size_t index, const Anything &value) {
        BoundArguments none; // the library refuses such a step
        const auto found = bound.find(step);
        set_bound(found != bound.end() ? found->second : none, index, value, sequence().queue(),
                  [&](std::size_t at, const Argument &argument) { recorded.set(step, at, argument); });
        gather_loans();
    }

    std::optional<Event> replay(const EventsLike &wait_for, bool event) const {
        const Queue &queue = sequence().queue();
        OrderKeywords keywords(queue, wait_for, event || !hosts.empty());
        if (has_no_queue || !loans.empty())
            for (const auto &[step, arguments] : bound)
                arguments.get_ready(queue);
        const Handover handover(queue, loans, {}, keywords.order.wait_for, keywords.order.signal);
        run_without_gil([&] { recorded.replay(keywords.order); });
        handover.hand_back();
        if (!hosts.empty())
            keep_until({keywords.event}, hosts);
        return event ? keywords.result() : std::nullopt;
    }
};

void bind_sequence(nb::module_ &module) {
    nb::class_<PythonSequence>(
        module, "Sequence",
        "Launches, copies and fills that are recorded once and replayed, in order, with one call: a "
        "graph on CUDA. Each `add` returns the step's index. Not for several threads.")
        .def(
            "__init__",
            [](PythonSequence *self, const Hinted<"hotkern._hints.QueueLike"> &queue) {
                const Sequence recorded = queue.is_none() ? Sequence() : Sequence(queue_from(queue));
                new (self) PythonSequence{recorded, queue.is_none(), {}, {}, {}};
            },
            "queue"_a = nb::none(),
            "An empty sequence for the queue. With none, it takes the stream of its first launch's arrays.")
        .def("add", &PythonSequence::add,
             nb::sig("def add(self, kernel: typing.Any, /, *arguments: object, **sizes: "
                     "typing.Unpack[hotkern._hints.LaunchSizes]) -> int"),
             "Records a launch of any kernel, or a prepared launch as it is now. It checks all and runs nothing.")
        .def(
            "add_copy",
            [](PythonSequence &self, const Memory &target, const Memory &source) {
                return self.writing(self.sequence().add_copy(target, source), nb::find(target));
            },
            "target"_a, "source"_a, "Both are contiguous and of one size.")
        .def(
            "add_write",
            [](PythonSequence &self, const AnyArray &target, const HostArray &host) {
                const HostBytes &bytes =
                    self.hold(host_target(host, target.type(), target.shape()), HostBytes::readable);
                return self.writing(self.sequence().add_write(target, bytes.data(), bytes.size()), nb::find(target));
            },
            "target"_a, "host"_a, "`host` is read at each replay.")
        .def(
            "add_read",
            [](PythonSequence &self, const AnyArray &source, const HostArray &out) {
                const HostBytes &bytes =
                    self.hold(host_target(out, source.type(), source.shape()), HostBytes::writable);
                return self.sequence().add_read(source, bytes.data(), bytes.size());
            },
            "source"_a, "out"_a, "`out` is written at each replay.")
        .def(
            "add_fill",
            [](PythonSequence &self, const AnyArray &target, const Anything &value) {
                const HostBytes element(host_element(value, target.type()));
                const Sequence &sequence = self.sequence();
                return self.writing(without_gil([&] { return sequence.add_fill(target, element.data()); }),
                                    nb::find(target), 2);
            },
            "target"_a, "value"_a,
            "Sets every element of any view. It is a launch, so `set` can change these two arguments.")
        .def("set", &PythonSequence::set, "step"_a, "index"_a, "value"_a.none(),
             "Changes one argument of a launch, for the replays that follow.")
        .def(
            "set_sizes",
            [](const PythonSequence &self, std::size_t step, const nb::kwargs &sizes) {
                self.sequence().set_sizes(step, sizes_in(self.sequence().queue(), sizes));
            },
            nb::sig("def set_sizes(self, step: int, /, **sizes: typing.Unpack[hotkern._hints.LaunchSizes]) -> None"),
            "Changes the sizes of a launch, for the replays that follow.")
        .def("replay", &PythonSequence::replay, nb::kw_only(), "wait_for"_a = nb::none(), "event"_a = false,
             "Returns at once.")
        .def_prop_ro(
            "queue", [](const PythonSequence &self) { return self.sequence().queue(); },
            "The queue that it is replayed on.")
        .def("__len__", [](const PythonSequence &self) { return self.recorded ? self.recorded.size() : 0; });
}

void bind_scratch(nb::module_ &module) {
    const nb::class_<AnyScratchId> id_class(module, "ScratchId", "Names one array of a ScratchPlan.");
    nb::class_<ScratchPlan>(
        module, "ScratchPlan",
        "Which temporary arrays a computation needs, and which of them hold values at the same time.")
        .def(nb::init<>())
        .def(
            "add",
            [](ScratchPlan &self, const SizesLike &shape, const DtypeLike &dtype,
               const std::vector<AnyScratchId> &live_with) {
                return self.add(type_from(dtype), shape_from(shape), live_with);
            },
            "shape"_a, "dtype"_a, "live_with"_a = nb::tuple(),
            "The array will share memory with none of `live_with`, but perhaps with any other.")
        .def("live_together", &ScratchPlan::live_together, "arrays"_a, "No two of these will share memory.");
    nb::class_<ScratchArrays>(module, "ScratchArrays", "A plan's arrays, uninitialised, on one device.")
        .def(nb::init<const Queue &, ScratchPlan>(), "queue"_a, "plan"_a, "Allocates them on the queue's device.")
        .def("__getitem__", [](const ScratchArrays &self, const AnyScratchId &id) { return self[id]; })
        .def_prop_ro("nbytes", &ScratchArrays::size_bytes, "What was allocated for them all.");
}

} // namespace

void bind_sequences(nb::module_ &module) {
    bind_sequence(module);
    bind_scratch(module);
}

} // namespace hotkern::python
