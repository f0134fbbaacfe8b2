#pragma once

#include <hotkern/export.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace hotkern {

enum class Scalar : std::uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

enum class TypeKind : std::uint8_t {
    untyped, ///< `void`, or a type of which nothing is known
    scalar,
    vector,
    complex, ///< Fits a vector of two lanes too
    structure,
};

struct Type;

/// A member of a described struct.
struct Member {
    const char *name = nullptr;
    const Type *type = nullptr; ///< Of one element, if the member is an array
    std::uint32_t offset = 0;
    std::uint32_t extents[3] = {}; ///< Of an array, outermost first; zeros otherwise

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
    TypeKind kind = TypeKind::untyped;
    Scalar scalar = Scalar::none; ///< Of each lane. Also set for a plain struct that is just x, y, z and w.
    std::uint8_t lanes = 0;
    std::uint32_t size = 0;
    std::uint32_t alignment = 0;
    const char *name = nullptr; ///< Of a described struct. Any other struct is checked by size alone.
    const Member *members = nullptr;
    std::uint32_t member_count = 0;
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

/// An IEEE 754 number of 16 bits, for storage and for passing to kernels.
struct HOTKERN_API Half {
    std::uint16_t bits = 0;

    Half() = default;
    /// Rounds to nearest, ties to even.
    explicit Half(double value);
    operator float() const;
};

namespace detail {
constexpr bool is_lane_count(unsigned lanes) {
    return lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == 16;
}
} // namespace detail

/// A vector as OpenCL lays it out: aligned to its size, and with three lanes as large as four.
template <class T, unsigned Lanes>
struct alignas(detail::is_lane_count(Lanes) ? sizeof(T) * (Lanes == 3 ? 4 : Lanes) : alignof(T)) Vec {
    static_assert(detail::is_lane_count(Lanes), "hotkern: a vector has 2, 3, 4, 8 or 16 lanes");

    T s[Lanes];

    constexpr T &operator[](std::size_t lane) { return s[lane]; }
    constexpr const T &operator[](std::size_t lane) const { return s[lane]; }
    bool operator==(const Vec &) const = default;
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
    else if constexpr (std::is_same_v<T, float>)
        return Scalar::f32;
    else if constexpr (std::is_same_v<T, double>)
        return Scalar::f64;
    else
        return Scalar::none;
}

// These go by shape, so that no header of <complex>, OpenCL or CUDA is needed.
template <class T>
concept ComplexNumber = sizeof(T) == 2 * sizeof(typename T::value_type) && requires(const T value) {
    value.real();
    value.imag();
};

template <class T>
inline constexpr bool is_vec = false;
template <class T, unsigned Lanes>
inline constexpr bool is_vec<Vec<T, Lanes>> = true;

template <class T>
concept LaneArray = is_vec<T> ||(std::is_union_v<T> &&std::is_array_v<decltype(T::s)>);

template <class T>
constexpr unsigned named_lanes() {
    if constexpr (requires { T::x, T::y, T::z, T::w; })
        return 4;
    else if constexpr (requires { T::x, T::y, T::z; })
        return 3;
    else
        return requires {
            T::x, T::y;
        }
    ? 2 : 0;
}

template <class T>
concept Described = requires(const T *tag) {
    hotkern_describe(tag);
};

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
        else if constexpr (std::is_class_v<T>)
            if constexpr (named_lanes<T>() != 0)
                if constexpr (sizeof(T) == named_lanes<T>() * sizeof(T::x))
                    set(TypeKind::structure, scalar_of<decltype(T::x)>(), named_lanes<T>());
        return type;
    }
}

template <class T>
inline constexpr Type plain_type_v = plain_type<T>();

} // namespace detail

/// The Type of a host type: a number, `Half`, `std::complex`, `Vec`, OpenCL's and CUDA's vector types, or a struct.
template <class T>
constexpr const Type &type_of() {
    if constexpr (detail::Described<std::remove_cv_t<T>>)
        return hotkern_describe(static_cast<const std::remove_cv_t<T> *>(nullptr));
    else
        return detail::plain_type_v<std::remove_cv_t<T>>;
}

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

/// Describes a struct and up to 80 members, in the struct's own namespace: `HOTKERN_STRUCT(Body, position, mass)`.
/// Its layout is then compared with the device compiler's, member by member, and hotkern can declare it there.
#define HOTKERN_STRUCT(Struct, ...)                                                                                    \
    [[maybe_unused]] inline const ::hotkern::Type &hotkern_describe(const Struct *) {                                  \
        static const ::hotkern::Type *const type =                                                                     \
            &::hotkern::make_struct_type(#Struct, sizeof(Struct), alignof(Struct),                                     \
                                         {HOTKERN_DETAIL_X64(HOTKERN_DETAIL_EACH(Struct, __VA_ARGS__, ))});            \
        return *type;                                                                                                  \
    }                                                                                                                  \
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
