#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Reading the compiler's output: the kernels in PTX, and C++'s mangled names.

namespace hotkern::backend::cuda {

struct EntryPoint {
    struct Slot {
        std::uint32_t size = 0;
        std::uint32_t alignment = 0;
    };
    std::string symbol;
    std::vector<Slot> parameters;
};

/// Every kernel that the PTX defines, in its order.
std::vector<EntryPoint> entry_points(std::string_view ptx);

/// A function's name as its symbol gives it.
struct FunctionName {
    std::string qualified; ///< "ns::scale", without unnamed namespaces and template arguments
    bool is_mangled = false;
    bool is_template = false;
};

FunctionName function_name(std::string_view symbol);

/// Without unnamed namespaces, so that the result can stand in source. Empty if the symbol cannot be demangled.
std::string demangle(const std::string &symbol);

/// Splits "a, b<c, d>" at the commas outside brackets.
std::vector<std::string> split_list(std::string_view list);

/// The symbol of a variable such as "table" or "ns::table".
std::string variable_symbol(std::string_view name);

} // namespace hotkern::backend::cuda
