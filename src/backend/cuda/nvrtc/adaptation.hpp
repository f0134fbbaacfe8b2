#pragma once

#include "backend/compiler.hpp"
#include "backend/cuda/toolkit.hpp"

#include <set>

namespace hotkern::backend::cuda {

/// What hotkern adds to a compile so that NVRTC takes code that was written for nvcc. Each addition breaks or slows
/// some programs that were written for NVRTC. So the first compile gets what the texts seem to need, and one that fails
/// is repeated with what its errors ask for. The outcome depends on the request alone.
class Adaptation {
public:
    /// Counts in the compiler's identity. Raise it when these rules, or the making of the standard headers from their
    /// tables, would give some program another result.
    static constexpr std::string_view revision = "2";

    Adaptation(const CompileRequest &request, const Toolkit &toolkit);

    /// Changes what the log of a failed compile calls for. False if nothing is left to try.
    bool revise(std::string_view log);

    /// Of the logs that `revise` has seen, the one that best shows what is wrong with the program.
    const std::string &best_log() const { return best_log_; }

    /// Functions and variables without a mark, or marked for the host, are the device's.
    bool takes_host_code() const { return takes_host_code_; }

    /// Whether int64_t is a `long long`, as in CCCL under NVRTC. Under nvcc it is a `long`.
    bool has_long_long() const { return has_long_long_; }

    /// Whether C++20 should take the place of the default dialect.
    bool needs_cpp20() const { return needs_cpp20_; }

    /// To be read before the program.
    std::string text() const;

private:
    bool add_missing_names(std::string_view log);
    bool try_last_resort(std::string_view log);
    std::string uses_of_host_function(std::string_view log) const;

    bool takes_host_code_ = false;
    bool has_long_long_ = false;
    bool needs_cpp20_ = false;
    bool lists_names_ = false;
    bool includes_large_library_ = false;
    bool has_thrust_algorithms_ = false;
    bool hides_device_marks_ = false;
    bool hides_throw_ = false;
    bool is_at_last_resort_ = false;
    std::set<std::string> declarations_;
    std::vector<std::pair<std::string, std::string>> host_calls_; ///< A function's name, and a message about a call
    std::string best_log_;
};

} // namespace hotkern::backend::cuda
