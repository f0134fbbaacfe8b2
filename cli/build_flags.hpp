#pragma once

#include "command.hpp"
#include "json.hpp"

#include <hotkern/build_options.hpp>
#include <hotkern/device.hpp>
#include <hotkern/source.hpp>

#include <string>
#include <vector>

namespace CLI {
class Option;
}

namespace hotkern::cli {

/// The flags of every command that takes a source.
class BuildFlags {
public:
    /// This object must outlive the parsing.
    void add_to(CLI::App &command);

    Source source(const std::string &file) const;
    BuildOptions options() const;

    /// Those that --device or HOTKERN_DEVICE name, or else the best that can run the language.
    std::vector<Device> devices(Language language) const;

private:
    BuildOptions options_;
    std::vector<std::string> defines_;
    std::vector<std::string> values_;
    std::vector<std::string> link_;
    std::string language_;
    std::string device_;
};

/// A flag that may be given many times, with one value each.
CLI::Option *add_repeated(CLI::App &command, const std::string &name, std::vector<std::string> &values,
                          const std::string &value_name, const std::string &description);

/// Adds `-j`, which changes the process's job settings as it is parsed.
CLI::Option *add_jobs_flag(CLI::App &command);

/// Sets `cache`, `reason`, `key` and `build_ms`.
void add_report(Json &line, const BuildReport &report);

/// Such as "hit in 1.9 ms", or "miss in 412 ms" and the reason.
std::string describe(const BuildReport &report);
std::string describe_milliseconds(double milliseconds);

} // namespace hotkern::cli
