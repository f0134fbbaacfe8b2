#include "kernels.hpp"

#include "bindings.hpp"
#include "host.hpp"
#include "multi.hpp"
#include "options.hpp"

#include <hotkern/tensor_map.hpp>

namespace hotkern::python {

namespace {

// A launch waits when the driver's queue is full, perhaps for a callback that needs the GIL. So it is always released.

/// `real_launch(queue, launch)` gives the sizes that the kernel runs with.
template <class RealLaunch>
nb::object launch_from_python(const PythonKernel &self, const Call &call, RealLaunch real_launch) {
    if (is_on_several_devices(call))
        return launch_on_each(call, [&](const Queue &queue, const Launch &launch, std::span<const Argument> arguments) {
            self.kernel.launch(queue, real_launch(queue, launch), arguments);
            note_writes_to_views(arguments, [&](auto raw, std::size_t index) { return self.may_write(raw, index); });
        });
    const Target target(call, "a kernel");
    const Queue &queue = target.queue();
    LaunchKeywords keywords(queue, call);
    const Arguments arguments(target, self.expected);
    arguments.in_order(
        target, keywords.launch,
        [&] {
            const ReleasedGil released;
            detail::launch(self.kernel, queue, real_launch(queue, keywords.launch), arguments.data(), arguments.size());
        },
        [&](std::size_t index) {
            return self.may_write({arguments.data(), arguments.size()}, index);
        });
    return keywords.result();
}

template <class RealLaunch>
PythonPrepared prepare_from_python(const PythonKernel &self, const Call &call, RealLaunch real_launch) {
    const Target target(call, "prepare", Term::lasting);
    const Queue &queue = target.queue();
    const LaunchKeywords keywords(queue, call);
    const Arguments arguments(queue, target.arguments, {}, Term::lasting);
    const PreparedLaunch prepared = without_gil(
        [&] { return PreparedLaunch(self.kernel, queue, real_launch(queue, keywords.launch), arguments.owned()); });
    std::vector<bool> written;
    written.reserve(arguments.size());
    for (std::size_t index = 0; index < arguments.size(); ++index)
        written.push_back(self.may_write({arguments.data(), arguments.size()}, index));
    return {prepared, queue, arguments.bound(target, std::move(written))};
}

constexpr auto as_given = [](const Queue &, const Launch &launch) -> const Launch & { return launch; };

nb::object call_kernel(const PythonKernel &self, const Call &call) {
    return launch_from_python(self, call, as_given);
}

PythonPrepared prepare_kernel(const PythonKernel &self, const nb::args &positional, const nb::kwargs &named) {
    return prepare_from_python(self, PackedCall(positional, named), as_given);
}

auto folded_for(const PythonStatic &self) {
    return [&](const Queue &queue, const Launch &launch) { return self.folded.real_launch(queue, launch); };
}

nb::object call_static(const PythonStatic &self, const Call &call) {
    return launch_from_python(self.real, call, folded_for(self));
}

nb::object call_prepared(const PythonPrepared &self, const Call &call) {
    const BoundArguments &bound = self.bound;
    if (call.count == 0 && call.keywords == nullptr && bound.loans.empty() && !bound.has_no_queue) {
        {
            const ReleasedGil released;
            self.prepared();
        }
        return nb::none();
    }
    LaunchKeywords keywords(self.queue, call);
    Launch &launch = keywords.launch;
    const unsigned ranks = launch.global.rank + launch.at_least.rank + launch.groups.rank + launch.local.rank +
                           launch.offset.rank + launch.cluster.rank;
    if (call.count != 0 || ranks != 0 || launch.cooperative || launch.dependent)
        throw nb::type_error("a prepared launch takes only wait_for and event. Change it with set and set_sizes");
    const Queue queue = bound.has_no_queue ? bound.current_queue().value_or(self.queue) : self.queue;
    bound.get_ready(queue);
    const Handover handover(queue, bound.loans, {}, launch.wait_for, launch.signal);
    {
        const ReleasedGil released;
        self.prepared(queue, {launch.wait_for, launch.signal});
    }
    handover.hand_back();
    return keywords.result();
}

PythonStatic make_static(nb::handle, nb::handle context, const Source &source, const std::string &name,
                         nb::handle global_size, nb::handle local_size, const nb::kwargs &keywords) {
    const auto shape_or_none = [](nb::handle shape) { return shape.is_none() ? Shape() : shape_from(shape); };
    const StaticSizes sizes{per_device_from(global_size, shape_or_none), per_device_from(local_size, shape_or_none)};
    const StaticKernel folded =
        interruptibly([=, place = context_from(context), options = build_options_from(keywords)] {
            return StaticKernel(place, source, name, sizes, options);
        });
    return {folded, PythonKernel(folded.kernel())};
}

void bind_static_kernel(nb::module_ &module) {
    auto bound = callable_class<PythonStatic, call_static>(
        module, "hotkern._core.StaticKernel",
        "A kernel of a portable source whose sizes, of any rank and extent, are fixed when it is built.\n\n"
        "`StaticKernel(context, source, name, global_size, local_size=None, **options)` takes sizes outermost first, "
        "as an array's shape. Call it as a Kernel, but with no sizes.");
    bound.type.attr("__new__") = nb::cpp_function(
        make_static, "cls"_a, "context"_a, "source"_a, "name"_a, "global_size"_a, "local_size"_a = nb::none(),
        "options"_a, nb::name("__new__"),
        nb::sig("def __new__(cls, context: hotkern._hints.ContextLike, source: Source, name: str, global_size: "
                "hotkern._hints.SizesPerDevice, local_size: hotkern._hints.SizesPerDevice | None = "
                "None, " HOTKERN_BUILD_KEYWORDS ") -> StaticKernel"));
    bound
        .def(
            "global_size",
            [](const PythonStatic &self, std::size_t device) {
                return tuple_of(self.folded.global_size(device).extents());
            },
            "device"_a = 0, "The virtual global size on a device, outermost first.")
        .def(
            "local_size",
            [](const PythonStatic &self, std::size_t device) {
                return tuple_of(self.folded.local_size(device).extents());
            },
            "device"_a = 0, "The virtual local size that was given or chosen for a device.")
        .def(
            "signature",
            [](const PythonStatic &self, std::size_t device) { return self.real.kernel.signature(device); },
            "device"_a = 0, "Its name and parameters, as a device's compiler sees them.")
        .def_prop_ro(
            "program", [](const PythonStatic &self) { return self.folded.program(); },
            "For its report, its source and its constant arrays.")
        .def(
            "prepare",
            [](const PythonStatic &self, const nb::args &positional) {
                return prepare_from_python(self.real, PackedCall(positional, {}), folded_for(self));
            },
            nb::sig("def prepare(self, /, *arguments: object) -> PreparedLaunch"),
            "Checks and binds a launch once, to be called many times.");
}

Argument raw_argument(detail::Passed passed, std::uint64_t word, nb::handle dtype = nb::none(), bool is_const = false) {
    detail::RawArgument raw{{}, dtype.is_none() ? &type_of<void>() : &type_from(dtype), passed, is_const};
    raw.word = word;
    return detail::own(raw);
}

void bind_arguments(nb::module_ &module) {
    using detail::Passed;
    nb::class_<Argument>(module, "Argument", "A kernel argument from `local`, `with_offset` or the like.")
        .def_static(
            "exact",
            [](const DtypeLike &dtype, const BytesLike &value) {
                const HostBytes bytes(value);
                const Type &type = type_from(dtype);
                if (bytes.size() != type.size)
                    throw ArgumentError(to_string(type) + " has " + std::to_string(type.size) + " bytes, not " +
                                        std::to_string(bytes.size()));
                return Argument::exact(type, bytes.data());
            },
            "dtype"_a, "bytes"_a, "A value from its bytes. It must have exactly the parameter's type.")
        .def_static(
            "_integer",
            [](const DtypeLike &dtype, const BytesLike &value) {
                return detail::own({{HostBytes(value).data()}, &type_from(dtype), Passed::value, false});
            },
            "dtype"_a, "bytes"_a, "An integer that keeps its type, and converts to any parameter that holds it.");
    module.def(
        "local", [](std::size_t count, const DtypeLike &dtype) { return raw_argument(Passed::local, count, dtype); },
        "count"_a, "dtype"_a = nb::none(), "Dynamic local (shared) memory: `count` elements, or bytes.");
    module.def(
        "with_offset", [](AnyArray view) { return Argument(with_offset(view)); }, "view"_a,
        "Fills two parameters: a pointer to the start of the view's memory, and its 64-bit offset in elements.");
    module.def(
        "with_byte_offset", [](Memory view) { return Argument(with_byte_offset(view)); }, "view"_a,
        "As `with_offset`, but the offset counts bytes. It takes a buffer too, and the pointer may be to `void` or to "
        "bytes.");
    module.def(
        "native_buffer",
        [](std::uint64_t handle, const DtypeLike &dtype, bool read_only) {
            return raw_argument(Passed::native_buffer, handle, dtype, read_only);
        },
        "handle"_a, "dtype"_a = nb::none(), nb::kw_only(), "read_only"_a = false,
        "A `cl_mem` or a CUDA device pointer as an argument. Its elements are checked as `dtype`.");
    module.def(
        "native_image", [](std::uint64_t handle) { return raw_argument(Passed::image, handle); }, "handle"_a,
        "An OpenCL image's `cl_mem` as an argument.");
    module.def(
        "native_sampler", [](std::uint64_t handle) { return raw_argument(Passed::sampler, handle); }, "handle"_a,
        "A `cl_sampler` as an argument.");
}

void bind_signatures(nb::module_ &module) {
    nb::class_<Parameter>(module, "Parameter", "A kernel's parameter as the device compiler sees it.")
        .def_ro("name", &Parameter::name, "Its name in the source; empty if the compiler gave none.")
        .def_ro("kind", &Parameter::kind,
                "How it is passed: by value, or as a buffer, local memory, an image or a sampler.")
        .def_ro("is_const", &Parameter::is_const, "Of a buffer: the kernel only reads it.")
        .def_ro("type_name", &Parameter::type_name, "As the device compiler names it.")
        .def_prop_ro(
            "dtype", [](const Parameter &self) { return dtype_of(self.type); },
            "Of the value or the pointer's element. A struct is just its bytes.")
        .def("__repr__", [](const Parameter &self) { return to_string(self); });
    nb::class_<Signature>(module, "Signature", "A kernel's name and parameters.")
        .def_ro("name", &Signature::name, "The kernel's name.")
        .def_prop_ro(
            "parameters", [](const Signature &self) { return self.parameters; }, "Its parameters, in order.")
        .def("__repr__", [](const Signature &self) { return to_string(self); });
    nb::class_<KernelLimits>(module, "KernelLimits", "What a kernel needs and allows on one device.")
        .def_ro("max_local_size", &KernelLimits::max_local_size, "Work-items in a group, all dimensions together.")
        .def_prop_ro(
            "required_local_size", [](const KernelLimits &self) { return tuple_of(self.required_local_size); },
            "Zeros unless the source fixes it.")
        .def_ro("local_size_multiple", &KernelLimits::local_size_multiple, "The warp or its like.")
        .def_ro("local_memory", &KernelLimits::local_memory, "Static local (shared) bytes of a group.")
        .def_ro("private_memory", &KernelLimits::private_memory, "Bytes of a work-item outside registers.")
        .def_ro("constant_memory", &KernelLimits::constant_memory, "0 where the driver does not tell.")
        .def_ro("registers", &KernelLimits::registers, "0 where the driver does not tell.");
}

void bind_occupancy(nb::module_ &module) {
    record_class<Occupancy>(module, "Occupancy", "How much of a launch runs at once. The counts are 0 if nothing fits.")
        .def_ro("local_size", &Occupancy::local_size, "Work-items in a group, as given or chosen.")
        .def_ro("groups_per_unit", &Occupancy::groups_per_unit, "On one compute unit (multiprocessor).")
        .def_ro("groups", &Occupancy::groups, "On the whole device: the size for a persistent or cooperative launch.")
        .def_ro("clusters", &Occupancy::clusters, "On the whole device; 0 without a cluster size.")
        .def_ro("fraction", &Occupancy::fraction, "The share of a compute unit's warps that are in use, from 0 to 1.");
    record_class<KernelAttributes>(module, "KernelAttributes",
                                   "The attributes of a kernel that its limits do not have.")
        .def_ro("architecture", &KernelAttributes::architecture, "Of its machine code, such as 90; 0 on OpenCL.")
        .def_ro("max_dynamic_local_memory", &KernelAttributes::max_dynamic_local_memory,
                "The most bytes that a launch can be given.")
        .def_prop_ro(
            "required_cluster", [](const KernelAttributes &self) { return tuple_of(self.required_cluster); },
            "Zeros unless the source fixes it with `__cluster_dims__`.")
        .def_prop_ro(
            "carveout",
            [](const KernelAttributes &self) {
                return self.preferences.carveout >= 0 ? std::optional(self.preferences.carveout) : std::nullopt;
            },
            "The preference that is in effect, in percent.")
        .def_prop_ro(
            "cluster_scheduling", [](const KernelAttributes &self) { return self.preferences.cluster_scheduling; },
            "The preference that is in effect.");
}

Occupancy occupancy_of(const PythonKernel &self, const SizesLike &local_size, std::size_t local_memory,
                       const SizesLike &cluster, std::size_t device) {
    return self.kernel.occupancy(
        {range_from(local_size, "local_size"), local_memory, range_from(cluster, "cluster"), device});
}

} // namespace

Launch sizes_in(const Queue &queue, const nb::kwargs &sizes) {
    const LaunchKeywords keywords(queue, PackedCall(nb::args(), sizes));
    if (keywords.launch.signal != nullptr)
        throw nb::type_error("set_sizes makes no event");
    return keywords.launch;
}

PythonKernel::PythonKernel(Kernel built) : kernel(std::move(built)) {
    const auto scalar_of = [](const Parameter &parameter) {
        const bool is_scalar = parameter.kind == ParameterKind::value && parameter.type.kind == TypeKind::scalar;
        return is_scalar ? parameter.type.scalar : Scalar::none;
    };
    bool devices_agree = true;
    for (std::size_t device = 0; device < kernel.context().devices().size(); ++device) {
        const std::vector<Parameter> &parameters = kernel.signature(device).parameters;
        writes.resize(std::max(writes.size(), parameters.size()));
        std::vector<Scalar> here;
        for (const Parameter &parameter : parameters) {
            if (parameter.kind == ParameterKind::buffer && !parameter.is_const)
                writes[here.size()] = true;
            here.push_back(scalar_of(parameter));
        }
        devices_agree &= device == 0 || here == expected;
        expected = std::move(here);
    }
    if (!devices_agree)
        expected.clear();
}

bool PythonKernel::may_write(std::span<const detail::RawArgument> arguments, std::size_t index) const {
    std::size_t parameter = 0;
    std::size_t filled = 0;
    bool follows_local = false;
    for (std::size_t other = 0; other < arguments.size(); ++other) {
        const detail::Passed passed = arguments[other].passed;
        parameter = other == index ? filled : parameter;
        follows_local |= other < index && passed == detail::Passed::local;
        filled += detail::has_offset(passed) ? 2 : 1;
    }
    if (follows_local && filled > writes.size()) // that local memory fills no parameter
        --parameter;
    return (parameter < writes.size() && writes[parameter]) ||
           (arguments[index].passed == detail::Passed::tensor_map && detail::is_writable_tensor_map(arguments[index]));
}

void bind_kernels(nb::module_ &module) {
    bind_arguments(module);
    bind_signatures(module);
    bind_occupancy(module);
    bind_static_kernel(module);

    callable_class<PythonPrepared, call_prepared>(
        module, "hotkern._core.PreparedLaunch",
        "A launch whose sizes and arguments are checked and bound once. Call it, with `wait_for` and `event` if need "
        "be. A `set` must not overlap any other use.")
        .def(
            "set",
            [](PythonPrepared &self, std::size_t index, const Anything &value) {
                set_bound(self.bound, index, value, self.queue,
                          [&](std::size_t at, const Argument &argument) { self.prepared.set(at, argument); });
            },
            "index"_a, "value"_a.none(), "Changes one argument. If that is refused, the old one stays.")
        .def(
            "set_sizes",
            [](const PythonPrepared &self, const nb::kwargs &sizes) {
                self.prepared.set_sizes(sizes_in(self.queue, sizes));
            },
            nb::sig("def set_sizes(self, **sizes: typing.Unpack[hotkern._hints.LaunchSizes]) -> None"),
            "Changes the sizes of the launches that follow.");

    callable_class<PythonKernel, call_kernel>(
        module, "hotkern._core.Kernel",
        "A kernel of a built program: `kernel(queue, *arguments, global_size=n)`.\n\n"
        "The queue may be left out where the arrays are another library's, whose current stream is then used. "
        "Give one of `global_size`, `at_least` (rounded up to whole groups) and `groups`, x first. The other keywords "
        "are `local_size`, `global_offset`, `cluster`, `cooperative`, `dependent` and `wait_for`. The call returns at "
        "once: an Event "
        "with `event=True`, else None. Every argument is checked against the device compiler's signature.")
        .def_prop_ro(
            "name", [](const PythonKernel &self) { return self.kernel.name(); }, "Its name in the source.")
        .def_prop_ro(
            "context", [](const PythonKernel &self) { return self.kernel.context(); }, "The context of its program.")
        .def(
            "signature", [](const PythonKernel &self, std::size_t device) { return self.kernel.signature(device); },
            "device"_a = 0, "Its parameters as the compiler of a device sees them.")
        .def(
            "limits", [](const PythonKernel &self, std::size_t device) { return self.kernel.limits(device); },
            "device"_a = 0, "What it needs and allows on a device.")
        .def(
            "attributes", [](const PythonKernel &self, std::size_t device) { return self.kernel.attributes(device); },
            "device"_a = 0, "Its further attributes on a device.")
        .def(
            "set_preferences",
            [](const PythonKernel &self, std::optional<int> carveout, ClusterScheduling cluster_scheduling) {
                self.kernel.set_preferences({carveout.value_or(-1), cluster_scheduling});
            },
            nb::kw_only(), "carveout"_a = nb::none(), "cluster_scheduling"_a = ClusterScheduling::automatic,
            "Gives the driver hints for all later launches. `carveout` is the percentage of the on-chip memory to use "
            "as shared memory and not as cache. A device that has no use for a hint ignores it.")
        .def("occupancy", occupancy_of, "local_size"_a = nb::none(), nb::kw_only(), "local_memory"_a = 0,
             "cluster"_a = nb::none(), "device"_a = 0,
             "How many of its groups run at once, with `local_memory` dynamic bytes each. Without a local size, the "
             "one that fills the device best is chosen. Raises ArgumentError on OpenCL, whose drivers do not tell.")
        .def("prepare", prepare_kernel,
             nb::sig("def prepare(self, /, *arguments: object, "
                     "**sizes: typing.Unpack[hotkern._hints.LaunchSizes]) -> PreparedLaunch"),
             "Checks and binds a launch once, to be called many times.")
        .def(
            "native",
            [](const PythonKernel &self, std::size_t device) { return address_of(self.kernel.native(device)); },
            "device"_a = 0, "A `cl_kernel` whose arguments hotkern never sets, or the `CUfunction`. It is lent.")
        .def("__repr__",
             [](const PythonKernel &self) { return "<hotkern.Kernel " + to_string(self.kernel.signature()) + ">"; });
}

} // namespace hotkern::python
