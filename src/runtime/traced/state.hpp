#pragma once

#include "runtime/device/view.hpp"
#include "runtime/traced/sizes.hpp"
#include "trace/print.hpp"

#include <hotkern/trace/tracer.hpp>

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

// A traced kernel has one Trace for each set of types, ranks, contiguity, index width and constants, and of each
// trace one Variant for each context and way of passing offsets. A call finds its variant without a lock.

namespace hotkern::runtime {

using detail::max_traced_arguments;
inline constexpr std::size_t max_traced_parameters = 512;

/// What tells the specialisations for one argument apart.
struct ArgumentTag {
    std::uint64_t first;  ///< The type, or a constant's identity
    std::uint64_t second; ///< The rank, or the rest of the identity
    trace::Argument::Kind kind;
    bool is_contiguous;
    bool with_offset; ///< Tells variants apart, but not traces

    bool operator==(const ArgumentTag &) const = default;
};

struct CallKey {
    const detail::ContextState *context = nullptr;
    Api api{};
    bool is_wide = false;
    bool has_id_offset = false;
    bool is_folded = false; ///< See folding.hpp. Only FilledCall can tell, so no call finds such a variant by itself.
    bool is_changing = false;
    bool may_alias = false;  ///< Arrays of different types share memory
    bool covers_map = false; ///< It is a map's launch over all of its elements, so that a vectorised kernel will do

    bool operator==(const CallKey &) const = default;
};

/// A call with its default sizes applied and its arguments tagged.
struct TaggedCall {
    /// Throws ArgumentError for an argument that no traced kernel takes.
    TaggedCall(const detail::TracerState &tracer, const Launch &launch, const detail::TracedCall &call);

    std::span<const ArgumentTag> tags() const { return {tag_store, arguments.size()}; }

    detail::TracedArguments arguments;
    Launch sizes;
    CallKey key;
    bool has_planned = false;
    std::uint64_t hash = 0; ///< Of the tags
    ArgumentTag tag_store[max_traced_arguments];
};

struct Trace {
    std::vector<ArgumentTag> tags;
    bool is_wide = false;
    bool is_changing = false;
    std::size_t generation = 0;
    std::string fingerprint; ///< Tells apart the traces of calls with a changing argument
    trace::Graph graph;
    std::shared_ptr<const Trace> vectorised; ///< Of a map: see map.hpp
    int lanes = 1;                           ///< More than 1 in that trace
};

/// Fills TracedCall::written.
inline void report_written(const Trace &trace, const detail::TracedCall &call) {
    for (std::size_t index = 0; call.written != nullptr && index != call.arguments.size(); ++index) {
        const trace::Argument &argument = trace.graph.arguments[index];
        call.written[index] =
            argument.kind == trace::Argument::Kind::array && trace.graph.array(argument.node).is_written;
    }
}

struct Variant {
    explicit Variant(std::shared_ptr<const Trace> traced) : trace(std::move(traced)), sizes(trace->graph) {}

    /// How one parameter is filled.
    struct Filler {
        trace::Slot slot;
        const Type *type = nullptr;        ///< What a value is passed as
        std::uint32_t misaligned_bits = 0; ///< Of an array's offset
        bool is_written = false;
        bool is_overwritten = false; ///< Other than by atomics
    };

    CallKey key;
    std::vector<ArgumentTag> tags;
    const Variant *next = nullptr; ///< In its bucket
    std::vector<Filler> fillers;
    Kernel kernel;
    Program program;
    std::shared_ptr<detail::ContextState> context; ///< Keeps the address in `key` from being used again
    std::shared_ptr<const Trace> trace;
    SizeProver sizes;
    std::vector<trace::Id> check_nodes;
};

/// A call as the printed kernel takes it. It points into itself and into the call's arguments.
struct FilledCall {
    /// Settles `call.sizes` too. `fault` is for a checked kernel.
    FilledCall(detail::TracerState &tracer, const Variant &found, const Queue &queue, TaggedCall &call,
               const detail::View *fault = nullptr);

    const Kernel *kernel = nullptr; ///< Of `found`, or of `folded`
    std::shared_ptr<const Variant> folded;
    std::size_t count = 0;
    detail::RawArgument arguments[max_traced_parameters];
    std::uint64_t words[max_traced_parameters];
};

[[noreturn]] void refuse_traced(const std::string &kernel, std::string_view problem);

/// Whether the call's arrays overlap in a way that the device's compiler would not expect. `call.key` has the API.
bool needs_aliasing(const Trace &trace, const TaggedCall &call);

/// Zeroed memory in which a checked kernel reports.
Array<std::int64_t> make_fault_report(const Queue &queue, const trace::Graph &graph);

/// Waits for the queue, and throws BoundsError if the report has a fault, which it then clears.
void throw_reported_fault(const Variant &variant, const Queue &queue, const Array<std::int64_t> &report);

/// False where only the cache and bundles can give a binary.
bool may_compile(const KernelOptions &options, const Context &context, Api api);

/// Prints the trace and builds it.
std::shared_ptr<Variant> build_variant(const KernelOptions &options, std::shared_ptr<const Trace> trace,
                                       const Context &context, const TaggedCall &call);

trace::Printed print_trace(const KernelOptions &options, const Trace &trace, const TaggedCall &call,
                           const dialect::DriverFaults &faults);

} // namespace hotkern::runtime

namespace hotkern::detail {

struct TracerState {
    using Variants = std::vector<std::shared_ptr<const runtime::Variant>>;

    /// While one exists, no variant that `find` gave is destroyed.
    class Reading {
    public:
        explicit Reading(TracerState &state) : state_(state) { ++state_.readers_; }
        Reading(const Reading &) = delete;
        Reading &operator=(const Reading &) = delete;
        ~Reading() {
            if (--state_.readers_ == 0 && state_.has_dropped_.load(std::memory_order_relaxed))
                state_.destroy_dropped();
        }

    private:
        TracerState &state_;
    };

    const runtime::Variant *find(const runtime::TaggedCall &call) const {
        const runtime::Variant *variant = buckets_[call.hash % bucket_count].load();
        while (variant != nullptr && !fits(*variant, call))
            variant = variant->next;
        return variant;
    }

    /// Traces if none fits.
    std::shared_ptr<const runtime::Trace> trace_for(const runtime::TaggedCall &call, const TracedCall &given);

    /// Builds if none fits. `call.key` has the API, and is given the context.
    std::shared_ptr<const runtime::Variant> variant_for(std::shared_ptr<const runtime::Trace> trace,
                                                        const Context &context, runtime::TaggedCall &call);

    /// As `trace_for`, for a call that is to run. It gives `call.key` the API.
    std::shared_ptr<const runtime::Trace> trace_to_run(const Queue &queue, runtime::TaggedCall &call,
                                                       const TracedCall &given);

    Queue queue_for(const Context &context);
    std::size_t trace_count();
    void clear();

    KernelOptions options;
    bool is_map = false;
    bool checks_division = false;
    std::string file;
    unsigned line = 0;

private:
    static constexpr std::size_t bucket_count = 61;

    static bool fits(const runtime::Variant &variant, const runtime::TaggedCall &call) {
        return variant.key == call.key &&
               std::equal(variant.tags.begin(), variant.tags.end(), call.tags().begin(), call.tags().end());
    }

    void destroy_dropped();

    std::atomic<const runtime::Variant *> buckets_[bucket_count] = {};
    std::atomic<std::size_t> readers_{0};
    std::atomic<bool> has_dropped_{false};

    std::recursive_mutex tracing_; ///< Held while the user's function runs, which may call the kernel's own methods
    std::vector<std::shared_ptr<const runtime::Trace>> traces_;

    std::mutex mutex_;
    Variants variants_;
    Variants dropped_;
    std::vector<Queue> queues_;

    std::size_t generation_ = 0; ///< How often it was cleared. Changed under both locks.
};

} // namespace hotkern::detail
