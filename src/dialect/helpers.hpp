#pragma once

#include "dialect/dialect.hpp"

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace hotkern::dialect {

/// Spells types, constants and operations for one generated text. The declarations and helper functions that they
/// need gather in `preamble`, so that the text holds only what it uses and includes no header.
class Helpers {
public:
    explicit Helpers(const Dialect &dialect) : dialect_(dialect) {}

    /// A half is its 16 bits.
    std::string scalar(Scalar scalar);
    /// With the host's layout. A complex number is a vector of two.
    std::string vector(const Type &type);
    /// Such as "global const float *".
    std::string pointer(Space space, const std::string &element, bool is_const = false) const;
    static std::string lane(const Type &type, std::size_t index);

    /// `payload` is an integer, a half's bits, or the bits of a double for either wider type.
    std::string constant(Scalar type, std::uint64_t payload);
    std::string bit_cast(Scalar to, Scalar from, const std::string &value);

    // These give a function's name.
    std::string half_conversion(Scalar to, Scalar from);
    std::string integer_power(Scalar type);
    std::string atomic(Atomic op, Scalar type, Space space);
    std::string bounds_check();
    /// Makes an `int` of 32 bits, and hides where they came from: see DriverFaults::widens_sums.
    std::string opaque_int();
    /// See recipes.hpp.
    std::string recipe(std::string_view name, Scalar type = Scalar::none, Combine op = Combine::add);
    static bool has_recipe(std::string_view name);

    /// Replaces the `$` words of a text like a recipe's.
    std::string fill_in(std::string_view text, Scalar type, Combine op);

    /// The type of the local memory that collective operations take, and an array of it.
    std::string scratch_pointer();
    std::string declare_scratch(std::string_view name, const DriverFaults &faults);
    /// An `int`: a sub-group's id, the id within it, or their number.
    std::string sub_group_number(WorkItem what);
    /// The type for accesses of 4, 8 or 16 bytes to memory that holds other types.
    std::string aliasing_type(const Type &words);

    std::string preamble() const { return pragmas_ + (pragmas_.empty() ? "" : "\n") + definitions_; }
    /// The definitions since the last call, with no pragmas.
    std::string take_definitions() { return std::exchange(definitions_, ""); }
    bool uses_double() const { return uses_double_; }

protected:
    /// Whether the name is new, so that it has to be defined.
    bool needs(std::string_view name) { return defined_.emplace(name).second; }
    /// Returns the name.
    std::string declare_struct(const std::string &name, const std::string &members, std::size_t alignment);

    const Dialect &dialect_;

private:
    void enable(std::string_view pragma);
    void define(const std::string &result, const std::string &head, const std::string &body);
    /// The body of a floating-point atomic that the language lacks.
    std::string exchange_loop(Atomic op, Scalar type, Space space);
    /// The same for a number of 16 bits, through the word that holds it.
    std::string half_exchange_loop(Atomic op, Scalar type, Space space);
    /// A `$` word that is no recipe.
    std::string word(std::string_view name, Scalar type, Combine op);

    bool uses_double_ = false;
    std::set<std::string> defined_;
    std::string pragmas_;
    std::string definitions_;
};

} // namespace hotkern::dialect
