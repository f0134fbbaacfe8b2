#include "bindings.hpp"
#include "casters.hpp"

namespace hotkern::python {

namespace {

using DeviceChoice = Hinted<"hotkern._hints.DeviceChoice">;

Context make_context(nb::handle choice) {
    if (choice.is_none())
        return without_gil([] { return Context(); });
    if (std::string text; nb::try_cast(choice, text))
        return without_gil([&] { return Context(text); });
    if (PyCallable_Check(choice.ptr()) != 0) {
        const std::function<bool(const DeviceInfo &)> filter = [&](const DeviceInfo &info) {
            return with_gil([&] { return static_cast<bool>(nb::bool_(choice(nb::cast(info, nb::rv_policy::copy)))); });
        };
        return without_gil([&] { return Context(filter); });
    }
    const auto list = nb::isinstance<Device>(choice)
                          ? std::vector{nb::cast<Device>(choice)}
                          : cast_as<std::vector<Device>>(choice, "a context's choice of devices",
                                                         "text, a Device, a list of them or a function (for another "
                                                         "library's context, use hk.as_context)");
    return without_gil([&] { return Context(list); });
}

/// DeviceInfo's fields, on a class that has or is one.
template <class T, class InfoOf>
void add_device_fields(nb::class_<T> &bound, InfoOf info_of) {
    const auto add = [&](const char *name, auto member, const char *documentation) {
        bound.def_prop_ro(
            name, [=](const T &self) { return info_of(self).*member; }, documentation);
    };
    const auto add_triple = [&](const char *name, auto member) {
        bound.def_prop_ro(
            name, [=](const T &self) { return tuple_of(info_of(self).*member); }, "For x, y and z.");
    };
    add("api", &DeviceInfo::api, "The API that reaches it.");
    add("id", &DeviceInfo::id, "Such as 'cuda:0', as HOTKERN_DEVICE takes it.");
    add("name", &DeviceInfo::name, "The name that its driver gives.");
    add("vendor", &DeviceInfo::vendor, "Who made it.");
    add("platform", &DeviceInfo::platform, "The name of its OpenCL platform, or 'CUDA'.");
    add("driver", &DeviceInfo::driver, "The driver's version.");
    add("target", &DeviceInfo::target, "The architecture on CUDA, such as 'sm_90'; the device's version on OpenCL.");
    add("type", &DeviceInfo::type, "Whether it is a GPU, a CPU or something else.");
    add("compute_units", &DeviceInfo::compute_units, "Its multiprocessors or cores.");
    add("warp_size", &DeviceInfo::warp_size, "The number of work-items that run in step.");
    add("max_local_size", &DeviceInfo::max_local_size, "Work-items in a group, all dimensions together.");
    add_triple("max_local_sizes", &DeviceInfo::max_local_sizes);
    add_triple("max_groups", &DeviceInfo::max_groups);
    add("global_memory", &DeviceInfo::global_memory, "Its memory in bytes.");
    add("max_buffer_size", &DeviceInfo::max_buffer_size, "The most bytes that one allocation can have.");
    add("local_memory", &DeviceInfo::local_memory, "The most bytes that a group can have, static and dynamic.");
    add("constant_memory", &DeviceInfo::constant_memory, "The most bytes of constant memory that a kernel can use.");
    add("max_parameter_bytes", &DeviceInfo::max_parameter_bytes,
        "The most bytes that a kernel's parameters can have in all.");
    add("view_alignment", &DeviceInfo::view_alignment, "A view can be passed bare at a multiple of this byte offset.");
    add("has_double", &DeviceInfo::has_double, "Whether kernels can use `double`.");
    add("has_half", &DeviceInfo::has_half, "For arithmetic and by value; every device can store halves.");
    add("has_global_offset", &DeviceInfo::has_global_offset, "Whether a launch can have an offset.");
    add("has_clusters", &DeviceInfo::has_clusters, "Whether groups can be launched in clusters.");
    add("has_tensor_maps", &DeviceInfo::has_tensor_maps, "Whether a TensorMap can be made.");
    add("has_cooperative_launch", &DeviceInfo::has_cooperative_launch, "Whether a launch can be cooperative.");
    add("has_exact_division", &DeviceInfo::has_exact_division,
        "Whether / and sqrt of floats can be correctly rounded.");
    add("has_ieee_floats", &DeviceInfo::has_ieee_floats,
        "Whether floats round to nearest, and have subnormals, infinities and NaN.");
}

std::string device_text(const Device &device) {
    return device.info().id + " (" + device.info().name + ")";
}

void bind_context(nb::module_ &module) {
    with_identity(nb::class_<Context>(module, "Context", nb::is_weak_referenceable(),
                                      "One or more devices, opened for work. On CUDA it uses each device's primary "
                                      "context, as PyTorch, CuPy and JAX do."))
        .def(
            "__init__", [](Context *self, const DeviceChoice &choice) { new (self) Context(make_context(choice)); },
            "choice"_a = nb::none(),
            "`choice` is text such as 'cuda' or 'opencl:1', a device, a list of them, or a function that accepts a "
            "DeviceInfo. Left out, it is HOTKERN_DEVICE, else CUDA, an OpenCL GPU, a CPU.")
        .def_static(
            "adopt", [](Api api, std::uint64_t handle) { return Context::adopt(api, handle); }, "api"_a, "handle"_a,
            "Borrows a `cl_context` or a `CUcontext`; 0 is the thread's current `CUcontext`.")
        .def_prop_ro(
            "devices", [](const Context &self) { return self.devices(); },
            "Its devices, in the order of their indices.")
        .def_prop_ro(
            "device", [](const Context &self) { return self.device(); }, "The first of its devices.")
        .def("with_configuration", &Context::with, "configuration"_a,
             "The same devices and memory, but all that is built on the result follows `configuration`.")
        .def("memory_pool", &Context::memory_pool, "device"_a = 0, "The pool that one of the devices allocates from.")
        .def(
            "native", [](const Context &self, std::size_t device) { return address_of(self.native(device)); },
            "device"_a = 0, "The `cl_context` or `CUcontext`. It is lent.")
        .def("__repr__", [](const Context &self) {
            std::string text;
            for (const Device &device : self.devices())
                text += (text.empty() ? "" : ", ") + device_text(device);
            return "<hotkern.Context on " + text + ">";
        });
}

} // namespace

void bind_devices(nb::module_ &module) {
    nb::class_<DeviceInfo> info(module, "DeviceInfo", "What is known of a device, or of a CUDA architecture.");
    add_device_fields(info, [](const DeviceInfo &self) -> const DeviceInfo & { return self; });

    nb::class_<Device> device(module, "Device", "A device that a context can be made on.");
    add_device_fields(device, [](const Device &self) -> const DeviceInfo & { return self.info(); });
    with_identity(device)
        .def("can_run", &Device::can_run, "language"_a, "Whether the device can build sources of that language.")
        .def(
            "native", [](const Device &self) { return address_of(self.native()); }, "A `cl_device_id` or a `CUdevice`.")
        .def("__repr__", [](const Device &self) { return "<hotkern.Device " + device_text(self) + ">"; });

    nb::class_<ApiStatus>(module, "ApiStatus", "Whether an API's driver and compiler were found.")
        .def_ro("api", &ApiStatus::api, "The API that this is about.")
        .def_ro("driver_problem", &ApiStatus::driver_problem, "Why it has no devices; empty if it has some.")
        .def_ro("compiler", &ApiStatus::compiler, "The version and place of a compiler that is apart from the driver.")
        .def_ro("compiler_problem", &ApiStatus::compiler_problem, "Why that compiler was not found.");

    module.def(
        "devices", [] { return without_gil(devices); }, "Every device, CUDA's first. Loads both drivers.");
    module.def(
        "choose_devices",
        [](const std::string &choice, Language language) {
            return without_gil([&] { return choose_devices(choice, language); });
        },
        "choice"_a = "", "language"_a = Language::portable,
        "The devices that a choice names, as in HOTKERN_DEVICE, among those that can run `language`.");
    module.def("set_default_device", set_default_device, "choice"_a, "Overrides HOTKERN_DEVICE.");
    module.def(
        "status_of", [](Api api) { return without_gil([&] { return status_of(api); }); }, "api"_a,
        "Says why an API has no devices, and which compiler it uses.");
    bind_context(module);
}

} // namespace hotkern::python
