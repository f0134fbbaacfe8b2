#include "templates.hpp"

#include "bindings.hpp"
#include "host.hpp"

#include <hotkern/functions.hpp>

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <complex>
#include <utility>

namespace hotkern::python {

namespace {

using TemplateValues = Hinted<"collections.abc.Mapping[str, typing.Any]">;

constexpr int deepest_value = 256;

/// The template's call that Python code runs in. Snippets and modules that the code uses expand there.
thread_local const TemplateCall *current_call = nullptr;

nb::object python_value_of(const TemplateValue &value);

/// The elements of whatever Python can loop over, or a null object.
nb::object listed(nb::handle object) {
    const auto has = [&](const char *method) { return nb::hasattr(object.type(), method); };
    if (!has("__iter__") && !has("__getitem__"))
        return {};
    // An endless iterator is cut where a render has passed its limit anyway.
    constexpr std::size_t most_elements = (std::size_t{1} << 22) + 1;
    const std::size_t count =
        !has("__iter__") && has("__len__") ? std::min(nb::len(object), most_elements) : most_elements;
    return nb::list(imported("itertools", "islice")(object, count));
}

/// Any Python object, as templates see it.
class PythonObject : public TemplateObject {
public:
    explicit PythonObject(nb::handle object)
        : object_(keep(object)), context_(copy_of_context()), description_("a Python " + type_name_of(object)) {}

    nb::handle object() const { return object_.get(); }

    std::string description() const override { return description_; }

    std::optional<TemplateValue> attribute(std::string_view name) const override {
        return unless_raises(PyExc_AttributeError, [&] { return nb::getattr(object(), text_of(name)); });
    }

    std::optional<TemplateValue> item(const TemplateValue &key) const override {
        return unless_raises(PyExc_LookupError, [&] {
            return nb::hasattr(object(), "__getitem__") ? nb::object(object()[python_value_of(key)]) : nb::object();
        });
    }

    std::optional<TemplateValue> call(const TemplateCall &call) const override {
        return within(call, [&] {
            if (PyCallable_Check(object().ptr()) == 0)
                return nb::object();
            nb::list arguments;
            nb::dict keywords;
            for (const TemplateValue &argument : call.arguments())
                arguments.append(python_value_of(argument));
            for (const NamedValue &keyword : call.keywords())
                keywords[text_of(keyword.name)] = python_value_of(keyword.value);
            return object()(*arguments, **keywords);
        });
    }

    /// Only of a class with its own `__str__`: the default holds an address, which would make every build a miss.
    std::optional<TemplateValue> text(const TemplateCall &call) const override {
        return within(call, [&] {
            const bool has_own =
                !nb::getattr(object().type(), "__str__").is(nb::getattr(nb::handle(&PyBaseObject_Type), "__str__"));
            return has_own ? nb::object(nb::str(object())) : nb::object();
        });
    }

    std::optional<std::vector<TemplateValue>> elements() const override {
        const auto list = unless_raises(nullptr, [&] { return listed(object()); });
        return list ? std::optional(list->as_list()) : std::nullopt;
    }

    bool is_true() const override {
        return with_gil([&] { return static_cast<bool>(nb::bool_(object())); });
    }

    bool equals(const TemplateValue &other) const override {
        return with_gil([&] { return object().equal(python_value_of(other)); });
    }

private:
    /// `work` gives a null object, or raises `absent`, for what the object lacks.
    std::optional<TemplateValue> unless_raises(PyObject *absent, const std::function<nb::object()> &work) const {
        std::optional<TemplateValue> value;
        call_into_python_in(context_, [&] {
            try {
                if (const nb::object result = work())
                    value = template_value_from(result);
            } catch (const nb::python_error &error) {
                if (absent == nullptr || !error.matches(absent))
                    throw;
            }
        });
        return value;
    }

    std::optional<TemplateValue> within(const TemplateCall &call, const std::function<nb::object()> &work) const {
        struct Scope {
            const TemplateCall *outer;
            ~Scope() { current_call = outer; }
        } const scope{std::exchange(current_call, &call)};
        return unless_raises(nullptr, work);
    }

    Kept object_;
    Kept context_; ///< For a build in the background
    std::string description_;
};

nb::object python_integer_of(const TemplateValue &value) {
    return value.as_real() < 0 ? nb::int_(value.as_integer()) : nb::int_(value.as_unsigned());
}

nb::object python_value_of(const TemplateValue &value) {
    using Kind = TemplateValue::Kind;
    switch (value.kind()) {
    case Kind::none:
        return nb::none();
    case Kind::boolean:
        return nb::bool_(value.as_bool());
    case Kind::integer:
        return python_integer_of(value);
    case Kind::real:
        return nb::float_(value.as_real());
    case Kind::complex:
        return nb::cast(std::complex(value.as_complex().first, value.as_complex().second));
    case Kind::text:
        return text_of(value.as_text());
    case Kind::type:
        return dtype_of(value.as_type());
    case Kind::list: {
        nb::list list;
        for (const TemplateValue &element : value.as_list())
            list.append(python_value_of(element));
        return value.is_tuple() ? nb::object(nb::tuple(list)) : nb::object(list);
    }
    case Kind::record: {
        nb::dict record;
        for (const NamedValue &field : value.as_record())
            record[text_of(field.name)] = python_value_of(field.value);
        return record;
    }
    default:
        const auto *own = dynamic_cast<const PythonObject *>(value.as_object().get());
        return own != nullptr ? nb::borrow(own->object()) : nb::cast(value);
    }
}

TemplateValue integer_value_from(nb::handle object) {
    if (std::int64_t number = 0; nb::try_cast(object, number))
        return number;
    if (std::uint64_t number = 0; nb::try_cast(object, number))
        return number;
    throw ArgumentError("a template's integer value must fit 64 bits");
}

std::optional<TemplateValue> numpy_value_from(nb::handle object) {
    const nb::object numpy = nb::steal(PyImport_GetModule(nb::str("numpy").ptr()));
    if (!numpy)
        return std::nullopt;
    const auto is = [&](const char *name) { return nb::isinstance(object, nb::getattr(numpy, name)); };
    if (is("dtype") ||
        (object.is_type() && PyObject_IsSubclass(object.ptr(), nb::getattr(numpy, "generic").ptr()) == 1))
        return TemplateValue(type_from(object));
    if (is("float32"))
        return TemplateValue(nb::cast<float>(object));
    if (is("complex64"))
        return TemplateValue(nb::cast<std::complex<float>>(object.attr("item")()));
    if (is("integer") || is("bool_") || is("float16"))
        return template_value_from(object.attr("item")());
    return std::nullopt;
}

bool has_only_text_keys(nb::handle mapping) {
    const nb::list keys(mapping);
    return std::all_of(keys.begin(), keys.end(), [](nb::handle key) { return nb::isinstance<nb::str>(key); });
}

TemplateValue value_at_depth(nb::handle object, int depth) {
    if (depth > deepest_value)
        throw ArgumentError("a template's value is nested more than 256 deep, or holds itself");
    if (object.is_none())
        return {};
    if (nb::isinstance<nb::bool_>(object))
        return nb::cast<bool>(object);
    if (nb::isinstance<nb::int_>(object))
        return integer_value_from(object);
    if (nb::isinstance<nb::float_>(object))
        return nb::cast<double>(object);
    if (PyComplex_Check(object.ptr()))
        return nb::cast<std::complex<double>>(object);
    if (nb::isinstance<nb::str>(object))
        return text_from(object, "a template's value");
    if (nb::isinstance<TemplateValue>(object))
        return nb::cast<TemplateValue>(object);
    if (PyList_CheckExact(object.ptr()) || PyTuple_CheckExact(object.ptr())) {
        std::vector<TemplateValue> elements;
        for (const nb::handle element : object)
            elements.push_back(value_at_depth(element, depth + 1));
        return PyTuple_CheckExact(object.ptr()) ? TemplateValue::tuple(std::move(elements))
                                                : TemplateValue::list(std::move(elements));
    }
    if (PyDict_CheckExact(object.ptr()) && has_only_text_keys(object)) {
        std::vector<NamedValue> fields;
        for (const auto &[name, value] : nb::borrow<nb::dict>(object))
            fields.push_back({text_from(name, "a key of a template's value"), value_at_depth(value, depth + 1)});
        return TemplateValue::record(std::move(fields));
    }
    const std::optional<TemplateValue> converted = numpy_value_from(object);
    return converted ? *converted : TemplateValue(std::make_shared<PythonObject>(object));
}

const TemplateCall &call_in_progress() {
    if (current_call == nullptr)
        throw ArgumentError(
            "a snippet or a module can be expanded only in a template, or in a function that one calls");
    return *current_call;
}

/// Snippet and Module.
template <class Piece>
void bind_piece(nb::module_ &module, const char *class_name, const char *documentation) {
    const auto options_from = [](const std::string &name, const std::vector<std::string> &parameters,
                                 nb::handle values) {
        return TemplateOptions{name, parameters,
                               values.is_none() ? std::vector<NamedValue>() : named_values_from(values)};
    };
    nb::class_<Piece, TemplateValue>(module, class_name, documentation)
        .def(
            "__init__",
            [=](Piece *self, const std::string &text, const std::string &name,
                const std::vector<std::string> &parameters, const TemplateValues &values) {
                const nb::object frame = imported("sys", "_getframe")();
                const HostPlace place{path_from(frame.attr("f_code").attr("co_filename")),
                                      nb::cast<unsigned>(frame.attr("f_lineno"))};
                new (self) Piece(text, options_from(name, parameters, values), place);
            },
            "text"_a, nb::kw_only(), "name"_a = "", "parameters"_a = nb::tuple(), "values"_a = nb::none(),
            "It sees its `parameters`, its `values` and `device_params`, and nothing of the template that uses it.")
        .def_static(
            "file",
            [=](const PathLike &path, const std::string &name, const std::vector<std::string> &parameters,
                const TemplateValues &values) {
                return Piece::file(path_from(path), options_from(name, parameters, values));
            },
            "path"_a, nb::kw_only(), "name"_a = "", "parameters"_a = nb::tuple(), "values"_a = nb::none(),
            "The file is read at each build.");
}

TemplateValue literal_from(const ArrayLike &value, const DtypeLike &dtype) {
    const nb::object host = host_array(value, dtype);
    const Type &type = type_from(host.attr("dtype"));
    const HostBytes bytes(host);
    return nb::cast<int>(host.attr("ndim")) == 0 ? literal(type, bytes.data())
                                                 : literal(type, bytes.data(), bytes.size() / type.size);
}

void bind_builtin_modules(nb::module_ &module) {
    struct Functions {};
    nb::class_<Functions> bound(
        module, "functions",
        "Built-in modules for any mix of integer, real and complex dtypes. Each is one function, "
        "called as `${mul}(a, b)`. Its result has the type `out`, or else `result_type`.");
    const auto optional_type = [](nb::handle dtype) { return dtype.is_none() ? nullptr : &type_from(dtype); };
    const auto types_in = [](const nb::args &dtypes) {
        std::vector<const Type *> types;
        for (const nb::handle dtype : dtypes)
            types.push_back(&type_from(dtype));
        return types;
    };
    const auto add_unary = [&](const char *name, Module (*make)(const Type &), const char *documentation) {
        bound.def_static(
            name, [=](const DtypeLike &dtype) { return make(type_from(dtype)); }, "dtype"_a, documentation);
    };
    const auto add_binary = [&](const char *name, auto *make, const char *documentation) {
        bound.def_static(
            name,
            [=](const DtypeLike &left, const DtypeLike &right, const DtypeLike &out) {
                return make(type_from(left), type_from(right), optional_type(out));
            },
            "left"_a, "right"_a, nb::kw_only(), "out"_a = nb::none(), documentation);
    };
    const auto add_variadic = [&](const char *name, auto *make, const char *documentation) {
        bound.def_static(
            name,
            [=](const nb::args &dtypes, const DtypeLike &out) { return make(types_in(dtypes), optional_type(out)); },
            "dtypes"_a, "out"_a = nb::none(), documentation);
    };
    bound.def_static(
        "result_type", [=](const nb::args &dtypes) { return dtype_of(functions::result_type(types_in(dtypes))); },
        "As C promotes numbers; complex if any operand is.");
    bound.def_static(
        "cast",
        [](const DtypeLike &from, const DtypeLike &to) { return functions::cast(type_from(from), type_from(to)); },
        "source"_a, "target"_a, "Its argument as `target`.");
    add_variadic("add", functions::add, "The sum.");
    add_variadic("mul", functions::mul, "The product.");
    add_binary("div", functions::div, "Integers divide as in C, unless `out` is real or complex.");
    add_binary("pow", functions::pow, "An integer exponent leaves the base's type as it is.");
    add_unary("conj", functions::conj, "The complex conjugate.");
    add_unary("norm", functions::norm, "The squared magnitude.");
    add_unary("exp", functions::exp, "Of a real or complex number.");
    add_unary("polar", functions::polar, "`(rho, theta)` of this real type to a complex number.");
    add_unary("polar_unit", functions::polar_unit, "`theta` of this real type to the complex number of magnitude one.");
}

} // namespace

TemplateValue template_value_from(nb::handle object) {
    return value_at_depth(object, 0);
}

std::vector<NamedValue> named_values_from(nb::handle values) {
    if (!nb::hasattr(values, "items"))
        throw nb::type_error(("a template's values must be a mapping, not " + type_name_of(values)).c_str());
    std::vector<NamedValue> named;
    for (const nb::handle entry : values.attr("items")())
        named.push_back({cast_as<std::string>(entry[0], "a value's name", "text"), template_value_from(entry[1])});
    return named;
}

void bind_templates(nb::module_ &module) {
    nb::class_<TemplateValue>(module, "TemplateValue",
                              "A snippet, a module or a literal. In a function that a template calls, it can be "
                              "called, and `str` of it gives what `${...}` would.")
        .def("__call__",
             [](const TemplateValue &self, const nb::args &arguments, const nb::kwargs &keywords) -> Anything {
                 return python_value_of(call_in_progress().call(self, template_value_from(arguments).as_list(),
                                                                named_values_from(keywords)));
             })
        .def("__str__", [](nb::pointer_and_handle<TemplateValue> self) {
            return current_call != nullptr ? text_of(current_call->text(*self.p)) : nb::repr(self.h);
        });
    bind_piece<Snippet>(module, "Snippet", "A template that is expanded where it is used: `${snippet(a, b)}`.");
    bind_piece<Module>(module, "Module",
                       "A template that is put at file level once. It starts its global names with `${prefix}`, which "
                       "is also what `${module}` and `${module(a, b)}` give.");
    module.def("literal", literal_from, "value"_a, "dtype"_a = nb::none(),
               "A value that a template writes as an exact C literal; an array or a struct as an initialiser.");
    bind_builtin_modules(module);
}

} // namespace hotkern::python
