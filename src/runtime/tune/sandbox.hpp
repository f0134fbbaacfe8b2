#pragma once

#include "runtime/device/view.hpp"
#include "runtime/tune/comparison.hpp"
#include "runtime/tune/zeros.hpp"

#include <hotkern/kernel.hpp>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// Trials run on copies of the memory that a kernel may write. So a wrong candidate, an interrupt or a kill cannot harm
// the user's, and neither is another thread's use of the gaps in a strided view undone.

namespace hotkern::runtime {

/// Some memory that a launch is given.
struct MemoryUse {
    std::uint64_t identity = 0; ///< The argument's View or native handle; 0 if it is no argument
    std::shared_ptr<const detail::View> view;
    Type type; ///< Of its elements: the array's, or else the parameter's
    std::string name;
    bool is_written = false;
    bool is_tensor_map = false;
    bool is_zeros = false; ///< The sandbox finds this out, if it will compare
};

/// The memory among a launch's arguments, as its signature tells it. Unless `knows_other_writes`, throws ArgumentError
/// if there is a sign that the kernel can write more, such as a device address in a struct.
std::vector<MemoryUse> memory_uses(const PreparedLaunch &launch, const Queue &queue, bool knows_other_writes);

/// Neither the device nor the host can hold the copies.
class NoRoomForCopies : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// The reference makes nothing but zeros of arrays of zeros, and no other numbers can be put in their place.
struct NothingToCheck {};

/// The memory that trials work in. Between calls of its members it holds what the user's did at the start, except that
/// random numbers may stand in for arrays of zeros.
class Sandbox {
public:
    /// `in_place` is written where it is, and restored. So is what the device has no room to copy. `will_compare`
    /// reserves the host's memory for that. Throws NoRoomForCopies.
    Sandbox(Queue queue, Tick tick, const std::vector<MemoryUse> &uses, const std::vector<AnyArray> &in_place,
            bool will_compare);
    Sandbox(const Sandbox &) = delete;
    Sandbox &operator=(const Sandbox &) = delete;

    /// Restores what was written in place, and waits for the queue.
    ~Sandbox();

    /// The argument, or its copy.
    detail::RawArgument stand_in(const detail::RawArgument &argument) const;

    /// The same launch on the copies.
    PreparedLaunch redirected(const PreparedLaunch &launch) const;

    /// Enqueues the restoring of the first contents. Call it after each run.
    void reset() const;

    /// Takes what `run` leaves as the right result. `run` waits for its work. The caller resets. Throws
    /// NothingToCheck.
    void take_reference(const std::function<void()> &run);

    /// What is wrong with the result that is there now; empty if nothing is.
    std::string difference(const Tolerance &tolerance) const;

private:
    struct Extent;
    using Cluster = std::vector<Extent>;

    /// Which copies of arrays of zeros hold random numbers.
    enum class Randomised { none, inputs, all };

    static std::vector<Cluster> clusters_of(const std::vector<MemoryUse> &uses);
    bool try_copy(const Cluster &cluster);
    void keep_in_place(const MemoryUse &use);
    void reserve_on_host(std::size_t bytes);
    bool run_reference(const std::function<void()> &run);
    void run_reference_on_given_data(const std::function<void()> &run);
    std::vector<std::optional<support::Digest>> results() const;

    Queue queue_;
    Tick tick_;
    bool will_compare_;
    std::uint64_t host_bytes_ = 0;
    std::map<std::uint64_t, std::shared_ptr<const detail::View>> stand_ins_;
    std::vector<std::function<void()>> resets_;
    std::vector<Buffer> outputs_; ///< The contiguous copies of written arrays: those of floats, or else the only one
    bool clears_outputs_ = false;
    std::vector<RandomFill> input_fills_, output_fills_;
    Randomised randomised_ = Randomised::none;
    bool has_input_of_zeros_ = false;
    bool has_only_zeros_ = false;
    bool writes_in_place_ = false;
    std::vector<Expectation> expectations_;
    std::shared_ptr<void> staging_;
    std::size_t staging_bytes_ = 0;
};

} // namespace hotkern::runtime
