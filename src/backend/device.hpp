#pragma once

#include "backend/artifact.hpp"
#include "backend/compiler.hpp"
#include "backend/late_code.hpp"

#include <hotkern/device_info.hpp>
#include <hotkern/occupancy.hpp>
#include <hotkern/signature.hpp>
#include <hotkern/tensor_map_options.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A back end's objects. The runtime has checked every size and argument before it calls them, never passes an empty
// range, and never calls them in a forked child, though it may destroy them there. Failures are DeviceErrors that
// name the operation and the driver's code. Every object is safe on any thread, leaves the thread's current context
// as it was, keeps alive what it depends on, and can be destroyed while its work is in flight or after `main`.

namespace hotkern::backend {

/// A driver's handle or device address.
using Native = std::uint64_t;

/// Set in the Native of memory, it says that the other bits are an address in OpenCL's shared virtual memory. No handle
/// or address has this bit, so the kind goes wherever a Native does, and offsets are added as to any address.
constexpr Native svm_mark = Native{1} << 63U;

constexpr bool is_svm(Native memory) {
    return (memory & svm_mark) != 0;
}

struct Resource {
    virtual ~Resource() = default;

    Native native = 0;
    /// Stands for the native context. Kernels can use only memory of their own domain.
    Native domain = 0;
    Api api = Api::opencl;
};

class Event : public Resource {
public:
    virtual void wait() = 0;
    virtual bool done() = 0;

    /// Both throw Error, naming the queue's `timing` option, if the times were not taken. The events are done.
    virtual double milliseconds() = 0;
    virtual double milliseconds_since(Event &earlier) = 0;

    /// Whether a queue that waits for it may be drawn into a stream capture.
    bool may_be_captured = false;
};

struct Sync {
    std::span<Event *const> wait; ///< All within the queue's reach, though perhaps of an unflushed queue
    std::shared_ptr<Event> *signal = nullptr;
};

class Memory : public Resource {
public:
    /// Its `native` addresses the byte at `offset`, which is not 0. Null if the device cannot do that.
    virtual std::shared_ptr<Memory> part(std::size_t offset, std::size_t bytes) = 0;

    bool is_read_only = false;
};

/// A copy. Each end is memory with an offset, or else `host`.
struct Transfer {
    Memory *to = nullptr;
    std::size_t to_offset = 0;
    Memory *from = nullptr;
    std::size_t from_offset = 0;
    void *host = nullptr;
    std::size_t bytes = 0;
};

/// Unused dimensions have 1 group of 1 work-item.
struct Grid {
    unsigned rank = 1;
    bool cooperative = false;
    bool dependent = false; ///< Set only where Hardware::has_dependent_launch
    std::size_t groups[3] = {1, 1, 1};
    std::size_t local[3] = {1, 1, 1};
    std::size_t offset[3] = {};
    unsigned cluster[3] = {}; ///< Zeros for none
    /// Dynamic local memory that no parameter stands for, where Device::has_unnamed_local_memory.
    std::size_t local_bytes = 0;
};

class Queue;

class Function {
public:
    virtual ~Function() = default;

    /// `values[i]` points to parameter i's bytes: a value; the Native of a buffer (0 for null), image or sampler; or
    /// the std::uint64_t size in bytes of local memory, which is not 0. Allocates nothing unless asked for an event.
    virtual void launch(Queue &queue, const Grid &grid, void **values, const Sync &sync) = 0;

    /// A handle that the host may launch by itself.
    virtual Native lend() = 0;

    /// All but `max_dynamic_local_memory`.
    virtual KernelAttributes attributes() { return {}; }
    virtual void prefer(const KernelPreferences & /*preferences*/) {}

    /// The local size with the best occupancy, and that of a launch. Nothing where the driver does not tell.
    virtual std::optional<std::size_t> best_local_size(std::size_t /*local_bytes*/) { return std::nullopt; }
    virtual std::optional<Occupancy> occupancy(const Grid & /*grid*/) { return std::nullopt; }

    KernelLimits limits;
};

/// Steps that the driver replays as one, in order. For one thread at a time.
class Graph {
public:
    virtual ~Graph() = default;

    /// Steps are counted from 0. Values are copied. Adding is allowed after a replay too.
    virtual void add_launch(Function &function, const Grid &grid, void **values) = 0;
    virtual void add_transfer(const Transfer &transfer) = 0;

    /// Affects later replays only.
    virtual void change_launch(std::size_t step, const Grid &grid, void **values) = 0;

    virtual void replay(const Sync &sync) = 0;
};

class Queue : public Resource {
public:
    virtual void finish() = 0;
    virtual void flush() = 0;

    /// A command that does nothing but wait and signal.
    virtual void mark(const Sync &sync) = 0;

    /// An event for the end of all commands so far, from any thread and at any later time. Null where the native queue
    /// must be left alone: its owner may have destroyed it, or is capturing it. Device::finish_all serves then.
    virtual std::shared_ptr<Event> try_mark() {
        std::shared_ptr<Event> event;
        mark({{}, &event});
        return event;
    }

    virtual void transfer(const Transfer &transfer, bool blocking, const Sync &sync) = 0;

    /// The pattern may have any size that divides `bytes`, and is copied before the call returns.
    virtual void fill(Memory &memory, std::size_t offset, std::size_t bytes, std::string_view pattern,
                      const Sync &sync) = 0;

    /// Whether it can wait for this event, or copy from and to this memory.
    virtual bool reaches(const Resource &resource) const = 0;

    /// Null where the driver has no graphs: the runtime then replays step by step.
    virtual std::unique_ptr<Graph> make_graph() = 0;

    /// Whether the host is capturing its commands into a graph. Only a queue that `can_be_captured` is asked.
    virtual bool is_being_captured() const { return false; }
    bool can_be_captured = false;

    /// Whether `native` names another queue on each thread.
    bool is_per_thread = false;
};

/// An artifact that is loaded on one device.
class Module : public Resource {
public:
    virtual std::unique_ptr<Function> function(const KernelEntry &kernel) = 0;

    /// A `__constant__` or `__device__` variable at file level, with its size. Null if there is none.
    virtual std::shared_ptr<Memory> variable(const std::string &name, std::size_t &bytes) = 0;

    /// A kernel's static local memory, where the driver leaves it out of the limits; else 0. It may take a compile.
    virtual std::size_t unreported_local_memory(const std::string & /*symbol*/) { return 0; }

    std::shared_ptr<LateCode> late_code; ///< Null unless the driver makes machine code late
};

struct Built {
    Artifact artifact; ///< If the module has LateCode, the binary is a snapshot, or is empty.
    std::shared_ptr<Module> module;
};

/// Gives the request that an artifact was compiled from. Throws RejectedBinary if its inputs have changed since.
using RequestSource = std::function<CompileRequest()>;

/// A device that a context can be made on. It lasts for ever.
class Hardware {
public:
    virtual ~Hardware() = default;

    /// `target` is BuildOptions::target. Throws Error if it is none that this device can run.
    virtual Compiler &compiler(const std::string &target) = 0;

    DeviceInfo info;
    Native native = 0;
    Language language = Language::opencl;
    bool has_unnamed_local_memory = false;
    bool has_dependent_launch = false;
    /// Whether parameters are laid out like a struct's members, with padding, when the limit on their bytes counts.
    bool pads_parameters = false;
    std::size_t max_total_groups = SIZE_MAX; ///< In all dimensions together
};

/// An array and a box, outermost first. Nothing of it has been checked.
struct TensorMapRequest {
    Native address; ///< Of the first element
    const Type &type;
    const Shape &shape;
    std::span<const std::ptrdiff_t> strides; ///< In elements
    const Shape &box;
    const TensorMapOptions &options;
};

/// Hardware within a native context, which is its `native` and `domain`.
class Device : public Resource {
public:
    virtual std::shared_ptr<Queue> make_queue(bool timing) = 0;

    /// Null if the queue is another device's or another context's.
    virtual std::shared_ptr<Queue> adopt_queue(Native queue, bool timing) = 0;

    /// Waits for all queues of the context, without naming one or disturbing a capture. A back end needs it only if
    /// its Queue::try_mark can give null.
    virtual void finish_all() {}

    /// Whether memory whose handle the host has had, and which is freed now, is unused after the next `finish_all`. It
    /// is not if the host may have retained it, or if a graph that is being captured may refer to it.
    virtual bool can_reuse_lent_memory() noexcept { return false; }

    virtual std::shared_ptr<Event> adopt_event(Native event) = 0;
    virtual std::shared_ptr<Memory> allocate(std::size_t bytes) = 0;

    /// Why the device cannot take memory with the `svm_mark`; null if it can.
    virtual const char *why_no_svm() const {
        return "the device has no shared virtual memory. Managed memory passes as a native pointer";
    }

    /// Throws ArgumentError if the driver can tell that the memory is of another context, or shorter than `bytes`.
    virtual std::shared_ptr<Memory> adopt_memory(Native memory, std::size_t bytes) = 0;

    /// The bytes from a handle or address to the end of its allocation; 0 if the driver does not tell. Unless
    /// `handles_have_sizes`, it may be any number.
    virtual std::size_t bytes_from(Native memory) = 0;

    /// The checks of `adopt_memory` that are quick enough for each launch, on memory that a library vouches for. It
    /// sets `is_read_only` and allocates nothing.
    virtual void inspect_memory(Memory &memory, std::size_t bytes) = 0;

    virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;

    /// Throws ArgumentError, with the rule that the request breaks.
    virtual TensorMapBytes encode_tensor_map(const TensorMapRequest & /*request*/) {
        throw ArgumentError(hardware->info.id + " (" + hardware->info.name +
                            ") has no tensor maps: they need CUDA and sm_90 or later. Pass the array itself");
    }

    /// Compiles and loads in this process, by the quickest way. `compiler` is one of `hardware`'s.
    virtual Built build(Compiler &compiler, const CompileRequest &request) = 0;

    /// Throws RejectedBinary if the driver does not take the binary, and DeviceError for any other failure.
    /// Some artifacts cannot be loaded without their request. They are rejected if `request` is empty.
    virtual std::shared_ptr<Module> load(const Artifact &artifact, const RequestSource &request = {}) = 0;

    Hardware *hardware = nullptr;
    /// Whether the host can read the size of memory from its handle, so that a larger block cannot stand in.
    bool handles_have_sizes = false;
};

class RejectedBinary : public DeviceError {
public:
    using DeviceError::DeviceError;
};

} // namespace hotkern::backend
