#pragma once

#include "backend/artifact.hpp"
#include "backend/variables.hpp"
#include "support/field.hpp"

#include <hotkern/define.hpp>
#include <hotkern/device_info.hpp>
#include <hotkern/error.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::backend {

/// Asks where the device compiler puts the members of a struct that a kernel takes, by value or through a pointer.
struct LayoutQuery {
    std::string kernel; ///< Its Signature::name
    std::size_t parameter = 0;
    std::string type_name;            ///< Its Parameter::type_name
    std::vector<std::string> members; ///< As `offsetof` takes them: "mass", "bounds.low", "cells[0].id"
};

/// The path of the struct that holds a LayoutQuery's member, such as "cells[0]". Empty for the outermost.
inline std::string_view holder_of(std::string_view member) {
    const std::size_t dot = member.rfind('.');
    return member.substr(0, dot == std::string_view::npos ? 0 : dot);
}

/// What a request asks for.
enum class Stage {
    program, ///< A whole program from one source
    object,  ///< One source in Format::object
    link,    ///< A program from the request's `objects`. Of the rest, only the name and the options count.
};

struct CompileRequest;

/// One input of a link.
struct LinkInput {
    std::string name;
    Artifact object;
    bool is_ready = false; ///< The user gave it compiled, so `object` has nothing but its bytes
    /// What it was compiled from. Set only for a linker that `needs_sources`.
    std::shared_ptr<const CompileRequest> source{};
};

/// All that a compile reads: plain data, so that another process can do the work.
struct CompileRequest {
    Header main;
    /// Found by their exact names, before any folder.
    std::vector<Header> headers;
    /// Usually empty: the texts then include nothing but `headers` and the compiler's own. Absolute, and may hold any
    /// character.
    std::vector<std::string> include_folders;
    /// hotkern's own declarations. They follow the defines, precede `main`, and do not move its lines.
    std::string preamble;
    std::vector<Define> defines;
    std::vector<std::string> options;
    bool fast_math = false;
    std::vector<std::string> instances;
    /// If there are any, only Artifact::layouts is wanted, in this order, and no binary.
    std::vector<LayoutQuery> layouts;
    /// Others like it are likely to follow, so work ahead may pay. It never changes the result.
    bool is_one_of_many = false;
    /// The artifact is for `Device::load`, so a snapshot will do where the driver's own binary is costly.
    bool allows_snapshot = false;
    /// The compiler may read something that is in no key, so nothing of this compile may be kept for another.
    bool has_untracked_inputs = false;
    /// Every include of one of `headers` is quoted and finds it beside the includer, so no search path is needed.
    bool includes_are_quoted = false;
    Stage stage = Stage::program;
    bool lto = true; ///< For an object and a link
    /// For a link, its inputs. For an object's layouts, the program's other objects if the linker `needs_sources`.
    std::vector<LinkInput> objects{};
    /// The host launches the kernels by itself, and must get what the driver would have given it. So nothing is added
    /// that changes the code, the log keeps the driver's words, and of the kernels only the names are read.
    bool is_verbatim = false;
};

/// A directive after which lines count from 1 in the file `name`.
std::string line_directive(std::string_view name);

/// The compiler refused the source. The message is its log, with files under the request's names.
class CompileFailure : public BuildError {
public:
    using BuildError::BuildError;
};

/// What a compiler is, as far as keys and the scanner must know. Found out without loading the compiler.
struct CompilerTraits {
    Language language = Language::opencl;
    support::Fields target;
    /// If it is not installed: further targets whose binaries the device can run, the best first.
    std::vector<support::Fields> other_targets;
    /// For the inputs of every key: what tells its results from the usual compiler's, even where neither is installed.
    support::Fields inputs;
    /// Its exact identity, with its own headers and the variables that add to a build. Empty if it is not installed.
    support::Fields identity;
    std::string why_absent;    ///< If it is not installed: where it was sought, and how to get it
    std::string bypass_reason; ///< If not empty, why nothing that it builds may be cached
    bool has_own_headers = false;
    std::vector<std::string> own_folders;    ///< Those of its folders that are not the whole system's
    std::vector<std::string> system_folders; ///< All that it searches by itself
    bool searches_working_folder = false;
    /// From which `Backend::compiler` makes the same compiler in another process.
    std::string recipe;
    std::shared_ptr<VariableWatch> watch; ///< Null if it is not installed
    VariableState variables;              ///< As they are in `identity`

    /// Puts a reading of the variables into `identity` and `bypass_reason`.
    void add_variables(std::shared_ptr<VariableWatch> from, VariableState state);

    /// Whether the variables are still as in `identity`. What is compiled while they are not must not be stored.
    bool is_current() const { return !watch || watch->read() == variables; }
};

/// What goes with a compiler for linking. Found out without loading it.
struct LinkerTraits {
    support::Fields identity; ///< What it adds to the compiler's
    std::string why_absent;   ///< Empty if it is installed
    /// Types can be asked only of a whole program, so signatures are found at the link and not for each object.
    bool needs_sources = false;
};

/// A compiler for one target. It lasts for ever, and is safe on any thread.
class Compiler {
public:
    virtual ~Compiler() = default;

    virtual const CompilerTraits &traits() const = 0;

    /// The compiler of that name for the same target: see BuildOptions::compiler. Throws BuildError if there is none.
    virtual Compiler &sibling(const std::string &name, bool is_for_device);

    /// Only for a compiler that is installed.
    virtual const LinkerTraits &linker() = 0;

    /// Whether raw options ask for relocatable code, which must be linked even if it is alone.
    virtual bool needs_link(const std::vector<std::string> & /*options*/) const { return false; }

    /// What has changed among a stored artifact's `outside_inputs`; empty if nothing has. Starts no compiler.
    virtual std::string outdated(const Artifact & /*artifact*/) const { return {}; }

    /// Throws CompileFailure for a fault of the source, and DeviceError for any other.
    virtual Artifact compile(const CompileRequest &request) = 0;
};

} // namespace hotkern::backend
