#pragma once

#include "support/field.hpp"
#include "support/serial.hpp"

#include <hotkern/signature.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend {

enum class Format {
    opencl,
    cubin,
    ptx,
    snapshot, ///< A copy of the driver's own cached files, which only hotkern can load. See LateCode.
    object,   ///< For a linker
};

struct KernelEntry {
    Signature signature;
    std::string symbol;
    std::size_t origin = 0; ///< In a linked program: which of the link's inputs describes it

    /// The origin of a kernel that an object's source declares and does not define.
    static constexpr std::size_t elsewhere = SIZE_MAX;
};

/// A variable of the program that the host can reach.
struct VariableEntry {
    Parameter element;                ///< A pointer to its first element, under the variable's name in the source
    std::vector<std::size_t> extents; ///< Of an array, outermost first
    std::string symbol;
    std::size_t origin = 0; ///< As a kernel's
};

/// The device compiler's answer to a LayoutQuery.
struct Layout {
    enum class Presence { present, bit_field, absent };

    struct Member {
        std::uint32_t offset = 0; ///< 0 for a bit-field
        Type type{};              ///< Of the member as it was named. An array is a struct of its size.

        // These are known only if the layout is detailed.
        Presence presence = Presence::present;
        Type element{};                ///< Of an array; otherwise the same as `type`
        std::uint32_t extents[3] = {}; ///< Of an array, outermost first; zeros otherwise
        /// The struct that holds it is known to have more members than the query names. Set on one of them.
        bool has_unlisted_sibling = false;
    };

    std::vector<Member> members;
    /// False for an entry of the first release. There an array's `type` has its `scalar`, where that could be told.
    bool is_detailed = false;
};

/// Bytes that stay where they are, such as inside a cache entry.
struct SharedBytes {
    std::string_view view;
    std::shared_ptr<const void> owner;

    static SharedBytes of(std::string bytes);
};

/// The result of a compile: plain data.
struct Artifact {
    Format format = Format::opencl;
    SharedBytes binary; ///< Aligned to 16 bytes. PTX ends with its NUL.
    SharedBytes source; ///< The main text, for people to inspect
    std::vector<KernelEntry> kernels;
    std::vector<VariableEntry> variables; ///< Those whose types are known. The first release stored none.
    std::string log;
    /// The launch variants whose machine code the binary has, for a driver that makes it late. See LateCode.
    std::vector<std::string> variants;
    std::vector<Layout> layouts;
    /// The options that the driver needs again with the binary. Unset if it needs none or the artifact is too old to
    /// say.
    std::optional<std::string> load_options;
    /// Of a linked program: the compiler's log for each of the link's inputs. `log` is then the linker's.
    std::vector<std::string> input_logs;
    /// What the compiler read besides the request and what its identity covers. See `Compiler::outdated`.
    support::Fields outside_inputs;
    /// If not empty, why it must not be stored, such as that one of those changed meanwhile.
    std::string bypass_reason;

    /// Whether `binary` is one that the driver itself takes.
    bool has_driver_binary() const { return format != Format::snapshot && !binary.view.empty(); }
};

std::string serialise(const Artifact &artifact);

/// The result points into `bytes`. Throws support::FormatError.
Artifact parse_artifact(const SharedBytes &bytes);

} // namespace hotkern::backend
