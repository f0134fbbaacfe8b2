#pragma once

#include "trace/graph.hpp"
#include "trace/names.hpp"

#include <hotkern/device_info.hpp>

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace hotkern::trace {

/// All that OpenCL C and CUDA C++ spell differently. What a spelling relies on gathers in `preamble`, so that a text
/// holds only the types and helpers that it uses, and includes no header.
class Dialect {
public:
    Dialect(Api api, Names &names) : is_cuda_(api == Api::cuda), names_(names) {}

    /// The one of two spellings that applies.
    template <class Spelling>
    const Spelling &pick(const Spelling &opencl, const Spelling &cuda) const {
        return is_cuda_ ? cuda : opencl;
    }
    std::string word(const char *opencl, const char *cuda) const { return is_cuda_ ? cuda : opencl; }
    bool has_unnamed_pool() const { return is_cuda_; }
    bool branches_around_tests() const { return is_cuda_; }

    /// A half is its 16 bits, and a complex number a vector of two. Throws ArgumentError for a packed struct.
    std::string type(const Type &type);
    std::string type(Scalar scalar) { return type(type_of(scalar)); }
    /// The same in memory and parameters, where a bool is a byte.
    std::string stored_type(const Type &type);
    /// Such as "global const float *".
    std::string pointer(Space space, const std::string &element, bool is_const = false) const;
    static std::string lane(const Type &type, std::size_t index);

    std::string constant(Scalar scalar, std::uint64_t payload);
    std::string zero(const Type &type);
    std::string compose(const Type &type, const std::string &lanes);
    std::string bit_cast(Scalar to, Scalar from, const std::string &value);
    /// Of the index type, without any offset.
    std::string work_item(WorkItem what, std::size_t dimension, const Type &type);

    // These give a function's name.
    std::string math(const std::string &function, Scalar operands) const;
    std::string half_conversion(Scalar to, Scalar from);
    std::string integer_power(Scalar scalar);
    std::string atomic(Atomic op, Scalar scalar, Space space);
    std::string bounds_check();

    /// The start of a device function's definition.
    std::string function(const std::string &result) const { return word("static ", "static __device__ ") + result; }

    void enable(std::string_view opencl_extension);
    std::string preamble() const { return pragmas_ + (pragmas_.empty() ? "" : "\n") + definitions_; }
    bool uses_double() const { return uses_double_; }

private:
    /// Whether the name is new, so that it has to be defined.
    bool needs(const std::string &name) { return defined_.insert(name).second; }
    void define(const std::string &result, const std::string &head, const std::string &body);
    std::string declare_struct(const std::string &name, const std::string &members, std::size_t alignment);
    std::string vector_type(const Type &type);
    std::string struct_type(const Type &type);
    std::string compare_exchange(Scalar bits);

    bool is_cuda_;
    bool uses_double_ = false;
    Names &names_;
    std::set<std::string> defined_;
    std::map<const Type *, std::string> structs_;
    std::string pragmas_;
    std::string definitions_;
};

} // namespace hotkern::trace
