#include "bindings.hpp"
#include "host.hpp"
#include "kernels.hpp"
#include "options.hpp"

namespace hotkern::python {

namespace {

using ContextLike = Hinted<"hotkern._hints.ContextLike">;

/// `program.kernels`.
struct KernelsOfProgram {
    Program program;
    nb::dict found;

    nb::object get(const nb::str &name) {
        if (!found.contains(name))
            found[name] = PythonKernel(program.kernel(name.c_str()));
        return found[name];
    }

    std::vector<PythonKernel> all() const {
        const std::vector<Kernel> kernels = program.kernels();
        return {kernels.begin(), kernels.end()};
    }

    nb::list names() const {
        nb::list list;
        for (const Signature &signature : program.artifact().signatures())
            list.append(signature.name);
        return list;
    }
};

void bind_source(nb::module_ &module) {
    nb::class_<Source>(module, "Source", "A program's text, or the file that holds it.")
        .def_static(
            "file",
            [](const PathLike &path, std::optional<Language> language) {
                return language ? Source::file(path_from(path), *language) : Source::file(path_from(path));
            },
            "path"_a, "language"_a = nb::none(),
            "The ending gives the language: .cl, .cu or .hk. The file is read at each build. With .ltoir, .cubin, "
            ".ptx, .fatbin, .o or .a it is a ready object for `link`.")
        .def_static(
            "object",
            [](const nb::bytes &bytes, std::string name) {
                return Source::object({bytes.c_str(), bytes.size()}, std::move(name));
            },
            "bytes"_a, "name"_a = "", "Compiled CUDA code for `link`, such as LTO-IR or a relocatable cubin.")
        .def_static("text", &Source::text, "text"_a, "language"_a, "name"_a = "", "`name` stands for it in messages.")
        .def_static("opencl", &Source::opencl, "text"_a, "name"_a = "", "OpenCL C.")
        .def_static("cuda", &Source::cuda, "text"_a, "name"_a = "", "CUDA C++.")
        .def_static("portable", &Source::portable, "text"_a, "name"_a = "", "A template, with the portable prelude.")
        .def_static(
            "generated",
            [](const Hinted<"collections.abc.Callable[[hotkern._core.DeviceInfo], str]"> &generate, Language language,
               std::string name) {
                return Source::generated(PythonGenerator{keep(generate)}, language, std::move(name));
            },
            "generate"_a, "language"_a = Language::portable, "name"_a = "",
            "The text that `generate(device_info)` gives, at each build.")
        .def(
            "with_headers",
            [](const Source &self, const Hinted<"collections.abc.Mapping[str, str]"> &headers) {
                return self.with_headers(headers_from(headers));
            },
            "headers"_a, "The same source with in-memory headers, by name, that travel with it.")
        .def_prop_ro("language", &Source::language, "The language that the text is written in.")
        .def_prop_ro(
            "name", [](const Source &self) { return text_of(self.name()); },
            "What messages call it: the path, or the name that it was given.")
        .def("__repr__", [](const Source &self) { return text_of("<hotkern.Source " + self.name() + ">"); });
}

void bind_artifact(nb::module_ &module) {
    nb::class_<BuildReport>(module, "BuildReport", "What a build did.")
        .def_ro("cache", &BuildReport::cache, "Whether it was a hit, a miss or a bypass.")
        .def_prop_ro(
            "reason", [](const BuildReport &self) { return text_of(self.reason); },
            "Why it was a miss or a bypass; empty for a hit.")
        .def_ro("key", &BuildReport::key, "32 hex digits, as `hotkern cache show` takes them.")
        .def_ro("milliseconds", &BuildReport::milliseconds, "The time from the source's name to the loaded program.")
        .def("__repr__", [](const BuildReport &self) {
            return nb::str("<hotkern.BuildReport {} in {:.3g} ms{}>")
                .format(self.cache, self.milliseconds, text_of(self.reason.empty() ? "" : ": " + self.reason));
        });

    nb::class_<Artifact>(module, "Artifact", "A compiled program that is loaded nowhere.")
        .def_prop_ro(
            "binary", [](const Artifact &self) { return bytes_of(without_gil([&] { return self.binary(); })); },
            "The cubin, PTX or OpenCL binary.")
        .def_prop_ro("format", &Artifact::format, "Which of those the binary is.")
        .def_prop_ro("signatures", &Artifact::signatures, "The signatures of all its kernels.")
        .def("symbol", &Artifact::symbol, "kernel"_a, "The name under which the binary has a kernel.")
        .def_prop_ro(
            "log", [](const Artifact &self) { return text_of(self.log()); }, "The compiler's warnings.")
        .def_prop_ro(
            "report", [](const Artifact &self) { return self.report(); }, "Whether it was a hit, and if not, why.");

    module.def(
        "compile",
        [](const Source &source, const std::optional<Device> &device, const nb::kwargs &keywords) {
            return interruptibly([=, options = build_options_from(keywords)] {
                return device ? compile(*device, source, options) : compile(source, options);
            });
        },
        "source"_a, "device"_a = nb::none(), "options"_a,
        nb::sig("def compile(source: Source, device: Device | None = None, " HOTKERN_BUILD_KEYWORDS ") -> Artifact"),
        "Compiles, through the cache, for a device or for a CUDA `target`, which needs no GPU. Loads nothing.");
    module.def(
        "render",
        [](const Source &source, const std::optional<Device> &device, const nb::kwargs &keywords) {
            return text_of(interruptibly([=, options = build_options_from(keywords)] {
                return device ? render(*device, source, options) : render(source, options);
            }));
        },
        "source"_a, "device"_a = nb::none(), "options"_a,
        nb::sig("def render(source: Source, device: Device | None = None, " HOTKERN_BUILD_KEYWORDS ") -> str"),
        "What `Program.source` would give, for a device or for a CUDA `target`. Compiles nothing.");
}

void set_constant(const Program &program, const Queue &queue, const std::string &name,
                  const Hinted<"hotkern._core.Array | numpy.typing.ArrayLike"> &values) {
    if (AnyArray array; nb::try_cast(values, array, false))
        return run_without_gil([&] { program.set_constant(queue, name, array); });
    const nb::object host = host_array(values, nb::none());
    const Type &type = type_from(host.attr("dtype"));
    const HostBytes bytes(host);
    wait_for_events({queue.mark()});
    run_without_gil([&] { program.set_constant(queue, name, type, bytes.data(), bytes.size() / type.size); });
}

// These two are plain C slots, since torch.compile looks through those and through no other compiled accessor.

PyObject *attribute_of_kernels(PyObject *object, PyObject *attribute) noexcept try {
    KernelsOfProgram &self = nb::cast<KernelsOfProgram &>(nb::handle(object));
    const auto name = nb::borrow<nb::str>(attribute);
    if (self.found.contains(name))
        return self.get(name).release().ptr();
    PyObject *const member = PyObject_GenericGetAttr(object, attribute);
    if (member != nullptr || PyErr_ExceptionMatches(PyExc_AttributeError) == 0)
        return member;
    PyErr_Clear();
    try {
        return self.get(name).release().ptr();
    } catch (const Error &error) {
        if (nb::cast<bool>(self.names().attr("__contains__")(name)))
            throw;
        PyErr_SetString(PyExc_AttributeError, error.what());
        return nullptr;
    }
} catch (...) {
    return raise_in_python();
}

/// The same object each time, so that a kernel's name always gives the same object too.
PyObject *kernels_of_program(PyObject *object, void *) noexcept try {
    const nb::handle program = object;
    nb::object kernels = nb::getattr(program, "_kernels", nb::none());
    if (kernels.is_none())
        nb::setattr(program, "_kernels", kernels = nb::cast(KernelsOfProgram{nb::cast<Program>(program), {}}));
    return kernels.release().ptr();
} catch (...) {
    return raise_in_python();
}

void bind_kernels_of_program(nb::module_ &module) {
    const PyType_Slot slots[] = {{Py_tp_getattro, reinterpret_cast<void *>(attribute_of_kernels)}, {}};
    using Found = Hinted<"hotkern._core.Kernel">;
    nb::class_<KernelsOfProgram>(module, "Kernels", "A program's kernels: `.name`, `['name']`, or all by iteration.",
                                 nb::type_slots(slots))
        .def("__getitem__", [](KernelsOfProgram &self, const nb::str &name) -> Found { return self.get(name); })
        .def(
            "__iter__", [](const KernelsOfProgram &self) -> Hinted<"collections.abc.Iterator[hotkern._core.Kernel]"> {
                return {nb::iter(nb::cast(self.all()))};
            })
        .def("__contains__",
             [](const KernelsOfProgram &self, const nb::str &name) {
                 return nb::cast<bool>(self.names().attr("__contains__")(name));
             })
        .def("__len__", [](const KernelsOfProgram &self) { return self.names().size(); })
        .def(
            "__dir__", [](const KernelsOfProgram &self) -> Hinted<"list[str]"> { return {self.names()}; });
}

} // namespace

void bind_programs(nb::module_ &module) {
    bind_source(module);
    bind_artifact(module);
    bind_kernels_of_program(module);
    static PyGetSetDef getters[] = {
        {"kernels", kernels_of_program, nullptr, "Its kernels as attributes: `program.kernels.saxpy`.", nullptr}, {}};
    const PyType_Slot slots[] = {{Py_tp_getset, getters}, {}};
    nb::class_<Program>(module, "Program", nb::is_weak_referenceable(), nb::dynamic_attr(), nb::type_slots(slots),
                        "A source that is built and loaded on every device of a context.")
        .def(
            "__init__",
            [](Program *self, const ContextLike &context, nb::handle source, const nb::kwargs &options) {
                if (!nb::isinstance<Source>(source))
                    throw nb::type_error("a Program is made from a Source: use hk.Source.file(path), or "
                                         "hk.Source.opencl(text), .cuda(text) or .portable(text)");
                new (self) Program(
                    build_program(context_from(context), nb::cast<Source>(source), build_options_from(options)));
            },
            "context"_a, "source"_a, "options"_a,
            nb::sig("def __init__(self, context: hotkern._hints.ContextLike, source: Source, " HOTKERN_BUILD_KEYWORDS
                    ") -> None"),
            "Takes the binary from the cache, or compiles and stores it. Raises BuildError. The compiler's warnings "
            "are CompilerWarnings, on a hit too.")
        .def(
            "kernel", [](const Program &self, std::string_view name) { return PythonKernel(self.kernel(name)); },
            "name"_a, "The kernel of that name. Raises ArgumentError, which lists the kernels that there are.")
        .def_prop_ro(
            "context", [](const Program &self) { return self.context(); }, "The context that it is loaded on.")
        .def("artifact", &Program::artifact, "device"_a = 0, "What was compiled for one of the context's devices.")
        .def(
            "source", [](const Program &self, std::size_t device) { return text_of(self.source(device)); },
            "device"_a = 0, "The text that was built: for a portable source, the rendered template.")
        .def(
            "variable",
            [](const Program &self, std::string_view name, const DtypeLike &dtype, std::size_t device) {
                const Type *const type = dtype.is_none() ? nullptr : &type_from(dtype);
                return without_gil(
                    [&] { return type != nullptr ? self.variable(name, *type, device) : self.variable(name, device); });
            },
            "name"_a, "dtype"_a = nb::none(), "device"_a = 0,
            "A `__device__`, `__constant__` or `__managed__` variable as an Array of its type and shape, to read, "
            "write "
            "or pass to kernels. `dtype` is checked against its elements, and gives a struct its fields. Raises "
            "ArgumentError on OpenCL.")
        .def("set_constant", set_constant, "queue"_a, "name"_a, "values"_a,
             "Fills one of the build's `constants`, on the queue's device, from a host or a device array.")
        .def(
            "report", [](const Program &self, std::size_t device) { return self.report(device); }, "device"_a = 0,
            "Whether it was a hit, and if not, why.")
        .def(
            "log", [](const Program &self, std::size_t device) { return text_of(self.log(device)); }, "device"_a = 0,
            "The compiler's warnings.")
        .def(
            "native", [](const Program &self, std::size_t device) { return address_of(self.native(device)); },
            "device"_a = 0, "The `cl_program` or `CUmodule`. It is lent.");
    module.def(
        "flush_cache", [] { run_interruptibly(flush_cache); },
        "Waits until all that was built so far is in the cache. A normal exit does so too; `os._exit` does not.");
}

} // namespace hotkern::python
