#pragma once

#include "driver.hpp"

#include <hotkern/native_program.hpp>

#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>

// The application keeps the program that the driver made of its source, but a served build never touches that one.
// A hidden program from the cache stands behind it, and the application's kernels are that program's. So every handle
// is the driver's own, and any call that the layer does not know still works.

namespace hotkern::layer {

class Served;

/// A call of clBuildProgram, clCompileProgram or clLinkProgram, with valid arguments.
struct BuildCall {
    enum class Kind { build, compile, link };

    Kind kind = Kind::build;
    std::vector<cl_device_id> devices{}; ///< Each is among the context's, once
    std::optional<std::string> options{};
    std::vector<Header> headers{};                  ///< For a compile
    std::vector<std::shared_ptr<Served>> objects{}; ///< For a link

    /// Has the driver build or compile one of its source programs.
    cl_int run(cl_context context, cl_program program) const;

    /// Has the driver make a new program in this way. Null if that fails.
    cl_program make(cl_context context, const std::string &source) const;
};

/// A build that came through the cache.
class Served {
public:
    Served(BuildCall made_by, NativeProgram made);
    Served(const Served &) = delete;
    Served &operator=(const Served &) = delete;
    ~Served();

    /// The device's place in the call. A sub-device has its parent's.
    std::optional<std::size_t> place_of(cl_device_id device) const;

    /// The same build by the driver itself, made at the first call, for what a binary cannot tell. Null if it fails.
    cl_program twin(cl_context context, const std::string &source);

    /// Adds the programs that it keeps and the application does not know of.
    void add_hidden_programs(std::set<cl_program> &programs);

    const BuildCall call;
    const NativeProgram program;
    const cl_program hidden;
    const cl_uint hidden_references; ///< As the driver counted them before there was a kernel

private:
    std::mutex mutex_;
    cl_program twin_ = nullptr;
};

/// A program that the application made from source. For a served link, the layer makes one with no source.
struct SourceProgram : std::enable_shared_from_this<SourceProgram> {
    cl_program handle = nullptr;
    cl_context context = nullptr;
    std::string source;
    std::mutex building;

    // These are guarded by Programs::mutex.
    std::size_t references = 1; ///< The application's
    std::size_t kernels = 0;    ///< Of the hidden program
    std::shared_ptr<Served> served;
    std::string refusal; ///< Why its last build failed without the driver, as in the cache mode `require`
    bool is_in_progress = false;
    bool is_drivers = false; ///< The driver has built it, so it may have kernels that the layer does not know
};

struct ServedKernel {
    SourceProgram *program = nullptr;
    std::size_t references = 1; ///< The application's. The driver's count includes the launches in flight.
};

/// Never destroyed, since applications release their handles from destructors. A forked child inherits it.
struct Programs {
    std::mutex mutex; ///< Never held while the driver is called
    std::unordered_map<cl_program, std::shared_ptr<SourceProgram>> by_handle;
    std::unordered_map<cl_kernel, ServedKernel> kernels;
};

Programs &programs();

/// Adds a new program of the driver's to the table.
std::shared_ptr<SourceProgram> add_program(cl_program handle, cl_context context, std::string source);

/// A program as it is at one moment. Both are null for a program that the layer does not know.
struct Found {
    std::shared_ptr<SourceProgram> program;
    std::shared_ptr<Served> served; ///< Null unless its last build came through the cache

    /// The program that has a served build's kernels. Drivers differ in what they say of an object's.
    cl_program with_kernels() const;
};

Found find(cl_program program);
Found find(cl_kernel kernel);

/// The place in `devices` of `device`, or else of the nearest device that it was partitioned from.
std::optional<std::size_t> place_among(const std::vector<cl_device_id> &devices, cl_device_id device);

} // namespace hotkern::layer
