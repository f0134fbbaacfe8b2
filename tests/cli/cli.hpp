#pragma once

#include "common/devices.hpp"
#include "common/process.hpp"

#include <nlohmann/json.hpp>

#include <sstream>
#include <string>
#include <vector>

namespace hotkern::test {

using Words = std::vector<std::string>;

/// Runs the command that was built with the tests, on the test process's private cache.
inline Finished run_hotkern(Words words, const Variables &variables = {}, const std::string &folder = {}) {
    use_private_cache();
    words.insert(words.begin(), sibling_program("hotkern"));
    return run(words, variables, folder);
}

/// Throws unless every line of standard output is JSON.
inline std::vector<nlohmann::json> json_lines(const Finished &finished) {
    std::vector<nlohmann::json> lines;
    std::istringstream text(finished.out);
    for (std::string line; std::getline(text, line);)
        lines.push_back(nlohmann::json::parse(line));
    return lines;
}

inline testing::AssertionResult fails_with(const Finished &finished, int status, const std::string &message) {
    if (finished.status == status && finished.err.find(message) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << "expected status " << status << " and \"" << message << "\", but got status "
                                       << finished.status << " and:\n"
                                       << finished.err;
}

/// A version 1 .npy file, unless `version` says otherwise.
inline std::string npy_bytes(const std::string &header, const std::string &elements, char version = 1) {
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(header.size() % 256);
    length[1] = static_cast<char>(header.size() / 256);
    return std::string("\x93NUMPY") + version + '\0' + length + header + elements;
}

inline std::string npy_dictionary(const std::string &type, const std::string &shape, bool is_fortran = false) {
    return "{'descr': '" + type + "', 'fortran_order': " + (is_fortran ? "True" : "False") + ", 'shape': " + shape +
           ", }\n";
}

template <class T>
std::string bytes_of(const std::vector<T> &elements) {
    return {reinterpret_cast<const char *>(elements.data()), elements.size() * sizeof(T)};
}

} // namespace hotkern::test
