#include "npy.hpp"

#include <hotkern/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace hotkern::cli {

namespace {

constexpr std::string_view npy_magic = npy_format.magic;
constexpr std::size_t max_npy_header_bytes = 1U << 20U;
constexpr std::size_t max_npy_rank = 64; // NumPy's own limit
constexpr char host_byte_order = std::endian::native == std::endian::little ? '<' : '>';

struct NpyHeader {
    const ElementType *type = nullptr;
    bool is_swapped = false;
    std::optional<bool> is_fortran_order;
    std::optional<std::vector<std::size_t>> shape;
};

std::string printable(std::string_view text) {
    std::string shown(text.substr(0, 32));
    std::replace_if(
        shown.begin(), shown.end(), [](char byte) { return byte < ' ' || byte > '~'; }, '?');
    return shown;
}

class NpyHeaderParser {
public:
    explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

    NpyHeader parse() {
        expect("{");
        parse_items_until("}", [this] { parse_member(); });
        skip_spaces();
        if (!rest_.empty())
            fail("the header's end");
        if (header_.type == nullptr || !header_.is_fortran_order || !header_.shape)
            throw Error("its header lacks one of 'descr', 'fortran_order' and 'shape'");
        return header_;
    }

private:
    template <class Function>
    void parse_items_until(std::string_view end, const Function &parse_item) {
        while (!take(end)) {
            parse_item();
            if (!take(","))
                return expect(end);
        }
    }

    void parse_member() {
        const std::string_view key = parse_string();
        expect(":");
        if (key == "descr" && header_.type == nullptr)
            parse_type();
        else if (key == "fortran_order" && !header_.is_fortran_order)
            header_.is_fortran_order = parse_truth();
        else if (key == "shape" && !header_.shape)
            parse_shape();
        else
            throw Error(fmt::format("its header has an unknown or repeated key, '{}'", printable(key)));
    }

    void parse_type() {
        if (take("["))
            throw Error("it holds a structured array. Save its bytes instead, as `array.view(numpy.uint8)`: they fill "
                        "a pointer to a struct");
        const std::string_view spelling = parse_string();
        const bool has_order = spelling.find_first_of("<>|=") == 0;
        header_.is_swapped = spelling.find_first_of("<>") == 0 && spelling[0] != host_byte_order;
        for (const ElementType &type : element_types())
            if (spelling.substr(has_order ? 1 : 0) == type.npy_name)
                header_.type = &type;
        if (header_.type == nullptr)
            throw Error(fmt::format("its element type '{}' is none that a device has. Convert it with `astype` to "
                                    "bool, an integer, float16 to float64, complex64 or complex128",
                                    printable(spelling)));
    }

    void parse_shape() {
        std::vector<std::size_t> &shape = header_.shape.emplace();
        expect("(");
        parse_items_until(")", [&] {
            if (shape.size() == max_npy_rank)
                throw Error(fmt::format("its shape has more than the limit of {} dimensions", max_npy_rank));
            std::size_t extent = 0;
            const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
            if (error != std::errc())
                fail("a size from 0 to 2^64 - 1");
            rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
            take("L"); // Python 2's long
            shape.push_back(extent);
        });
    }

    bool parse_truth() {
        if (take("True"))
            return true;
        if (!take("False"))
            fail("True or False");
        return false;
    }

    std::string_view parse_string() {
        skip_spaces();
        const bool is_quoted = rest_.starts_with('\'') || rest_.starts_with('"');
        const std::size_t end = is_quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
        if (end == std::string_view::npos)
            fail("a quoted string");
        const std::string_view text = rest_.substr(1, end - 1);
        rest_.remove_prefix(end + 1);
        return text;
    }

    void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

    bool take(std::string_view token) {
        skip_spaces();
        const bool is_next = rest_.starts_with(token);
        rest_.remove_prefix(is_next ? token.size() : 0);
        return is_next;
    }

    void expect(std::string_view token) {
        if (!take(token))
            fail(fmt::format("'{}'", token));
    }

    [[noreturn]] void fail(std::string_view expected) const {
        throw Error(fmt::format("its header is malformed: expected {} at \"{}\"", expected, printable(rest_)));
    }

    std::string_view rest_;
    NpyHeader header_;
};

/// Fewer than `count` at the file's end. It grows as bytes arrive, since a bad header may give a huge `count`.
std::string read_up_to(std::FILE *file, std::size_t count) {
    std::string bytes;
    while (bytes.size() < count && std::feof(file) == 0) {
        const std::size_t had = bytes.size();
        bytes.resize(had + std::min(count - had, std::max<std::size_t>(had, 1U << 16U)));
        bytes.resize(had + std::fread(bytes.data() + had, 1, bytes.size() - had, file));
        if (std::ferror(file) != 0)
            throw Error(std::strerror(errno));
    }
    return bytes;
}

std::string read_exactly(std::FILE *file, std::size_t count, const char *part) {
    std::string bytes = read_up_to(file, count);
    if (bytes.size() < count)
        throw Error(fmt::format("it is cut short: it has {} of the {} bytes of its {}", bytes.size(), count, part));
    return bytes;
}

NpyHeader read_npy_header(std::FILE *file) {
    const std::string magic = read_up_to(file, npy_magic.size());
    if (magic.empty())
        throw Error("it is empty");
    if (magic.starts_with("PK"))
        throw Error("it is a zip archive, as .npz files are. Unzip it and give one of its arrays");
    if (magic != npy_magic)
        throw Error("it is not a .npy file, as numpy.save writes them");

    const std::string version = read_exactly(file, 2, "version");
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        throw Error(fmt::format("it has format version {}.{}; 1.0, 2.0 and 3.0 are known", std::uint8_t(version[0]),
                                std::uint8_t(version[1])));

    std::size_t length = 0;
    const std::string digits = read_exactly(file, version[0] == 1 ? 2 : 4, "header's length");
    for (std::size_t index = 0; index < digits.size(); ++index)
        length |= std::size_t{std::uint8_t(digits[index])} << (8 * index);
    if (length > max_npy_header_bytes)
        throw Error(fmt::format("its header claims {} bytes, past the limit of {}", length, max_npy_header_bytes));
    return NpyHeaderParser(read_exactly(file, length, "header")).parse();
}

void swap_byte_order(HostArray &array) {
    const std::size_t width = array.type->size / array.type->lanes;
    for (std::size_t at = 0; at < array.bytes.size(); at += width)
        std::reverse(array.bytes.data() + at, array.bytes.data() + at + width);
}

void make_row_major(HostArray &array) {
    const std::size_t width = array.type->size;
    std::vector<std::size_t> index(array.shape.size());
    std::vector<std::size_t> strides;
    std::size_t stride = width;
    for (const std::size_t extent : array.shape) {
        strides.push_back(stride);
        stride *= extent;
    }
    std::string ordered(array.bytes.size(), '\0');
    for (std::size_t to = 0, from = 0; to < ordered.size(); to += width) {
        std::memcpy(&ordered[to], &array.bytes[from], width);
        for (std::size_t axis = index.size(); axis-- > 0;) {
            from += strides[axis];
            if (++index[axis] < array.shape[axis])
                break;
            from -= strides[axis] * std::exchange(index[axis], 0);
        }
    }
    array.bytes = std::move(ordered);
}

std::string python_tuple(const std::vector<std::size_t> &shape) {
    std::string items;
    for (const std::size_t extent : shape)
        items += fmt::format("{}{}", items.empty() ? "" : ", ", extent);
    return fmt::format("({}{})", items, shape.size() == 1 ? "," : "");
}

HostArray read_npy_array(std::FILE *file, std::uint64_t max_bytes) {
    const NpyHeader header = read_npy_header(file);
    HostArray array{header.type, *header.shape};
    const std::optional<std::size_t> bytes = size_in_bytes(*array.type, array.shape);
    if (!bytes || *bytes > max_bytes)
        throw Error(fmt::format("{} elements of shape {} are past the device's limit of {} bytes for a buffer",
                                array.type->name, python_tuple(array.shape), max_bytes));
    array.bytes = read_exactly(file, *bytes, "elements");
    if (!read_up_to(file, 1).empty())
        throw Error(fmt::format("it goes on after the {} bytes that its shape {} needs. It is damaged, or holds "
                                "several arrays",
                                *bytes, python_tuple(array.shape)));
    if (header.is_swapped)
        swap_byte_order(array);
    if (*header.is_fortran_order)
        make_row_major(array);
    if (array.type->scalar == Scalar::boolean)
        for (char &byte : array.bytes)
            byte = byte != 0 ? 1 : 0;
    return array;
}

} // namespace

HostArray read_npy(std::FILE *file, const std::string &name, std::uint64_t max_bytes) {
    try {
        return read_npy_array(file, max_bytes);
    } catch (const Error &error) {
        throw Error(fmt::format("cannot read {}: {}", name, error.what()));
    }
}

HostArray read_npy(const std::string &path, std::uint64_t max_bytes) {
    const auto close = [](std::FILE *file) { std::fclose(file); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
    if (!file)
        throw Error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    return read_npy(file.get(), path, max_bytes);
}

std::string npy_header(const HostArray &array) {
    std::string text =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                    array.type->size == 1 ? '|' : host_byte_order, array.type->npy_name, python_tuple(array.shape));
    constexpr std::size_t alignment = 64;
    constexpr std::size_t fixed_bytes = npy_magic.size() + 4;
    text.append(alignment - 1 - (fixed_bytes + text.size()) % alignment, ' ');
    text += '\n';
    const char version_and_length[] = {1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
    return std::string(npy_magic).append(version_and_length, sizeof version_and_length) + text;
}

} // namespace hotkern::cli
