#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

/// Makes argument-dependent lookup search the global namespace, so that HOTKERN_STRUCT may stand there too.
struct HotkernGlobalScope;

// CUDA's 16-bit floats, which lose their conversions under some macros and so are known by name.
struct __half;        // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat16; // NOLINT(bugprone-reserved-identifier)

namespace hotkern {

/// A kind of number: signed and unsigned integers and floats by their bits, and bfloat16.
enum class Scalar : std::uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

/// What a Type is.
enum class TypeKind : std::uint8_t {
    untyped,   ///< `void`, or a type of which nothing is known
    scalar,    ///< One number
    vector,    ///< Several lanes of one number
    complex,   ///< Fits a vector of two lanes too
    structure, ///< Any other type, described or not
};

struct Type;

/// A member of a described struct.
struct Member {
    const char *name = nullptr;    ///< As device code spells it
    const Type *type = nullptr;    ///< Of one element, if the member is an array
    std::uint32_t offset = 0;      ///< In bytes
    std::uint32_t extents[3] = {}; ///< Of an array, outermost first; zeros otherwise

    /// The number of elements; 1 unless it is an array.
    constexpr std::size_t count() const {
        std::size_t elements = 1;
        for (const std::uint32_t extent : extents)
            elements *= extent != 0 ? extent : 1;
        return elements;
    }
};

/// A value's type and layout, on the host or on a device. hotkern keeps the address of a Type that it is given, so
/// use those from `type_of` and `make_struct_type`, which last for ever.
struct Type {
    TypeKind kind = TypeKind::untyped; ///< What it is
    Scalar scalar =
        Scalar::none;       ///< Of each lane. Also of a plain struct that is just x, y, z and w, or a 16-bit float.
    std::uint8_t lanes = 0; ///< 1 for a scalar; 0 where there is no `scalar`
    std::uint32_t size = 0; ///< In bytes; 0 if it is untyped
    std::uint32_t alignment = 0;     ///< In bytes
    const char *name = nullptr;      ///< Of a described struct. Any other struct is checked by size alone.
    const Member *members = nullptr; ///< Of a described struct
    std::uint32_t member_count = 0;  ///< The length of `members`
    /// Of a plain struct: bit `n` is set if its bytes may be read as numbers of the Scalar whose value is `n`.
    std::uint16_t readable_as = UINT16_MAX;
};

/// A name for messages, such as "float", "uint4", "complex<double>" or "struct Particle".
HOTKERN_API std::string to_string(const Type &type);

/// A scalar, or a vector of 2, 3, 4, 8 or 16 lanes with OpenCL's layout. `Scalar::none` gives the untyped Type.
HOTKERN_API const Type &type_of(Scalar scalar, unsigned lanes = 1);

/// A complex number of `Scalar::f32` or `Scalar::f64`.
HOTKERN_API const Type &complex_type_of(Scalar scalar);

/// Describes a struct at run time. Names are copied, and equal descriptions give the same Type.
HOTKERN_API const Type &make_struct_type(const std::string &name, std::size_t size, std::size_t alignment,
                                         const std::vector<Member> &members);

/// Bytes with no description, such as a `CUtensorMap`. They fit any struct or vector of their size.
HOTKERN_API const Type &opaque_type(std::size_t size);

/// An IEEE 754 number of 16 bits, for storage and for passing to kernels.
struct HOTKERN_API Half {
    std::uint16_t bits = 0; ///< Sign, exponent and fraction

    Half() = default; ///< Zero
    /// Rounds to nearest, ties to even.
    explicit Half(double value);

    /// The exact value.
    operator float() const;
};

/// A number of 16 bits with the range of a float, for storage and for passing to kernels.
struct HOTKERN_API BFloat16 {
    std::uint16_t bits = 0; ///< The upper half of a float's

    BFloat16() = default; ///< Zero
    /// Rounds to nearest, ties to even.
    explicit BFloat16(double value);

    /// The exact value.
    operator float() const;
};

namespace detail {
constexpr bool is_lane_count(std::size_t lanes) {
    return lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == 16;
}
} // namespace detail

/// A vector as OpenCL lays it out: aligned to its size, and with three lanes as large as four.
template <class T, unsigned Lanes>
struct alignas(detail::is_lane_count(Lanes) ? sizeof(T) * (Lanes == 3 ? 4 : Lanes) : alignof(T)) Vec {
    static_assert(detail::is_lane_count(Lanes), "hotkern: a vector has 2, 3, 4, 8 or 16 lanes");

    T s[Lanes]; ///< The lanes

    constexpr T &operator[](std::size_t lane) { return s[lane]; }             ///< Unchecked
    constexpr const T &operator[](std::size_t lane) const { return s[lane]; } ///< Unchecked
    bool operator==(const Vec &) const = default;                             ///< Compares all lanes
};

/// `std::complex`, or any class of its shape.
template <class T>
concept ComplexNumber = sizeof(T) == 2 * sizeof(typename T::value_type) && requires(const T value) {
    value.real();
    value.imag();
};

namespace detail {

template <class T>
constexpr Scalar scalar_of() {
    if constexpr (std::is_enum_v<T>)
        return scalar_of<std::underlying_type_t<T>>();
    else if constexpr (std::is_same_v<T, bool>)
        return Scalar::boolean;
    else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        constexpr int step = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
        constexpr bool is_signed = std::is_signed_v<T> || std::is_same_v<T, char>; // as on every device
        return static_cast<Scalar>(static_cast<int>(Scalar::i8) + 2 * step + (is_signed ? 0 : 1));
    } else if constexpr (std::is_same_v<T, Half>)
        return Scalar::f16;
    else if constexpr (std::is_same_v<T, BFloat16>)
        return Scalar::bf16;
    else if constexpr (std::is_same_v<T, float>)
        return Scalar::f32;
    else if constexpr (std::is_same_v<T, double>)
        return Scalar::f64;
    else
        return Scalar::none;
}

// These go by shape, so that no header of OpenCL or CUDA is needed.
template <class T>
inline constexpr bool is_vec = false;
template <class T, unsigned Lanes>
inline constexpr bool is_vec<Vec<T, Lanes>> = true;

template <class T>
concept LaneArray = is_vec<T> ||(std::is_union_v<T> &&std::is_array_v<decltype(T::s)>);

template <class T>
concept HasXAndY = std::is_standard_layout_v<T> && std::is_member_object_pointer_v<decltype(&T::x)> &&
    std::is_member_object_pointer_v<decltype(&T::y)>;

template <class T>
constexpr unsigned named_lanes() {
    if constexpr (!HasXAndY<T>)
        return 0;
    else if constexpr (!requires { requires std::is_member_object_pointer_v<decltype(&T::z)>; })
        return 2;
    else if constexpr (!requires { requires std::is_member_object_pointer_v<decltype(&T::w)>; })
        return 3;
    else
        return 4;
}

template <class T>
concept Described = requires(const T *tag) {
    hotkern_describe(tag, static_cast<HotkernGlobalScope *>(nullptr));
};

/// Whether the members x, y and so on are all of the struct, of one type and in that order.
template <class T>
constexpr bool has_regular_lanes() {
    if constexpr (!HasXAndY<T>)
        return false;
    else {
        using Lane = decltype(T::x);
        bool is_regular = sizeof(T) == named_lanes<T>() * sizeof(Lane) && std::is_same_v<Lane, decltype(T::y)> &&
                          offsetof(T, y) == sizeof(Lane);
        if constexpr (named_lanes<T>() > 2)
            is_regular &= std::is_same_v<Lane, decltype(T::z)> && offsetof(T, z) == 2 * sizeof(Lane);
        if constexpr (named_lanes<T>() > 3)
            is_regular &= std::is_same_v<Lane, decltype(T::w)> && offsetof(T, w) == 3 * sizeof(Lane);
        return is_regular;
    }
}

/// Initialises a number that devices store as they do `Number`, and nothing else.
template <class Number, std::size_t>
struct Only {
    template <class T, std::enable_if_t<scalar_of<T>() == scalar_of<Number>(), int> = 0>
    operator T() const;
};

template <class T, class Number, std::size_t... Lane>
constexpr bool takes_only(std::index_sequence<Lane...>) {
    return requires {
        T{Only<Number, Lane>{}...};
    };
}

template <class T, class Number>
constexpr unsigned bit_if_made_of() {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the remainder is tested first
    if constexpr (sizeof(T) % sizeof(Number) == 0 && is_lane_count(sizeof(T) / sizeof(Number)))
        if (takes_only<T, Number>(std::make_index_sequence<sizeof(T) / sizeof(Number)>{}))
            return 1U << static_cast<unsigned>(scalar_of<Number>());
    return 0;
}

/// For Type::readable_as. Only an aggregate shows its members; another class may name its elements' type.
template <class T, class... Numbers>
constexpr std::uint16_t readable_as() {
    if constexpr (HasXAndY<T>)
        if (offsetof(T, x) != 0 || offsetof(T, y) != sizeof(T::x) || sizeof(T) == named_lanes<T>() * sizeof(T::x))
            return 0; // they are out of order, or differ in type
    if constexpr (std::is_aggregate_v<T>)
        return static_cast<std::uint16_t>((bit_if_made_of<T, Numbers>() | ...));
    else if constexpr (requires { requires std::is_arithmetic_v<typename T::value_type>; })
        return static_cast<std::uint16_t>(1U << static_cast<unsigned>(scalar_of<typename T::value_type>()));
    else
        return UINT16_MAX;
}

template <class T>
constexpr Type plain_type() {
    if constexpr (std::is_void_v<T>)
        return {};
    else {
        static_assert(std::is_trivially_copy_constructible_v<T> || scalar_of<T>() != Scalar::none ||
                          (std::is_standard_layout_v<T> && std::is_trivially_destructible_v<T>),
                      "hotkern: this type owns resources, so its bytes mean nothing on a device. Put the data in an "
                      "hk::Array, or specialise hk::ArgumentTraits for your own array type");
        Type type{TypeKind::structure, Scalar::none, 0, sizeof(T), alignof(T)};
        const auto set = [&](TypeKind kind, Scalar scalar, unsigned lanes) {
            type.kind = kind;
            type.scalar = scalar;
            type.lanes = static_cast<std::uint8_t>(lanes);
        };
        if constexpr (scalar_of<T>() != Scalar::none)
            set(TypeKind::scalar, scalar_of<T>(), 1);
        else if constexpr (ComplexNumber<T>)
            set(TypeKind::complex, scalar_of<typename T::value_type>(), 2);
        else if constexpr (LaneArray<T>)
            set(TypeKind::vector, scalar_of<std::remove_extent_t<decltype(T::s)>>(), std::extent_v<decltype(T::s)>);
        else if constexpr (std::is_class_v<T>) {
            if constexpr (has_regular_lanes<T>())
                set(TypeKind::structure, scalar_of<decltype(T::x)>(), named_lanes<T>());
            else
                type.readable_as =
                    readable_as<T, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                                std::int64_t, std::uint64_t, Half, BFloat16, float, double>();
        }
        return type;
    }
}

template <class T>
inline constexpr Type plain_type_v = plain_type<T>();

/// Another library's type that may be a 16-bit float.
template <class T>
concept ShortFloatLike = sizeof(T) == 2 && scalar_of<T>() == Scalar::none && !Described<T> &&
                         (std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16> ||
                          (std::is_trivially_copyable_v<T> && std::is_constructible_v<float, const T &>));

template <class T>
concept ShortFloatLanes = std::is_class_v<T> && has_regular_lanes<T>() && ShortFloatLike<decltype(T::x)>;

/// The two formats have different bits for 1.0.
template <class T>
Scalar short_float_format() {
    if constexpr (std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>)
        return std::is_same_v<T, __half> ? Scalar::f16 : Scalar::bf16;
    else {
        const auto is_one = [](std::uint16_t bits) {
            const T value = __builtin_bit_cast(T, bits);
            return static_cast<float>(value) == 1.0F;
        };
        return is_one(0x3C00) ? Scalar::f16 : is_one(0x3F80) ? Scalar::bf16 : Scalar::none;
    }
}

template <class T, class Lane>
const Type &short_float_type() {
    static const Type found = [] {
        Type type = plain_type_v<T>;
        type.scalar = short_float_format<Lane>();
        type.lanes = type.scalar != Scalar::none ? sizeof(T) / 2 : 0;
        return type;
    }();
    return found;
}

} // namespace detail

/// The Type of a host type: a number, `Half`, `BFloat16`, `std::complex`, `Vec`, OpenCL's and CUDA's vector types, or a
/// struct.
template <class T>
constexpr const Type &type_of() {
    using Bare = std::remove_cv_t<T>;
    if constexpr (detail::Described<Bare>) {
        // A class that adds members to a described base is not described by it.
        const Type &type =
            hotkern_describe(static_cast<const Bare *>(nullptr), static_cast<HotkernGlobalScope *>(nullptr));
        return type.size == sizeof(Bare) ? type : detail::plain_type_v<Bare>;
    } else if constexpr (detail::ShortFloatLike<Bare>)
        return detail::short_float_type<Bare, Bare>();
    else if constexpr (detail::ShortFloatLanes<Bare>)
        return detail::short_float_type<Bare, decltype(Bare::x)>();
    else
        return detail::plain_type_v<Bare>;
}

/// The Types of several host types, as BuildOptions::structs takes them.
template <class... T>
std::vector<const Type *> types_of() {
    return {&type_of<T>()...};
}

namespace detail {

template <class T>
Member describe_member(const char *name, std::size_t offset) {
    static_assert(std::rank_v<T> <= 3, "hotkern: a struct's array member has at most three dimensions");
    return {name,
            &type_of<std::remove_all_extents_t<T>>(),
            static_cast<std::uint32_t>(offset),
            {std::extent_v<T, 0>, std::extent_v<T, 1>, std::extent_v<T, 2>}};
}

} // namespace detail

} // namespace hotkern

/// Describes a struct and all its members, up to 80: `HOTKERN_STRUCT(Body, position, mass)`. Write it in the struct's
/// own namespace or at global scope, before the struct's first use with hotkern.
/// Its layout is then compared with the device compiler's, member by member, and hotkern can declare it there.
#define HOTKERN_STRUCT(Struct, ...)                                                                                    \
    [[maybe_unused]] inline const ::hotkern::Type &hotkern_describe(const Struct *, ::HotkernGlobalScope *) {          \
        static const ::hotkern::Type *const type =                                                                     \
            &::hotkern::make_struct_type(#Struct, sizeof(Struct), alignof(Struct),                                     \
                                         {HOTKERN_DETAIL_X64(HOTKERN_DETAIL_EACH(Struct, __VA_ARGS__, ))});            \
        return *type;                                                                                                  \
    }                                                                                                                  \
    static_assert(::hotkern::detail::Described<Struct>,                                                                \
                  "hotkern: HOTKERN_STRUCT must stand in the struct's own namespace or at global scope, before the "   \
                  "struct's first use");                                                                               \
    static_assert(std::is_trivially_copyable_v<Struct>, "hotkern: a described struct must be trivially copyable")

// Each rescan that HOTKERN_DETAIL_X64 forces expands one more member.
#define HOTKERN_DETAIL_EACH(Struct, member, ...)                                                                       \
    ::hotkern::detail::describe_member<decltype(Struct::member)>(#member, offsetof(Struct, member)),                   \
        __VA_OPT__(HOTKERN_DETAIL_AGAIN HOTKERN_DETAIL_CALL(Struct, __VA_ARGS__))
#define HOTKERN_DETAIL_AGAIN() HOTKERN_DETAIL_EACH
#define HOTKERN_DETAIL_CALL ()
#define HOTKERN_DETAIL_X1(...) __VA_ARGS__
#define HOTKERN_DETAIL_X4(...) HOTKERN_DETAIL_X1(HOTKERN_DETAIL_X1(HOTKERN_DETAIL_X1(HOTKERN_DETAIL_X1(__VA_ARGS__))))
#define HOTKERN_DETAIL_X16(...) HOTKERN_DETAIL_X4(HOTKERN_DETAIL_X4(HOTKERN_DETAIL_X4(HOTKERN_DETAIL_X4(__VA_ARGS__))))
#define HOTKERN_DETAIL_X64(...)                                                                                        \
    HOTKERN_DETAIL_X16(HOTKERN_DETAIL_X16(HOTKERN_DETAIL_X16(HOTKERN_DETAIL_X16(__VA_ARGS__))))
