#pragma once

#include "runtime/traced/reduce_scan_kernels.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace hotkern::detail {

/// The host's side of a reduction or a scan in one type: how the work is cut, and the launches. Memory between the
/// launches comes from the pool at each call, so that neither queues nor captured graphs share any.
struct ReduceScanState {
    ReduceScanState(Argument first, const KernelOptions &options, const SourceLocation &at, bool is_commutative);

    const Type &type() const { return *detail::erase(identity_).type; }

    /// Itself, or its like in the type of the call's elements, where those are wider than the identity and `out` is
    /// not narrower than they are. A null `out` is the host's result, which is converted afterwards.
    ReduceScanState &wide_enough_for(const ReduceScanCall &call, const View *out);

    /// Its like in a wider type. Null if the identity may be none there.
    ReduceScanState *widened(Scalar scalar);

    void reduce(const Queue &queue, const RawArgument &out, const ReduceScanCall &call);

    /// With no axis it takes all elements in row-major order. `output` is `total` or `position`.
    void reduce_in_order(const Queue &queue, const RawArgument &out, std::optional<std::ptrdiff_t> axis,
                         runtime::PassOutput output, const ReduceScanCall &call) const;

    /// `kept` is for a compaction.
    void scan(const Queue &queue, const RawArgument &out, runtime::PassOutput output, const ReduceScanCall &call,
              const RawArgument *kept = nullptr);

private:
    runtime::PassShape shape_for(const DeviceInfo &info, runtime::PassKind step) const;
    /// Nothing where a look-back cannot be used.
    std::optional<runtime::PassShape> look_back_shape(const DeviceInfo &info, int lanes, std::size_t count) const;

    /// With `totals` it works on those, and not on the call's arguments.
    void run(const Queue &queue, const ReduceScanCall &call, const AnyArray *totals, runtime::PassShape shape,
             std::size_t groups, std::initializer_list<RawArgument> own, const RawArgument *kept = nullptr) const;

    void reduce_in_any_order(const Queue &queue, const RawArgument &out, const ReduceScanCall &call) const;
    void scan_in_passes(const Queue &queue, const RawArgument &out, runtime::PassOutput output,
                        const ReduceScanCall &call, const RawArgument *kept) const;

    /// Runs `best`. Where that has no binary and nothing may be compiled, it runs `released`, whose kernels a bundle
    /// of the first release holds.
    void best_or_released(const Queue &queue, Callback<void()> best, Callback<void()> released);

    Argument identity_;
    std::string file_;
    unsigned line_;
    bool is_commutative_;
    Tracer over_arguments_;
    Tracer over_totals_;
    std::atomic<bool> has_used_released_{false};

    std::mutex mutex_;
    std::map<Scalar, std::unique_ptr<ReduceScanState>> widened_;
};

} // namespace hotkern::detail

namespace hotkern::runtime {

/// The identity as another type, if it is 0, 1 or infinite. Any other, such as INT_MAX, may be none in a wider type.
std::optional<Argument> identity_as(const Type &type, const Argument &identity);

/// Counted from the front. Throws ArgumentError if the shape has no such axis.
std::size_t axis_in(const char *operation, const Shape &shape, std::ptrdiff_t axis);

} // namespace hotkern::runtime
