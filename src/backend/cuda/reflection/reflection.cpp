#include "backend/cuda/reflection/reflection.hpp"

#include "backend/cuda/nvrtc/standard_headers.hpp"
#include "backend/cuda/reflection/symbols.hpp"
#include "scanner/lexer.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <charconv>

namespace hotkern::backend::cuda {

namespace {

// A type is described by three numbers: its size, its alignment, and flags, which are
//   scalar (hotkern::Scalar) + 16 * lanes + 256 * is a pointer + 512 * points to const + 1024 * is local
// Dynamic local memory is a parameter of the prelude's type hotkern_local<T>, which holds an offset.
// A list of the types themselves gives their names. The text is C++11, with enumerators for constants, since
// static members would get a place in the cubin. Name expressions see the user's macros, so they use only the reserved
// names at its end.
constexpr std::string_view templates = R"(
template <class> struct hotkern_local;
namespace __hotkern {
typedef unsigned long long U;
template <class...> struct L {};
template <U...> struct N {};
template <class T> struct Is { typedef T t; };
template <U V> struct Value { enum : U { v = V }; };
template <class T> struct Bare : Is<T> {};
template <class T> struct Bare<const T> : Is<T> {};
template <class T> struct Bare<volatile T> : Is<T> {};
template <class T> struct Bare<const volatile T> : Is<T> {};
template <class T> struct Bare<T &> : Bare<T> {};
template <class T> struct Cell : Is<T> {};
template <class T> struct Cell<T[]> : Cell<T> {};
template <class T, decltype(sizeof 0) K> struct Cell<T[K]> : Cell<T> {};
template <class T> struct Const : Value<0> {};
template <class T> struct Const<const T> : Value<512> {};
template <class T> struct Pointee : Bare<typename Cell<T>::t>, Value<256 + Const<typename Cell<T>::t>::v> {};
template <class T> struct Subject : Bare<T>, Value<0> {};
template <class T> struct Subject<T *> : Pointee<T> {};
template <class T> struct Subject<T &> : Pointee<T> {};
template <class T> struct Subject<hotkern_local<T>> : Bare<typename Cell<T>::t>, Value<1024> {};
template <class R, class... A> struct Subject<R (*)(A...)> : Is<R (*)(A...)>, Value<0> {};
template <class T> struct Whole : Value<2 + 2 * (sizeof(T) == 8 ? 3 : sizeof(T) / 2) + (T(-1) > T(0))> {};
template <class T, class = void> struct Number : Value<0> {};
template <class T> struct Number<T, decltype(void(static_cast<char (*)[!__is_class(T) && !__is_union(T) &&
    !__is_enum(T) && sizeof(T) <= 8]>(0)), void(T() % T()))> : Whole<T> {};
template <> struct Number<bool> : Value<1> {};
template <> struct Number<char> : Value<2> {};
template <> struct Number<float> : Value<12> {};
template <> struct Number<double> : Value<13> {};
template <class T> struct Number<T *> : Value<9> {};
template <class T, bool = __is_enum(T)> struct Code : Number<T> {};
template <class T> struct Code<T, true> : Number<__underlying_type(T)> {};
template <class T> __device__ auto named(T *p, int) -> decltype((void)p->x, (void)p->y, (void)p->z, (void)p->w, Value<4>());
template <class T> __device__ auto named(T *p, long) -> decltype((void)p->x, (void)p->y, (void)p->z, Value<3>());
template <class T> __device__ auto named(T *p, ...) -> decltype((void)p->x, (void)p->y, Value<2>());
template <class T, class = void> struct Shape : Value<Code<T>::v + (Code<T>::v != 0) * 16> {};
template <class T> struct Shape<T, decltype(void(named((T *)0, 0)), void(sizeof(T::x)))> {
    enum : U { n = decltype(named((T *)0, 0))::v };
    enum : U { v = sizeof(T) == n * sizeof(T::x) ? Code<typename Bare<decltype(T::x)>::t>::v + n * 16 : 0 };
};
template <class T, class = void> struct Facts { enum : U { size, align = 0, shape = 0 }; };
template <class T> struct Facts<T, decltype(void(sizeof(T)))> {
    enum : U { size = sizeof(T), align = alignof(T), shape = Shape<T>::v };
};
template <> struct Facts<void> { enum : U { size, align = 0, shape = 0 }; };
template <class> struct Kernel { typedef void names, facts; };
template <class... A> struct Kernel<void(A...)> {
    typedef L<typename Subject<A>::t...> names;
    typedef N<sizeof...(A), Facts<typename Subject<A>::t>::size..., Facts<typename Subject<A>::t>::align...,
              (U(Facts<typename Subject<A>::t>::shape) + Subject<A>::v)...> facts;
};
template <class... A> struct Kernel<void (*)(A...)> : Kernel<void(A...)> {};
#ifdef __cpp_noexcept_function_type
template <class... A> struct Kernel<void(A...) noexcept> : Kernel<void(A...)> {};
#endif
template <class, U> struct At;
template <class T, class... A> struct At<L<T, A...>, 0> : Is<T> {};
template <class T, class... A, U K> struct At<L<T, A...>, K> : At<L<A...>, K - 1> {};
}
template <class... A> __device__ auto __hotkern_void_one(void (*)(A...)) -> void (*)(A...);
template <class T> using __hotkern_names = typename __hotkern::Kernel<T>::names;
template <class T> using __hotkern_facts = typename __hotkern::Kernel<T>::facts;
template <class T, __hotkern::U K> using __hotkern_at = typename __hotkern::At<__hotkern_names<T>, K>::t;
)";

// A member is told by its Layout::Presence, its offset, its type, its element's type and three extents. The count of a
// struct's members is the number of initialisers that it takes, of which an empty base takes one too.
constexpr std::string_view member_templates = R"(
namespace __hotkern {
template <class T, int> struct Extent : Value<0> {};
template <class T, decltype(sizeof 0) K> struct Extent<T[K], 0> : Value<K> {};
template <class T, decltype(sizeof 0) K> struct Extent<T[K], 1> : Extent<T, 0> {};
template <class T, decltype(sizeof 0) K> struct Extent<T[K], 2> : Extent<T, 1> {};
template <U P, class T, U K, class E = typename Bare<typename Cell<T>::t>::t> struct Field {
    typedef N<P, K, Facts<T>::size, Facts<T>::align, Facts<T>::shape, Facts<E>::size, Facts<E>::align, Facts<E>::shape,
              Extent<T, 0>::v, Extent<T, 1>::v, Extent<T, 2>::v> facts;
    typedef L<E> names;
};
struct Empty { template <class T, char (*)[__is_empty(T)] = nullptr> __device__ operator T() const; };
template <class T, class = void> struct Extra : Is<N<1>> {};
template <class T> struct Extra<T, decltype(void(T{Empty()}))> : Is<N<0>> {};
}
template <class T> using __hotkern_bare = typename __hotkern::Bare<T>::t;
template <__hotkern::U P, class T, __hotkern::U K> using __hotkern_field = __hotkern::Field<P, __hotkern_bare<T>, K>;
template <class T> using __hotkern_field_facts = typename T::facts;
template <class T> using __hotkern_field_names = typename T::names;
template <class T, class> using __hotkern_extra = typename __hotkern::Extra<T>::t;
using __hotkern_no_extra = __hotkern::N<0>;
)";

// Of these overloads, the first that can be declared for a struct is chosen. {0} names them, and {1} is the member.
constexpr std::string_view member_overloads = R"(
template <class __hotkern_t> __device__ auto {0}(__hotkern_t *__hotkern_p, int) ->
    __hotkern_field<0, decltype(__hotkern_p->{1}), __INTADDR__(&((__hotkern_t *)0)->{1})>;
template <class __hotkern_t> __device__ auto {0}(__hotkern_t *__hotkern_p, long) ->
    __hotkern_field<1, decltype(__hotkern_p->{1}), 0>;
__device__ __hotkern_field<2, void, 0> {0}(...);
)";

// Likewise. {1} is an expression for the struct that holds the member, and {2} has one initialiser too many for it.
constexpr std::string_view count_overloads = R"(
template <class __hotkern_t> __device__ auto {0}(__hotkern_t *__hotkern_p) ->
    __hotkern_extra<__hotkern_bare<decltype({1})>, decltype(__hotkern_bare<decltype({1})>{{{2}}})>;
__device__ __hotkern_no_extra {0}(...);
)";

constexpr std::string_view carrier = "template <class> __global__ void __hotkern_show();\n";

constexpr std::uint32_t pointer_flag = 256;
constexpr std::uint32_t const_flag = 512;
constexpr std::uint32_t local_flag = 1024;
static_assert(int(Scalar::boolean) == 1 && int(Scalar::i8) == 2 && int(Scalar::u64) == 9 && int(Scalar::f32) == 12 &&
              int(Scalar::f64) == 13);

/// Hides the user's macros from a text, and gives them back after it.
std::string apart_from_macros(const std::string &text) {
    std::set<std::string_view> words;
    scanner::Lexer tokens(text);
    while (const scanner::Lexeme token = tokens.next())
        if (token.kind == scanner::TokenKind::name && !token.text.starts_with("__"))
            words.insert(token.text);
    std::string before;
    std::string after;
    for (const std::string_view word : words) {
        before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", word);
        after += fmt::format("#pragma pop_macro(\"{}\")\n", word);
    }
    return before + text + after;
}

std::string carrying(const std::string &type) {
    return "__hotkern_show<" + type + " >";
}

/// Read without the demangler, which refuses long names.
std::vector<std::uint32_t> numbers_in(std::string_view lowered) {
    std::vector<std::uint32_t> numbers;
    for (std::size_t at = lowered.find("Ly"); at != std::string_view::npos; at = lowered.find("Ly", at + 1))
        std::from_chars(lowered.data() + at + 2, lowered.data() + lowered.size(), numbers.emplace_back());
    return numbers;
}

/// Empty names if they cannot be demangled.
std::vector<std::string> names_in(const std::string &lowered, std::size_t count) {
    constexpr std::string_view list = "__hotkern::L<";
    const std::string text = demangle(lowered);
    const std::size_t start = text.find(list);
    std::vector<std::string> names;
    if (start != std::string::npos) {
        const std::size_t end = text.rfind('>', text.rfind('>') - 1);
        names = split_list(std::string_view(text).substr(start + list.size(), end - start - list.size()));
    }
    return names.size() == count ? names : std::vector<std::string>(count);
}

/// Such as "uchar4" and "double4_32a".
bool is_vector_name(std::string_view name, unsigned lanes) {
    if (name.ends_with("_16a") || name.ends_with("_32a"))
        name.remove_suffix(4);
    if (!name.ends_with(static_cast<char>('0' + lanes)))
        return false;
    name = name.substr(0, name.size() - 1).substr(name.starts_with('u') ? 1 : 0);
    return name == "char" || name == "short" || name == "int" || name == "long" || name == "longlong" ||
           name == "float" || name == "double";
}

Scalar complex_part(std::string_view name) {
    if (!name.starts_with("cuda::std::") && !name.starts_with("thrust::") && !name.starts_with("std::"))
        return Scalar::none;
    name.remove_prefix(name.rfind("::", name.find('<')));
    return name == "::complex<float>" ? Scalar::f32 : name == "::complex<double>" ? Scalar::f64 : Scalar::none;
}

Type type_from(std::uint32_t size, std::uint32_t alignment, std::uint32_t flags, std::string_view name) {
    const auto as = [&](TypeKind kind, Scalar scalar, unsigned lanes) {
        return Type{kind, scalar, static_cast<std::uint8_t>(scalar != Scalar::none ? lanes : 0), size, alignment};
    };
    const auto scalar = static_cast<Scalar>(flags % 16);
    const unsigned lanes = flags / 16 % 16;
    if (size == 0)
        return {};
    if (lanes == 1)
        return as(TypeKind::scalar, scalar, 1);
    if (name == "__half" || name == "__nv_bfloat16")
        return as(TypeKind::scalar, name == "__half" ? Scalar::f16 : Scalar::bf16, 1);
    if (name == "__half2" || name == "__nv_bfloat162")
        return as(TypeKind::vector, name == "__half2" ? Scalar::f16 : Scalar::bf16, 2);
    if (const Scalar part = complex_part(name); part != Scalar::none)
        return as(TypeKind::complex, part, 2);
    return as(lanes != 0 && is_vector_name(name, lanes) ? TypeKind::vector : TypeKind::structure, scalar, lanes);
}

std::optional<std::vector<Parameter>> number_parameters(const std::string &lowered) {
    const std::string text = demangle(lowered); // void __hotkern_show<void (float*, int)>()
    const std::size_t open = text.find('(') + 1;
    std::vector<Parameter> parameters;
    for (const std::string &type : split_list(std::string_view(text).substr(open, text.find(')') - open))) {
        std::optional<Parameter> parameter = number_parameter(type);
        if (!parameter)
            return {};
        parameters.push_back(std::move(*parameter));
    }
    return parameters;
}

} // namespace

std::optional<Parameter> number_parameter(std::string_view type) {
    struct Number {
        std::string_view name;
        Scalar scalar;
        std::uint32_t size;
    };
    constexpr Number numbers[] = {{"void", Scalar::none, 0},
                                  {"bool", Scalar::boolean, 1},
                                  {"char", Scalar::i8, 1},
                                  {"signed char", Scalar::i8, 1},
                                  {"unsigned char", Scalar::u8, 1},
                                  {"short", Scalar::i16, 2},
                                  {"unsigned short", Scalar::u16, 2},
                                  {"int", Scalar::i32, 4},
                                  {"unsigned int", Scalar::u32, 4},
                                  {"long", Scalar::i64, 8},
                                  {"unsigned long", Scalar::u64, 8},
                                  {"long long", Scalar::i64, 8},
                                  {"unsigned long long", Scalar::u64, 8},
                                  {"float", Scalar::f32, 4},
                                  {"double", Scalar::f64, 8}};
    const auto take = [&](std::string_view end) {
        const bool is_there = type.ends_with(end);
        type.remove_suffix(is_there ? end.size() : 0);
        return is_there;
    };
    const ParameterKind kind = take("*") ? ParameterKind::buffer : ParameterKind::value;
    take(" volatile");
    const bool is_const = take(" const");
    for (const auto &[name, scalar, size] : numbers)
        if (type == name)
            return Parameter{"", kind, is_const, size != 0 ? Type{TypeKind::scalar, scalar, 1, size, size} : Type{},
                             std::string(name)};
    return {};
}

bool mentions_reflection(std::string_view log) {
    return support::contains(log, "__hotkern");
}

std::string_view reflection_templates() {
    return templates;
}

std::size_t Reflection::about_parameters(const std::string &function_type, Expect expect) {
    if (expect == Expect::numbers) {
        expressions_.push_back(carrying(function_type));
        return expressions_.size() - 1;
    }
    needs_templates_ = true;
    expressions_.push_back(carrying("__hotkern_facts<" + function_type + " >"));
    expressions_.push_back(carrying("__hotkern_names<" + function_type + " >"));
    return expressions_.size() - 2;
}

std::size_t Reflection::about_members(const std::string &type, const std::vector<std::string> &members) {
    needs_templates_ = true;
    const std::size_t index = expressions_.size();
    const std::string alias = fmt::format("__hotkern_struct_{}", index);
    members_ += fmt::format("using {} = {};\n", alias, type);
    for (const std::string &member : members) {
        const std::string name = fmt::format("__hotkern_member_{}", expressions_.size());
        const std::string_view holder = holder_of(member);
        std::string initialisers = "{}";
        for (const std::string &other : members)
            initialisers += holder_of(other) == holder ? ", {}" : "";
        members_ += fmt::format(member_overloads, name, member);
        members_ += fmt::format(count_overloads, name + "_count",
                                holder.empty() ? "*__hotkern_p" : fmt::format("__hotkern_p->{}", holder), initialisers);
        expressions_.push_back(carrying(fmt::format("__hotkern_field_facts<decltype({}(({} *)0, 0))>", name, alias)));
        expressions_.push_back(carrying(fmt::format("__hotkern_field_names<decltype({}(({} *)0, 0))>", name, alias)));
        expressions_.push_back(carrying(fmt::format("decltype({}_count(({} *)0))", name, alias)));
    }
    return index;
}

void Reflection::declare_fallback(const std::string &scope, const std::string &name) {
    // A qualified name finds what a using-directive brings in only if its own namespace has nothing of that name.
    std::string stand_in = fmt::format(
        "namespace __hotkern_none {{ enum __hotkern_no_{0} {{ {0} }}; }} using namespace __hotkern_none;", name);
    const std::vector<std::string_view> parts = support::split(scope, ':');
    for (auto part = parts.rbegin(); part != parts.rend(); ++part)
        if (!part->empty())
            stand_in = fmt::format("namespace {} {{ {} }}", *part, stand_in);
    declarations_.insert(stand_in + '\n');
}

std::size_t Reflection::about_possible_kernel(const std::string &scope, const std::string &name, Expect expect) {
    declare_fallback(scope, name);
    return about_parameters(fmt::format("decltype(::{}{}{})", scope, scope.empty() ? "" : "::", name), expect);
}

std::string Reflection::parameter_type(const std::string &kernel, std::size_t parameter) {
    return fmt::format("__hotkern_at<decltype({}), {}>", kernel, parameter);
}

std::string Reflection::text() const {
    std::string text(carrier);
    if (needs_templates_)
        text += apart_from_macros(std::string(templates));
    for (const std::string &declaration : declarations_)
        text += declaration;
    if (!members_.empty())
        text += std::string(constant_addresses) + apart_from_macros(std::string(member_templates)) + members_;
    return text;
}

std::optional<std::vector<Parameter>> read_parameters(const ReflectionResults &results, std::size_t index) {
    if (support::contains(results[index], "__hotkern_showIF")) // the argument is a function's type
        return number_parameters(results[index]);
    const std::vector<std::uint32_t> numbers = numbers_in(results[index]);
    if (numbers.empty() || numbers.size() != 1 + 3 * std::size_t{numbers[0]})
        return {};
    const std::size_t count = numbers[0];
    const std::vector<std::string> names = names_in(results[index + 1], count);
    std::vector<Parameter> parameters;
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t flags = numbers[1 + 2 * count + i];
        const ParameterKind kind = (flags & pointer_flag) != 0 ? ParameterKind::buffer
                                   : (flags & local_flag) != 0 ? ParameterKind::local
                                                               : ParameterKind::value;
        parameters.push_back({"", kind, (flags & const_flag) != 0,
                              type_from(numbers[1 + i], numbers[1 + count + i], flags, names[i]), names[i]});
    }
    return parameters;
}

Layout read_layout(const ReflectionResults &results, std::size_t index, std::size_t member_count) {
    Layout layout{{}, true};
    for (std::size_t at = index; at < index + 3 * member_count; at += 3) {
        const std::vector<std::uint32_t> numbers = numbers_in(results[at]);
        if (numbers.size() != 11)
            throw DeviceError("cannot read NVRTC's reflection of a struct's member: " + results[at]);
        const std::string element = names_in(results[at + 1], 1)[0];
        layout.members.push_back({numbers[1],
                                  type_from(numbers[2], numbers[3], numbers[4], numbers[8] == 0 ? element : ""),
                                  static_cast<Layout::Presence>(numbers[0]),
                                  type_from(numbers[5], numbers[6], numbers[7], element),
                                  {numbers[8], numbers[9], numbers[10]},
                                  numbers_in(results[at + 2]) == std::vector{1U}});
    }
    return layout;
}

} // namespace hotkern::backend::cuda
