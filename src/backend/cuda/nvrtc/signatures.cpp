#include "backend/cuda/nvrtc/signatures.hpp"

#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>
#include <span>

namespace hotkern::backend::cuda {

namespace {

struct FoundKernel {
    const EntryPoint *entry;
    std::string name;
    bool is_instance = false; ///< The request names it
    std::optional<std::vector<Parameter>> parameters{};
};

void take_parameters(FoundKernel &kernel, const ReflectionResults &results, const std::vector<std::size_t> &indices) {
    for (const std::size_t index : indices)
        if (auto parameters = read_parameters(results, index); parameters && fits(*parameters, *kernel.entry)) {
            kernel.parameters = std::move(parameters);
            return;
        }
}

/// A demangled function, such as "void scale<float>(float*, int)", in its parts. Empty if it cannot be demangled.
struct Demangled {
    explicit Demangled(const std::string &symbol) {
        std::string text = function_name(symbol).is_mangled ? demangle(symbol) : "";
        text.erase(0, text.starts_with("void ") ? 5 : 0);
        int depth = 0;
        for (std::size_t at = text.size(); at-- > 0;) {
            depth += text[at] == ')' ? 1 : text[at] == '(' ? -1 : 0;
            if (depth == 0) {
                name = text.substr(0, at);
                parameters = text.substr(at);
                return;
            }
        }
    }

    std::string name;
    std::string parameters; ///< With their parentheses
};

std::string name_in_source(const std::string &symbol) {
    const FunctionName name = function_name(symbol);
    if (!name.is_template)
        return name.qualified;
    const Demangled demangled(symbol);
    return demangled.name.empty() ? symbol : demangled.name;
}

/// Any program that includes CUB has one of its kernels, and host code that calls CUB or Thrust has many.
bool is_library_detail(const std::string &symbol) {
    const std::string name = function_name(symbol).qualified;
    return name.starts_with("cub::") || name.starts_with("thrust::");
}

/// Reflects on the kernels that the build's reflection missed. There are two ways to name each, and either may fail to
/// compile.
class LateReflection {
public:
    LateReflection(const TranslationUnit &unit, const Declarations &declarations)
        : unit_(unit), declarations_(declarations) {}

    void reflect(std::vector<FoundKernel> &kernels) const {
        for (const bool is_first_way : {true, false}) {
            std::vector<FoundKernel *> open;
            for (FoundKernel &kernel : kernels)
                if (!kernel.parameters)
                    open.push_back(&kernel);
            if (!open.empty())
                reflect(open, is_first_way);
        }
    }

private:
    std::vector<std::size_t> add_queries(const FoundKernel &kernel, bool is_first_way, Reflection &reflection) const {
        const FunctionName name = function_name(kernel.entry->symbol);
        if (!name.is_mangled && is_first_way) { // extern "C" hides the namespace
            std::vector<std::size_t> indices{reflection.about_possible_kernel("", name.qualified)};
            for (const std::string &scope : declarations_.namespaces)
                indices.push_back(reflection.about_possible_kernel(scope, name.qualified));
            return indices;
        }
        if (!name.is_mangled) // it may overload one of CUDA's own functions, such as `all`, and those return a value
            return {reflection.about_parameters("decltype(__hotkern_void_one(::" + kernel.name + "))")};
        // A plain function's symbol spells out its types, and so tells overloads apart. A template's may not.
        const Demangled demangled(kernel.entry->symbol);
        if (!demangled.parameters.empty() && name.is_template != is_first_way)
            return {reflection.about_parameters("void" + demangled.parameters)};
        return {reflection.about_parameters("decltype(" + kernel.name + ')')};
    }

    /// One query that does not compile fails the whole round, which is then tried in halves.
    void reflect(std::span<FoundKernel *> kernels, bool is_first_way) const {
        Reflection reflection;
        std::vector<std::vector<std::size_t>> indices;
        for (const FoundKernel *kernel : kernels)
            indices.push_back(add_queries(*kernel, is_first_way, reflection));
        const Output output = unit_.reflect(reflection);
        if (output.succeeded) {
            for (std::size_t i = 0; i < kernels.size(); ++i)
                take_parameters(*kernels[i], output.lowered, indices[i]);
        } else if (kernels.size() > 1) {
            reflect(kernels.first(kernels.size() / 2), is_first_way);
            reflect(kernels.subspan(kernels.size() / 2), is_first_way);
        }
    }

    const TranslationUnit &unit_;
    const Declarations &declarations_;
};

/// For a kernel that cannot be named in C++: the binary still tells sizes, and the symbol may tell pointers.
std::vector<Parameter> parameters_from_binary(const EntryPoint &entry) {
    const std::string list = Demangled(entry.symbol).parameters;
    std::vector<std::string> types = split_list(list.empty() ? "" : list.substr(1, list.size() - 2));
    types.resize(types.size() == entry.parameters.size() ? types.size() : 0);
    types.resize(entry.parameters.size());
    std::vector<Parameter> parameters;
    for (std::size_t i = 0; i < types.size(); ++i) {
        const auto [size, alignment] = entry.parameters[i];
        if (std::optional<Parameter> number = number_parameter(types[i]))
            parameters.push_back(std::move(*number));
        else if (types[i].ends_with('*') && size == 8)
            parameters.push_back({"", ParameterKind::buffer, types[i].ends_with(" const*"), {}, ""});
        else
            parameters.push_back(
                {"", ParameterKind::value, false, {TypeKind::structure, Scalar::none, 0, size, alignment}, types[i]});
    }
    return parameters;
}

void tell_overloads_apart(std::vector<FoundKernel> &kernels) {
    std::map<std::string, int> uses;
    for (const FoundKernel &kernel : kernels)
        ++uses[kernel.name];
    for (FoundKernel &kernel : kernels)
        if (uses[kernel.name] > 1)
            kernel.name += Demangled(kernel.entry->symbol).parameters;
}

} // namespace

SignatureFinder::SignatureFinder(const CompileRequest &request)
    : request_(request), declarations_(find_declarations(request)) {
    const bool are_all_numbers = std::all_of(declarations_.kernels.begin(), declarations_.kernels.end(),
                                             [](const Declaration &kernel) { return kernel.takes_only_numbers; });
    const auto expect = are_all_numbers ? Reflection::Expect::numbers : Reflection::Expect::anything;
    std::set<std::string> done;
    for (const Declaration &kernel : declarations_.kernels)
        if (kernel.is_template) // `decltype` cannot name it, nor a function that it overloads
            done.insert(kernel.qualified());
    for (const Declaration &kernel : declarations_.kernels) {
        if (support::contains(kernel.name, "*") || !done.insert(kernel.qualified()).second)
            continue;
        // A kernel in an unnamed namespace gets no fallback declaration, which would make its name ambiguous.
        guesses_.push_back({kernel.qualified(), kernel.name,
                            kernel.is_in_unnamed_namespace
                                ? reflection_.about_parameters("decltype(::" + kernel.qualified() + ')', expect)
                                : reflection_.about_possible_kernel(kernel.scope, kernel.name, expect)});
    }
    guess_variables();
    for (const std::string &instance : request.instances)
        guesses_.push_back({instance, "", reflection_.about_parameters("decltype(" + instance + ')')});
}

void SignatureFinder::drop_reflection() {
    reflection_ = {};
    guesses_.clear();
    variable_guesses_.clear();
}

std::vector<std::size_t> SignatureFinder::indices_for(const EntryPoint &entry, const std::string &instance) const {
    const FunctionName name = function_name(entry.symbol);
    std::vector<std::size_t> indices;
    for (const Guess &guess : guesses_) {
        const bool is_about_it = !instance.empty() ? guess.qualified == instance
                                 : name.is_mangled ? guess.qualified == name.qualified && !name.is_template
                                                   : guess.last_name == name.qualified;
        if (is_about_it)
            indices.push_back(guess.index);
    }
    return indices;
}

std::vector<KernelEntry> SignatureFinder::kernels(const TranslationUnit &unit, const Output &built) const {
    const std::vector<EntryPoint> entries = entry_points(built.ptx);
    const auto instance_symbols = std::span(built.lowered).last(request_.instances.size());
    std::vector<FoundKernel> found;
    for (const EntryPoint &entry : entries)
        if (std::find(instance_symbols.begin(), instance_symbols.end(), entry.symbol) == instance_symbols.end() &&
            !is_library_detail(entry.symbol))
            found.push_back({&entry, name_in_source(entry.symbol)});
    std::set<std::string_view> listed;
    for (std::size_t i = 0; i < request_.instances.size(); ++i) {
        const std::string &instance = request_.instances[i];
        const auto entry = std::find_if(entries.begin(), entries.end(),
                                        [&](const EntryPoint &each) { return each.symbol == instance_symbols[i]; });
        if (entry == entries.end())
            throw CompileFailure("the instance \"" + instance + "\" is not a kernel that the source defines\n");
        if (listed.insert(instance).second)
            found.push_back({&*entry, instance, true});
    }

    for (FoundKernel &kernel : found) {
        if (kernel.entry->parameters.empty())
            kernel.parameters.emplace();
        else
            take_parameters(kernel, built.lowered, indices_for(*kernel.entry, kernel.is_instance ? kernel.name : ""));
    }
    LateReflection(unit, declarations_).reflect(found);
    tell_overloads_apart(found);

    std::vector<KernelEntry> kernels;
    for (FoundKernel &kernel : found) {
        std::vector<Parameter> parameters =
            kernel.parameters ? std::move(*kernel.parameters) : parameters_from_binary(*kernel.entry);
        const std::vector<std::string> names =
            declarations_.parameter_names(function_name(kernel.entry->symbol).qualified, parameters.size());
        for (std::size_t i = 0; i < parameters.size(); ++i)
            parameters[i].name = names[i];
        kernels.push_back({{kernel.name, std::move(parameters)}, kernel.entry->symbol});
    }
    if (request_.stage == Stage::object)
        add_declared_kernels(built, kernels);
    return kernels;
}

void SignatureFinder::add_declared_kernels(const Output &built, std::vector<KernelEntry> &kernels) const {
    for (const Guess &guess : guesses_) {
        const auto defines_it = [&](const KernelEntry &kernel) { return kernel.symbol == guess.last_name; };
        std::optional<std::vector<Parameter>> parameters = read_parameters(built.lowered, guess.index);
        if (guess.last_name.empty() || !parameters || std::any_of(kernels.begin(), kernels.end(), defines_it))
            continue;
        const std::vector<std::string> names = declarations_.parameter_names(guess.last_name, parameters->size());
        for (std::size_t i = 0; i < names.size(); ++i)
            (*parameters)[i].name = names[i];
        kernels.push_back({{guess.last_name, std::move(*parameters)}, guess.last_name, KernelEntry::elsewhere});
    }
}

bool fits(const std::vector<Parameter> &parameters, const EntryPoint &entry) {
    return std::equal(parameters.begin(), parameters.end(), entry.parameters.begin(), entry.parameters.end(),
                      [](const Parameter &parameter, const EntryPoint::Slot &slot) {
                          return slot.size == (parameter.kind == ParameterKind::value ? parameter.type.size : 8);
                      });
}

std::optional<KernelEntry> kernel_from_binary(const EntryPoint &entry) {
    if (is_library_detail(entry.symbol))
        return {};
    return KernelEntry{{name_in_source(entry.symbol), parameters_from_binary(entry)}, entry.symbol};
}

std::vector<Layout> find_layouts(const TranslationUnit &unit, const std::vector<LayoutQuery> &queries) {
    // A type's name may be hidden or missing, and a kernel's may be overloaded or lack its namespace.
    std::string first_log;
    for (const bool by_type_name : {true, false}) {
        Reflection reflection;
        std::vector<std::size_t> indices;
        indices.reserve(queries.size());
        for (const LayoutQuery &query : queries)
            indices.push_back(reflection.about_members(by_type_name && !query.type_name.empty()
                                                           ? query.type_name
                                                           : Reflection::parameter_type(query.kernel, query.parameter),
                                                       query.members));
        const Output output = unit.reflect(reflection);
        if (output.succeeded) {
            std::vector<Layout> layouts;
            layouts.reserve(queries.size());
            for (std::size_t i = 0; i < queries.size(); ++i)
                layouts.push_back(read_layout(output.lowered, indices[i], queries[i].members.size()));
            return layouts;
        }
        first_log = by_type_name ? output.log : first_log;
    }
    throw CompileFailure(tidy_log(first_log));
}

} // namespace hotkern::backend::cuda
