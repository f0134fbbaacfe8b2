// What `pickle`, `copy` and `repr` do with the classes that other files bind.

#include "bindings.hpp"
#include "kernels.hpp"

#include <hotkern/program.hpp>
#include <hotkern/source.hpp>

namespace hotkern::python {

namespace {

template <class Method, class... Extras>
void add_method(nb::handle type, const char *name, Method method, const Extras &...extras) {
    nb::cpp_function_def(method, nb::scope(type), nb::name(name), nb::is_method(), extras...);
}

/// A function that makes the source again, and its arguments.
Hinted<"tuple[typing.Any, ...]"> recipe_of(const Source &source) {
    nb::list headers;
    for (const Header &header : source.headers())
        headers.append(nb::make_tuple(text_of(header.name), text_of(header.text)));
    const auto *const generator = source.generator().target<PythonGenerator>();
    const std::optional<std::string_view> content = source.content();
    const nb::object text = generator != nullptr ? nb::borrow(generator->function.get())
                            : content            ? nb::object(text_of(*content))
                                                 : nb::none();
    const nb::object name = imported("os", "fsdecode")(nb::bytes(source.name().data(), source.name().size()));
    return {nb::make_tuple(imported("hotkern._pickling", "source_from"),
                           nb::make_tuple(text, source.language(), name, headers))};
}

std::string kernel_names(const std::vector<Signature> &signatures) {
    constexpr std::size_t most_shown = 8;
    std::string names = signatures.empty() ? "no kernels" : "";
    for (std::size_t index = 0; index != std::min(signatures.size(), most_shown); ++index)
        names.append(index == 0 ? "" : ", ").append(signatures[index].name);
    return signatures.size() > most_shown ? names + " and " + std::to_string(signatures.size() - most_shown) + " more"
                                          : names;
}

} // namespace

void bind_copying(nb::module_ &module) {
    add_method(module.attr("Source"), "__reduce__", recipe_of);

    // These stand for something on a device, or never change. As for a function, a copy is the same object.
    for (const char *name :
         {"Artifact", "Context", "Device", "Kernel", "Kernels", "Program", "Queue", "Source", "StaticKernel"}) {
        add_method(
            module.attr(name), "__copy__", [](nb::object self) { return self; },
            nb::sig("def __copy__(self) -> typing.Self"));
        add_method(
            module.attr(name), "__deepcopy__", [](nb::object self, nb::handle) { return self; }, "memo"_a.none(),
            nb::sig("def __deepcopy__(self, memo: typing.Any) -> typing.Self"));
    }

    add_method(module.attr("Program"), "__repr__", [](const Program &self) {
        std::string devices;
        for (const Device &device : self.context().devices())
            devices.append(devices.empty() ? "" : ", ").append(device.info().id);
        return text_of("<hotkern.Program with " + kernel_names(self.artifact().signatures()) + " on " + devices + ">");
    });
    add_method(module.attr("Artifact"), "__repr__", [](const Artifact &self) {
        return nb::str("<hotkern.Artifact with {}, as {}>")
            .format(text_of(kernel_names(self.signatures())), self.format());
    });
    add_method(module.attr("Kernels"), "__repr__", [](nb::handle self) {
        return nb::str("<hotkern.Kernels {}>").format(nb::str(", ").attr("join")(self.attr("__dir__")()));
    });
    add_method(module.attr("StaticKernel"), "__repr__", [](const PythonStatic &self) {
        return text_of("<hotkern.StaticKernel " + to_string(self.real.kernel.signature()) + ", global size " +
                       to_string(self.folded.global_size()) + ">");
    });
    add_method(module.attr("MultiArray"), "__repr__", [](nb::handle self) {
        return nb::str("<hotkern.MultiArray of {}, shape {}, in {} parts>")
            .format(imported("hotkern._types", "name_of")(self.attr("dtype")), self.attr("shape"),
                    nb::len(nb::object(self.attr("devices"))));
    });
}

} // namespace hotkern::python
