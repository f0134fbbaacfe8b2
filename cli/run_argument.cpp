#include "run_argument.hpp"

#include "command.hpp"
#include "npy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace hotkern::cli {

namespace {

const ElementType *find_element_type(Scalar scalar, std::size_t lanes) {
    for (const ElementType &type : element_types())
        if (type.scalar == scalar && type.lanes == lanes)
            return &type;
    return nullptr;
}

/// "1+2j", "-2.5i" and the like, as the real and the imaginary part. Empty if it is not that.
std::vector<Number> parse_complex(std::string_view text) {
    if (!text.ends_with('j') && !text.ends_with('i'))
        return {};
    text.remove_suffix(1);
    if (const std::optional<Number> imaginary = parse_number(text))
        return {0.0, *imaginary};
    for (std::size_t sign = 0; (sign = text.find_first_of("+-", sign + 1)) != std::string_view::npos;) {
        const std::optional<Number> real = parse_number(text.substr(0, sign));
        const std::optional<Number> imaginary = parse_number(text.substr(sign));
        if (real && imaginary)
            return {*real, *imaginary};
    }
    return {};
}

/// Floats are in [0, 1), with as many bits as the type holds, so that none rounds up to 1.
Number random_number(std::uint64_t bits, Scalar scalar) {
    const int digits = scalar == Scalar::f16 ? 11 : scalar == Scalar::f32 ? 24 : scalar == Scalar::f64 ? 53 : 0;
    if (digits != 0)
        return std::ldexp(static_cast<double>(bits >> (64 - digits)), -digits);
    return bits;
}

/// Such an element is held against a struct's members. Any others are just its bytes.
bool is_one_complex(const ElementType &element, const Type &type) {
    return element.lanes == 2 && element.size == type.size;
}

/// Whether elements may fill a pointer to another type: a vector of their scalar, a struct, or bytes for bools.
bool may_reinterpret(const ElementType &element, const Type &pointee) {
    if (element.scalar == Scalar::boolean && (pointee.scalar == Scalar::u8 || pointee.scalar == Scalar::i8))
        return true;
    return pointee.kind == TypeKind::structure ? !is_one_complex(element, pointee) : pointee.scalar == element.scalar;
}

} // namespace

RunArgument::RunArgument(std::size_t index, std::string text) : index_(index), text_(std::move(text)) {
    const std::vector<std::string_view> parts = split(text_, ':');
    if (text_.ends_with(".npy") || text_.ends_with(".NPY") || text_.ends_with(".npz"))
        kind_ = Kind::file;
    else if (text_ == "null")
        kind_ = Kind::null;
    else if (parts[0] == "local") {
        const std::optional<std::uint64_t> bytes = parts.size() == 2 ? parse_count(parts[1]) : std::nullopt;
        if (!bytes)
            throw UsageError(problem("write local memory as local:BYTES, such as local:1024"));
        kind_ = Kind::local;
        local_bytes_ = *bytes;
    } else if (parts.size() > 1)
        parse_array(parts);
    else
        parse_numbers();
}

void RunArgument::parse_array(const std::vector<std::string_view> &parts) {
    kind_ = Kind::made_array;
    std::string names;
    for (const ElementType &type : element_types()) {
        names += fmt::format(" {}", type.name);
        if (parts[0] == type.name)
            array_.type = &type;
    }
    if (array_.type == nullptr)
        throw UsageError(problem(fmt::format("'{}' is not an element type. They are:{}", parts[0], names)));

    const std::optional<std::uint64_t> count = parse_count(parts[1]);
    if (!count)
        throw UsageError(problem(fmt::format("'{}' is not a count of elements, as in f32:1024", parts[1])));
    array_.shape = {*count};

    if (parts.size() == 2)
        return;
    if (parts.size() > 3 || (parts[2] != "iota" && parts[2] != "random"))
        throw UsageError(problem("only :iota or :random may follow the count"));
    fill_ = parts[2] == "iota" ? Fill::iota : Fill::random;
}

void RunArgument::parse_numbers() {
    numbers_ = parse_complex(text_);
    is_complex_ = !numbers_.empty();
    if (is_complex_)
        return;
    for (const std::string_view part : split(text_, ',')) {
        const std::optional<Number> number = parse_number(part);
        if (!number)
            throw UsageError(problem("expected a number (2, -0.5, 1+2j, 1,2,3,4), a buffer (f32:1024, FILE.npy), "
                                     "local:BYTES or null"));
        numbers_.push_back(*number);
    }
}

void RunArgument::prepare(const DeviceInfo &device) {
    if (kind_ == Kind::file)
        array_ = read_npy(text_, device.max_buffer_size);
    if (kind_ != Kind::made_array)
        return;
    const std::optional<std::size_t> bytes = size_in_bytes(*array_.type, array_.shape);
    if (!bytes || *bytes > device.max_buffer_size)
        throw ArgumentError(problem(
            fmt::format("that is past {}'s limit of {} bytes for a buffer", device.id, device.max_buffer_size)));
    array_.bytes.resize(*bytes);
    if (fill_ != Fill::zeros)
        fill_array();
}

void RunArgument::fill_array() {
    const ElementType &type = *array_.type;
    const std::uint64_t mask = type.scalar == Scalar::boolean ? 1 : ~std::uint64_t{0};
    std::mt19937_64 generator(index_);
    for (std::uint64_t index = 0; index < array_.size(); ++index) {
        char *element = &array_.bytes[index * type.size];
        if (fill_ == Fill::iota)
            store(index & mask, type.scalar, element);
        else
            for (std::size_t at = 0; at < type.size; at += type.size / type.lanes)
                store(random_number(generator() & mask, type.scalar), type.scalar, element + at);
    }
}

Argument RunArgument::bind(const Queue &queue, const Parameter *parameter) {
    if (kind_ == Kind::null)
        return nullptr;
    if (kind_ == Kind::local)
        return local(local_bytes_);
    return is_array() ? bind_array(queue, parameter) : bind_numbers(parameter);
}

Argument RunArgument::bind_array(const Queue &queue, const Parameter *parameter) {
    const ElementType &element = *array_.type;
    const std::size_t bytes = array_.bytes.size();
    if (parameter != nullptr && parameter->kind == ParameterKind::value &&
        parameter->type.kind == TypeKind::structure) {
        if (bytes != parameter->type.size)
            throw ArgumentError(problem(
                fmt::format("it has {} bytes, but `{}` has {}", bytes, to_string(*parameter), parameter->type.size)));
        return Argument::exact(is_one_complex(element, parameter->type) ? complex_type_of(element.scalar)
                                                                        : opaque_type(bytes),
                               array_.bytes.data());
    }

    buffer_ = Buffer(queue, bytes);
    buffer_.write(queue, array_.bytes.data(), bytes);
    has_buffer_ = true;
    // With its type and shape where it can be, so that a tuned result is the one that a program looks for.
    const Type &own = element.lanes == 2 ? complex_type_of(element.scalar) : type_of(element.scalar);
    if (parameter == nullptr || parameter->kind != ParameterKind::buffer ||
        !may_reinterpret(element, parameter->type) ||
        (parameter->type.kind == TypeKind::scalar && parameter->type.scalar == own.scalar && own.lanes == 1))
        return AnyArray(buffer_, own).reshape(Shape(array_.shape));
    if (parameter->type.size != 0 && bytes % parameter->type.size != 0)
        throw ArgumentError(problem(fmt::format("its {} bytes are not a whole number of elements for `{}`, which have "
                                                "{} bytes each",
                                                bytes, to_string(*parameter), parameter->type.size)));
    return buffer_;
}

Argument RunArgument::bind_numbers(const Parameter *parameter) {
    if (parameter != nullptr && parameter->kind == ParameterKind::value &&
        find_element_type(parameter->type.scalar, 1) != nullptr)
        return convert_numbers(*parameter);
    if (parameter != nullptr && (parameter->kind == ParameterKind::buffer || parameter->kind == ParameterKind::local))
        throw ArgumentError(problem(fmt::format(
            "`{}` takes {}, not a number", to_string(*parameter),
            parameter->kind == ParameterKind::local ? "local:BYTES" : "a buffer, such as f32:1024 or FILE.npy")));

    if (parameter != nullptr && numbers_.size() > 2)
        throw ArgumentError(
            problem(fmt::format("`{}` takes no list of numbers. Give a struct's bytes as an array, such "
                                "as FILE.npy",
                                to_string(*parameter))));

    // The library has the last word on any other parameter, and on the count.
    array_ = {find_element_type(Scalar::f64, 1), {}, std::string(sizeof(double), '\0')};
    store(numbers_[0], Scalar::f64, array_.bytes.data());
    if (numbers_.size() > 1)
        return Argument::number(to_double(numbers_[0]), to_double(numbers_[1]));
    if (std::holds_alternative<double>(numbers_[0]))
        return Argument::number(to_double(numbers_[0]));
    return std::visit([](auto value) { return Argument(value); }, numbers_[0]);
}

Argument RunArgument::convert_numbers(const Parameter &parameter) {
    const Type &type = parameter.type;
    std::vector<Number> lanes = numbers_;
    if (type.kind == TypeKind::complex && lanes.size() == 1)
        lanes.emplace_back(0.0);
    if (lanes.size() != type.lanes)
        throw ArgumentError(problem(fmt::format(
            "`{}` takes {}", to_string(parameter),
            type.lanes == 1 ? "one real number" : fmt::format("{} numbers, with commas between", type.lanes))));

    const std::size_t width = size_of(type.scalar);
    std::string bytes(std::max<std::size_t>(type.size, lanes.size() * width), '\0');
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        if (!fits(lanes[lane], type.scalar)) {
            const bool needs_integer = std::holds_alternative<double>(lanes[lane]) && !fits(0.5, type.scalar);
            throw ArgumentError(problem(fmt::format(
                "{} `{}`, of type {}", needs_integer ? "only an integer in range fits" : "it is out of range for",
                to_string(parameter), to_string(type))));
        }
        store(lanes[lane], type.scalar, &bytes[lane * width]);
    }
    const ElementType *pair = is_complex_ ? find_element_type(type.scalar, 2) : nullptr;
    array_ = {pair != nullptr ? pair : find_element_type(type.scalar, 1), {}, bytes.substr(0, lanes.size() * width)};
    return Argument::exact(type, bytes.data());
}

const HostArray &RunArgument::fetch(const Queue &queue) {
    if (std::exchange(has_buffer_, false))
        buffer_.read(queue, array_.bytes.data(), array_.bytes.size());
    return array_;
}

Json RunArgument::values_as_json() const {
    const ElementType &type = *array_.type;
    Json values = Json::list();
    for (std::size_t at = 0; at < array_.bytes.size(); at += type.size) {
        Json value = to_json(load(type.scalar, &array_.bytes[at]));
        if (type.lanes == 2)
            value = Json::list().add(value).add(to_json(load(type.scalar, &array_.bytes[at + type.size / 2])));
        values.add(std::move(value));
    }
    return values;
}

std::string RunArgument::values_as_text() const {
    const ElementType &type = *array_.type;
    const auto text_at = [&](std::size_t at) { return to_text(load(type.scalar, &array_.bytes[at]), type.scalar); };
    std::string text;
    for (std::size_t at = 0; at < array_.bytes.size(); at += type.size) {
        text += (at == 0 ? "" : " ") + text_at(at);
        if (type.lanes == 2) {
            const std::string imaginary = text_at(at + type.size / 2);
            text += fmt::format("{}{}j", imaginary.starts_with('-') ? "" : "+", imaginary);
        }
    }
    return text;
}

std::string RunArgument::problem(std::string_view what) const {
    return fmt::format("argument {}, '{}': {}", index_, text_.substr(text_.starts_with(" -") ? 1 : 0), what);
}

} // namespace hotkern::cli
