#include "options.hpp"

#include "templates.hpp"

namespace hotkern::python {

namespace {

nb::object pairs_of(nb::handle mapping) {
    return nb::hasattr(mapping, "items") ? mapping.attr("items")() : nb::borrow(mapping);
}

/// A NumPy integer has a type. Python's own takes the first of `int`, `long` and `unsigned long` that holds it.
Define integer_define(const std::string &name, nb::handle value) {
    const nb::int_ number(value);
    const Scalar scalar = nb::hasattr(value, "dtype") && !nb::isinstance<nb::int_>(value)
                              ? type_from(value.attr("dtype")).scalar
                              : Scalar::none;
    if (scalar == Scalar::i32)
        return {name, nb::cast<std::int32_t>(number)};
    if (scalar == Scalar::u32)
        return {name, nb::cast<std::uint32_t>(number)};
    if (std::int64_t wide = 0; scalar != Scalar::u64 && nb::try_cast(number, wide))
        return scalar != Scalar::i64 && wide != INT64_MIN ? Define(name, std::to_string(wide)) : Define(name, wide);
    if (std::uint64_t large = 0; nb::try_cast(number, large))
        return {name, large};
    throw ArgumentError("the define " + name +
                        " is an integer that 64 bits cannot hold. Give it as a float or as text");
}

Define define_from(nb::handle name_object, nb::handle value) {
    auto name = cast_as<std::string>(name_object, "a define's name", "text");
    if (value.is_none())
        return {name};
    if (nb::isinstance<nb::str>(value))
        return {name, text_from(value, "the define " + name)};
    if (PyIndex_Check(value.ptr()) != 0)
        return integer_define(name, value);
    if (nb::isinstance<nb::float_>(value))
        return {name, nb::cast<double>(value)};
    if (nb::isinstance(value, imported("numpy", "float32")))
        return {name, static_cast<float>(nb::cast<double>(value))};
    if (nb::isinstance(value, imported("numpy", "bool_")))
        return {name, static_cast<bool>(nb::bool_(value))};
    throw nb::type_error(("the define " + name + " must be text or a number, not " + type_name_of(value)).c_str());
}

std::vector<std::string> texts_from(nb::handle texts, std::string_view what) {
    if (nb::isinstance<nb::str>(texts))
        return {text_from(texts, what)};
    return cast_as<std::vector<std::string>>(texts, what, "a list of texts");
}

/// From `(shape, dtype)`, or from an array like the one that it will hold.
ConstantArray constant_array_from(nb::handle name, nb::handle like) {
    const bool is_array = nb::hasattr(like, "dtype");
    if (!is_array && !(nb::isinstance<nb::tuple>(like) && nb::len(like) == 2))
        throw nb::type_error("a constant array is described by (shape, dtype), or by an array");
    return {cast_as<std::string>(name, "a constant array's name", "text"),
            &type_from(is_array ? nb::object(like.attr("dtype")) : nb::object(like[1])),
            size_of(shape_from(is_array ? nb::object(like.attr("shape")) : nb::object(like[0])))};
}

/// From one source or path, or several.
std::vector<Source> sources_from(nb::handle sources) {
    const auto is_one = [](nb::handle item) {
        return nb::isinstance<Source>(item) || nb::isinstance<nb::str>(item) || nb::hasattr(item, "__fspath__");
    };
    std::vector<Source> list;
    for (const nb::handle item : is_one(sources) ? nb::make_tuple(sources) : nb::borrow(sources)) {
        if (!is_one(item))
            throw nb::type_error(("link takes sources and paths, not " + type_name_of(item) +
                                  ". For compiled code in memory, use hk.Source.object(bytes)")
                                     .c_str());
        list.push_back(nb::isinstance<Source>(item) ? nb::cast<Source>(item) : Source::file(path_from(item)));
    }
    return list;
}

void set_option(BuildOptions &options, std::string_view name, nb::handle value) {
    if (name == "defines")
        options.defines = defines_from(value);
    else if (name == "include_folders")
        options.include_folders = paths_from(value);
    else if (name == "headers")
        options.headers = headers_from(value);
    else if (name == "options")
        options.options = compiler_options_from(value);
    else if (name == "fast_math")
        options.fast_math = cast_as<bool>(value, name, "True or False");
    else if (name == "instances")
        options.instances = texts_from(value, name);
    else if (name == "structs")
        for (const nb::handle dtype : value)
            options.structs.push_back(&type_from(dtype));
    else if (name == "target")
        options.target = cast_as<std::string>(value, name, "text such as 'sm_90'");
    else if (name == "cache_folder")
        options.cache_folder = path_from(value);
    else if (name == "cache_mode")
        options.cache_mode = cast_as<CacheMode>(value, name, "one of the texts 'on', 'off', 'read-only' and 'require'");
    else if (name == "configuration")
        options.configuration = cast_as<Configuration>(value, name, "a Configuration");
    else if (name == "values")
        options.values = named_values_from(value);
    else if (name == "arguments")
        options.arguments = template_value_from(nb::list(value)).as_list();
    else if (name == "prelude")
        options.prelude = cast_as<bool>(value, name, "True or False");
    else if (name == "keep_folder")
        options.keep_folder = path_from(value);
    else if (name == "link")
        options.link = sources_from(value);
    else if (name == "lto")
        options.lto = cast_as<bool>(value, name, "True or False");
    else if (name == "compiler")
        options.compiler = cast_as<std::string>(value, name, "the text 'nvrtc' or 'nvcc'");
    else if (name == "constants")
        for (const nb::handle entry : pairs_of(value))
            options.constants.push_back(constant_array_from(entry[0], entry[1]));
    else
        throw nb::type_error(nb::str("a build has no option {!r}. It takes {}")
                                 .format(name, nb::str(", ").attr("join")(
                                                   imported("hotkern._hints", "BuildOptions").attr("__annotations__")))
                                 .c_str());
}

} // namespace

std::vector<Define> defines_from(nb::handle defines) {
    std::vector<Define> list;
    if (nb::isinstance<nb::str>(defines))
        throw nb::type_error("defines must be a mapping or a list, such as {'BLOCK': 256}");
    for (const nb::handle entry : pairs_of(defines))
        list.push_back(nb::isinstance<nb::str>(entry) ? define_from(entry, nb::none())
                                                      : define_from(entry[0], entry[1]));
    return list;
}

std::vector<Header> headers_from(nb::handle headers) {
    std::vector<Header> list;
    for (const nb::handle entry : headers.attr("items")())
        list.push_back({cast_as<std::string>(entry[0], "a header's name", "text"),
                        cast_as<std::string>(entry[1], "a header", "text")});
    return list;
}

std::vector<std::string> paths_from(nb::handle paths) {
    if (nb::isinstance<nb::str>(paths) || nb::isinstance<nb::bytes>(paths) || nb::hasattr(paths, "__fspath__"))
        return {path_from(paths)};
    std::vector<std::string> list;
    for (const nb::handle path : paths)
        list.push_back(path_from(path));
    return list;
}

std::vector<std::string> compiler_options_from(nb::handle options) {
    return texts_from(nb::isinstance<nb::str>(options) ? imported("shlex", "split")(options) : nb::borrow(options),
                      "options");
}

BuildOptions build_options_from(const nb::dict &keywords) {
    BuildOptions options;
    for (const auto &[name, value] : keywords)
        if (!value.is_none())
            set_option(options, nb::cast<std::string_view>(name), value);
    return options;
}

Context context_from(nb::handle context) {
    return nb::cast<Context>(nb::isinstance<Context>(context) ? nb::borrow(context)
                                                              : imported("hotkern._interop", "as_context")(context));
}

Program build_program(const Context &context, const Source &source, const BuildOptions &options) {
    // A hit takes about as long as starting the thread that makes a build interruptible.
    Program program;
    try_without_python([&] { program = detail::program_at_once(context, source, options); });
    if (program)
        return program;
    imported("hotkern._processes", "flush_when_a_child_ends")();
    return interruptibly([=] { return Program(context, source, options); });
}

} // namespace hotkern::python
