#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/program.hpp>
#include <hotkern/trace/builder.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hotkern {

/// The options of a traced kernel.
struct KernelOptions {
    std::string name{};                    ///< For the printed text, messages and profilers
    std::vector<std::string> parameters{}; ///< The parameters' names, for the text and for messages
    Range global{};                        ///< The default global size, which a call can override
    Range local{};                         ///< The default local size
    Range offset{};                        ///< The default offset of the global ids
    bool checked = false; ///< Each launch waits, and throws BoundsError for an index that is out of bounds
    bool exact = false;   ///< Each +, -, *, / and sqrt is rounded by itself, as IEEE 754 says: none is fused
    /// Whether the function runs at each call, so that it sees what has changed on the host. By default it does if it
    /// captures references or pointers.
    std::optional<bool> retrace{};
    BuildOptions build{}; ///< For the device's compiler and the cache
};

namespace detail {

struct TracerState;

enum class Role : std::uint8_t {
    /// `raw` goes to the device. `Passed::number` makes it a weak value. Values that differ in `identity[0]` get
    /// different traces, so that a front end can specialise on a fact about them, such as the sign.
    passed,
    constant, ///< It leaves the signature; `identity` tells it from all other constants.
    changing, ///< A constant that cannot be told from others, so that each call is traced anew
    planned,  ///< An array that is not there yet: `raw.type`, and as `identity` its rank and these flags
};

inline constexpr std::size_t max_traced_arguments = 128;

inline constexpr std::uint64_t planned_strided = 1;
inline constexpr std::uint64_t planned_large = 2;
inline constexpr std::uint64_t planned_aligned = 4;

/// One argument of a call, with its type erased. It owns nothing.
struct TracedArgument {
    RawArgument raw{};
    Role role = Role::passed;
    std::uint64_t identity[2] = {};
};

using TracedArguments = std::span<const TracedArgument>;

struct TracedCall {
    TracedArguments arguments;
    /// Records the kernel, given one Ref for each argument; a constant's is none. It runs only if no trace fits, and
    /// on one thread at a time.
    Callback<void(Builder &, Refs)> body;
    /// Default sizes for these arguments. The call's own override them, and they override the options'.
    const Launch *sizes = nullptr;
    /// If not null, it has a place for each argument, which is set to whether the kernel writes that argument.
    bool *written = nullptr;
};

/// Works out TracedCall::sizes again, when an argument of a prepared launch is changed.
using SizeRule = std::function<Launch(TracedArguments)>;

/// A traced kernel with its types erased: it finds or makes the specialisation for a call, fills the hidden
/// parameters and launches. Copies share the specialisations. Safe to share among threads.
class HOTKERN_API Tracer : public Handle<TracerState> {
public:
    Tracer() = default;
    /// A map writes its first argument element by element, so inputs that this would overwrite are copied first.
    Tracer(KernelOptions options, const SourceLocation &where, bool is_map = false);

    void launch(const Queue &queue, const Launch &launch, const TracedCall &call) const;

    /// Does nothing and returns false where `launch` would trace, build or wait.
    bool try_launch(const Queue &queue, const Launch &launch, const TracedCall &call) const;

    /// On the context's first device. It returns when the kernel has finished.
    void launch(const Context &context, const Launch &launch, const TracedCall &call) const;

    PreparedLaunch prepare(const Queue &queue, const Launch &launch, const TracedCall &call, SizeRule rule = {}) const;

    /// Builds what such a call would run.
    Program compile(const Context &context, const TracedCall &call) const;

    /// With no API, that of the first array's device, else OpenCL.
    std::string source(std::optional<Api> api, const TracedCall &call) const;

    const KernelOptions &options() const;

    /// The same kernel, which shares no traces with this one.
    Tracer without_traces() const;

    /// How many traces it holds.
    std::size_t size() const;

    /// Drops the traces and their programs. Launches in flight and prepared ones are not affected.
    void clear() const;
};

/// The array, or the bytes of the buffer, that an argument stands for.
HOTKERN_API AnyArray array_in(const RawArgument &argument);

} // namespace detail

} // namespace hotkern
