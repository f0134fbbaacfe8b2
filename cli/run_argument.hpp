#pragma once

#include "host_array.hpp"
#include "json.hpp"
#include "number.hpp"

#include <hotkern/argument.hpp>
#include <hotkern/signature.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace hotkern::cli {

/// One ARG of `hotkern run`. Its functions are called in the order in which they stand here.
class RunArgument {
public:
    enum class Kind { numbers, made_array, file, local, null };

    /// Reads the spelling alone. Throws UsageError.
    RunArgument(std::size_t index, std::string text);

    bool is_array() const { return kind_ == Kind::made_array || kind_ == Kind::file; }
    bool is_numbers() const { return kind_ == Kind::numbers; }

    /// Makes or reads an array's elements on the host.
    void prepare(const DeviceInfo &device);

    /// Copies an array to the device. `parameter` is null past the kernel's last. The library checks the result.
    Argument bind(const Queue &queue, const Parameter *parameter);

    /// Copies an array back from the device.
    const HostArray &fetch(const Queue &queue);

    /// All numbers, flat, with complex ones as pairs.
    Json values_as_json() const;
    std::string values_as_text() const;

private:
    enum class Fill { zeros, iota, random };

    void parse_array(const std::vector<std::string_view> &parts);
    void parse_numbers();
    void fill_array();
    Argument bind_array(const Queue &queue, const Parameter *parameter);
    Argument bind_numbers(const Parameter *parameter);
    Argument convert_numbers(const Parameter &parameter);
    std::string problem(std::string_view what) const;

    std::size_t index_;
    std::string text_;
    Kind kind_ = Kind::numbers;
    std::vector<Number> numbers_;
    bool is_complex_ = false;
    std::uint64_t local_bytes_ = 0;
    Fill fill_ = Fill::zeros;
    HostArray array_; ///< Once they are bound, numbers are here too, as the kernel gets them
    Buffer buffer_;
    bool has_buffer_ = false; ///< The elements on the device may be newer
};

} // namespace hotkern::cli
