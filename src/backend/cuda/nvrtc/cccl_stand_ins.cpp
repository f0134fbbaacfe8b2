#include "backend/cuda/nvrtc/stand_in.hpp"

// The C++ library that device code can use, from CCCL's cuda/std. A template can be specialised only in the namespace
// that declares it, so those that people specialise are declared again in std, and inherit from CCCL's.

namespace hotkern::backend::cuda {

namespace {

constexpr std::string_view limits_in_std =
    R"(template <class _T> class numeric_limits : public ::cuda::std::numeric_limits<_T> {};
@for const volatile const/**/volatile
template <class _T> class numeric_limits<@ _T> : public numeric_limits<_T> {};
)";

#define HOTKERN_OWN_TRAITS                                                                                             \
    "is_floating_point is_integral is_arithmetic is_signed is_unsigned is_scalar is_fundamental is_trivially_copyable"

constexpr std::string_view traits_in_std = "@for make_signed make_unsigned " HOTKERN_OWN_TRAITS R"(
template <class _T> struct @ : ::cuda::std::@<_T> {};
template <class... _T> struct common_type : ::cuda::std::common_type<_T...> {};
template <class... _T> using common_type_t = typename common_type<_T...>::type;
@for make_signed make_unsigned
template <class _T> using @_t = typename @<_T>::type;
#if __cplusplus >= 201703L
@for )" HOTKERN_OWN_TRAITS R"(
template <class _T> inline constexpr bool @_v = @<_T>::value;
#endif
)";

#undef HOTKERN_OWN_TRAITS

constexpr std::string_view functional_in_std =
    R"(template <class _T> struct hash { __device__ size_t operator()(const _T &) const; };
@for less equal_to
template <class _T = void> struct @ : ::cuda::std::@<_T> {};
)";

// CCCL itself declares tuple_size and tuple_element in std, for structured bindings.
constexpr std::string_view utility_in_std =
    R"(#if __cplusplus >= 201703L && defined(CCCL_VERSION) && CCCL_VERSION >= 2008000
template <class _T> inline constexpr size_t tuple_size_v = tuple_size<_T>::value;
template <size_t _I, class _T> using tuple_element_t = typename tuple_element<_I, _T>::type;
#endif
)";

// What <cmath> declares in std hides CCCL's functions of the same names.
constexpr std::string_view complex_in_std =
    R"(@for abs acos acosh asin asinh atan atanh cos cosh exp log log10 pow sin sinh sqrt tan tanh
template <class _Z, class... _Rest, class = typename _Z::value_type> __device__ auto @(const _Z &__z, const _Rest &...__rest) -> decltype(::cuda::std::@(__z, __rest...)) { return ::cuda::std::@(__z, __rest...); }
template <class _Real, class = typename ::cuda::std::enable_if<!__is_class(_Real)>::type, class _Part>
__device__ auto pow(_Real __x, ::cuda::std::complex<_Part> __z) -> decltype(::cuda::std::pow(__x, __z)) { return ::cuda::std::pow(__x, __z); }
)";

constexpr std::string_view trait_names =
    "integral_constant bool_constant true_type false_type void_t enable_if+t conditional+t decay+t remove_cv+t "
    "remove_const+t remove_volatile+t remove_reference+t remove_cvref+t remove_pointer+t remove_extent+t "
    "remove_all_extents+t add_const+t add_volatile+t add_cv+t add_pointer+t add_lvalue_reference+t "
    "add_rvalue_reference+t underlying_type+t invoke_result+t type_identity+t aligned_storage+t conjunction+v "
    "disjunction+v negation+v is_same+v is_base_of+v is_convertible+v is_void+v is_null_pointer+v is_array+v is_enum+v "
    "is_union+v is_class+v is_function+v is_pointer+v is_reference+v is_lvalue_reference+v is_rvalue_reference+v "
    "is_member_pointer+v is_object+v is_compound+v is_const+v is_volatile+v is_trivial+v is_standard_layout+v "
    "is_empty+v is_polymorphic+v is_abstract+v is_final+v is_aggregate+v is_constructible+v "
    "is_default_constructible+v is_copy_constructible+v is_move_constructible+v is_assignable+v is_copy_assignable+v "
    "is_move_assignable+v is_destructible+v is_trivially_constructible+v is_trivially_default_constructible+v "
    "is_trivially_copy_constructible+v is_trivially_copy_assignable+v is_trivially_destructible+v "
    "is_nothrow_constructible+v is_nothrow_move_constructible+v is_nothrow_move_assignable+v is_invocable+v "
    "is_invocable_r+v alignment_of+v rank+v extent+v is_constant_evaluated declval";

constexpr auto of_cccl = StandIn::Kind::cccl;

constexpr StandIn cccl_library[] = {
    {of_cccl, "type_traits", trait_names, "#include <cstddef>\n", "", traits_in_std,
     "common_type+t make_signed+t make_unsigned+t is_floating_point+v is_integral+v is_arithmetic+v "
     "is_signed+v is_unsigned+v is_scalar+v is_fundamental+v is_trivially_copyable+v"},
    {of_cccl, "limits",
     "float_round_style float_denorm_style round_to_nearest round_toward_zero round_indeterminate "
     "denorm_present denorm_absent",
     "", "", limits_in_std, "numeric_limits"},
    {of_cccl, "utility",
     "pair make_pair get swap exchange as_const integer_sequence index_sequence make_integer_sequence "
     "make_index_sequence index_sequence_for in_place in_place_t piecewise_construct",
     "#include <type_traits>\n", "", utility_in_std, "tuple_size+v tuple_element+t"},
    {of_cccl, "algorithm",
     "min max minmax clamp min_element max_element copy copy_n copy_if fill fill_n find find_if count count_if all_of "
     "any_of none_of for_each transform equal reverse rotate lower_bound upper_bound binary_search swap_ranges",
     "#include <utility>\n"},
    {of_cccl, "array", "array get begin end size data", "#include <utility>\n"},
    {of_cccl, "atomic",
     "atomic atomic_ref atomic_flag atomic_thread_fence memory_order memory_order_relaxed memory_order_acquire "
     "memory_order_release memory_order_acq_rel memory_order_seq_cst"},
    {of_cccl, "bit",
     "bit_cast popcount countl_zero countl_one countr_zero countr_one has_single_bit bit_ceil bit_floor bit_width "
     "rotl rotr endian"},
    {of_cccl, "bitset", "bitset"},
    {of_cccl, "chrono"},
    {of_cccl, "complex", "complex real imag arg norm conj proj polar", "#include <cmath>\n#include <limits>\n", "",
     complex_in_std},
    {of_cccl, "concepts",
     "same_as convertible_to derived_from integral signed_integral unsigned_integral floating_point "
     "invocable"},
    {of_cccl, "expected", "expected unexpected"},
    {of_cccl, "functional",
     "plus minus multiplies divides modulus negate greater greater_equal less_equal not_equal_to logical_and "
     "logical_or logical_not bit_and bit_or bit_xor invoke ref cref reference_wrapper",
     "#include <utility>\n", "", functional_in_std, "hash less equal_to"},
    {of_cccl, "iterator",
     "begin end size data advance distance next prev reverse_iterator input_iterator_tag output_iterator_tag "
     "forward_iterator_tag bidirectional_iterator_tag random_access_iterator_tag",
     "", "", "template <class _T> struct iterator_traits : ::cuda::std::iterator_traits<_T> {};\n", "iterator_traits"},
    {of_cccl, "mdspan", "mdspan extents dextents layout_left layout_right layout_stride"},
    {of_cccl, "memory", "addressof", "#include <utility>\n#include <__stand_in_pointers>\n"},
    {of_cccl, "numbers"},
    {of_cccl, "numeric", "accumulate inner_product partial_sum iota reduce gcd lcm midpoint"},
    {of_cccl, "optional", "optional nullopt nullopt_t make_optional"},
    {of_cccl, "ranges"},
    {of_cccl, "ratio", "ratio milli micro nano kilo mega giga"},
    {of_cccl, "source_location", "source_location"},
    {of_cccl, "span", "span dynamic_extent"},
    {of_cccl, "string_view"},
    {of_cccl, "tuple", "tuple make_tuple tie forward_as_tuple tuple_cat apply ignore get", "#include <utility>\n"},
    {of_cccl, "variant", "variant visit get get_if holds_alternative monostate"},
};

} // namespace

std::span<const StandIn> cccl_stand_ins() {
    return cccl_library;
}

} // namespace hotkern::backend::cuda
