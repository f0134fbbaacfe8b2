#include "backend/cuda/nvcc/process.hpp"

#include "scanner/options.hpp"
#include "support/environment.hpp"
#include "support/hash.hpp"
#include "support/path.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace hotkern::backend::cuda {

namespace {

/// These hold options.
constexpr std::string_view option_variables[] = {
    "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAFE_FLAGS",  "PTXAS_FLAGS", "OCG_FLAGS",
    "NVVM_FLAGS",         "LLVMC_FLAGS",       "LLVMDIS_FLAGS", "NVASM_FLAGS", "CCC_OVERRIDE_OPTIONS"};

/// These choose programs and headers. The ones chosen are among an artifact's outside inputs.
constexpr std::string_view place_variables[] = {"NVCC_CCBIN",         "CICC_PATH",     "NVVMIR_LIBRARY_DIR",
                                                "GCC_EXEC_PREFIX",    "COMPILER_PATH", "CPATH",
                                                "CPLUS_INCLUDE_PATH", "INCLUDES",      "SYSTEM_INCLUDES"};

/// The beginnings of cicc's own, which are not documented.
constexpr std::string_view tool_prefixes = "NVVM_ LIBNVVM_ NV_NVVM_ EDG_";

template <std::size_t Count>
bool is_one_of(std::string_view name, const std::string_view (&names)[Count]) {
    return std::find(names, names + Count, name) != names + Count;
}

bool is_documented(std::string_view name) {
    return is_one_of(name, option_variables) || is_one_of(name, place_variables);
}

bool is_nvccs(std::string_view name) {
    return is_documented(name) || support::starts_with_one_of(name, tool_prefixes);
}

/// The first word of a line for the shell.
std::string first_word(std::string_view line) {
    std::string word;
    bool is_quoted = false;
    for (const char c : support::trim(line)) {
        if (c == ' ' && !is_quoted)
            break;
        is_quoted ^= c == '"';
        word.append(c == '"' ? 0 : 1, c);
    }
    return word;
}

/// What the host compiler says because of `-v` ends with its list of folders, but for a few lines of variables.
void read_step(std::string_view output, Transcript &transcript) {
    constexpr std::string_view missing = "ignoring nonexistent directory \"";
    bool is_verbose = support::contains(output, "End of search list.");
    bool is_in_list = false;
    for (const std::string_view line : support::split(output, '\n')) {
        if (!is_verbose) {
            if (!support::starts_with_one_of(line, "COMPILER_PATH= LIBRARY_PATH= COLLECT_GCC") &&
                !line.starts_with("# --"))
                transcript.messages.append(line).push_back('\n');
        } else if (line == "End of search list.") {
            is_verbose = false;
        } else if (line.ends_with("search starts here:")) {
            is_in_list = true;
        } else if (is_in_list) {
            transcript.search_folders.emplace_back(support::trim(line));
        } else if (line.starts_with(missing)) {
            transcript.missing_folders.emplace_back(line.substr(missing.size(), line.size() - missing.size() - 1));
        } else if (line.starts_with(' ') && support::contains(line, " -E ")) { // the preprocessor proper
            transcript.programs.push_back(first_word(line));
        }
    }
}

/// nvcc puts its own folders ahead of PATH for its tools. A program that is in none of them keeps its bare name.
std::string as_found_by_nvcc(const std::string &program, const std::vector<std::string> &own_folders) {
    for (const std::string &folder : own_folders)
        if (std::string path = support::join_path(folder, program);
            !folder.empty() && !support::real_path(path).empty())
            return path;
    return program;
}

} // namespace

NvccVariables NvccVariables::read() {
    NvccVariables variables;
    for (const char *const *entry = support::all_variables(); *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        const std::string_view name = variable.substr(0, variable.find('='));
        if (name.size() + 1 < variable.size() && is_nvccs(name))
            variables.values.push_back({std::string(name), std::string(variable.substr(name.size() + 1))});
    }
    std::stable_sort(variables.values.begin(), variables.values.end(),
                     [](const support::Field &a, const support::Field &b) { return a.label < b.label; });
    return variables;
}

VariableState NvccVariables::state() const {
    VariableState result;
    for (const auto &[name, value] : values) {
        // Keys are stored and shared, and a variable that is known only by its prefix may hold a secret.
        result.fields.push_back({"variable " + name, is_documented(name) ? value : support::hash(value).hex()});
        const bool is_opaque =
            is_one_of(name, option_variables)
                ? !scanner::are_self_contained(std::string(support::trim(value))) || support::contains(value, "native")
                : !is_documented(name) && support::contains(value, "/");
        if (is_opaque)
            result.bypass_reason = fmt::format("{} gives nvcc options or files that hotkern cannot follow", name);
    }
    return result;
}

support::ProgramResult run_nvcc(const NvccToolkit &toolkit, std::vector<std::string> arguments,
                                const NvccVariables &variables, const std::string &temporary_folder) {
    // The host compiler's words are read, so they must not be translated.
    std::map<std::string, std::string> own{{"LC_ALL", "C"}};
    if (!temporary_folder.empty())
        own["TMPDIR"] = temporary_folder;
    for (const auto &[name, value] : variables.values)
        own.emplace(name, value);
    std::vector<std::string> environment;
    for (const char *const *entry = support::all_variables(); *entry != nullptr; ++entry) {
        const std::string_view variable = *entry;
        if (const std::string name(variable.substr(0, variable.find('='))); !is_nvccs(name) && !own.contains(name))
            environment.emplace_back(variable);
    }
    for (const auto &[name, value] : own)
        environment.push_back(fmt::format("{}={}", name, value));
    arguments.insert(arguments.begin(), toolkit.program);
    try {
        return support::run_program(arguments, environment);
    } catch (const support::FileError &error) {
        throw DeviceError(error.what());
    }
}

// nvcc prints "#$ NAME=value" for each variable of its profile, and "#$ command" before each step.
Transcript::Transcript(std::string_view output) {
    constexpr std::string_view mark = "#$ ";
    std::map<std::string, std::string, std::less<>> profile;
    while (!output.empty()) {
        if (!output.starts_with(mark)) {
            const std::size_t end = std::min(output.find("\n#$ "), output.size());
            read_step(output.substr(0, end), *this);
            output.remove_prefix(std::min(end + 1, output.size()));
            continue;
        }
        const std::string_view line = output.substr(mark.size(), output.find('\n') - mark.size());
        output.remove_prefix(std::min(mark.size() + line.size() + 1, output.size()));
        const std::string word = support::replace_all(first_word(line), "$CICC_PATH", profile["CICC_PATH"]);
        if (const std::size_t equals = line.find('='); equals < line.find_first_of(" \""))
            profile[std::string(line.substr(0, equals))] = line.substr(equals + 1);
        else if (word != "rm" && word != "--")
            programs.push_back(as_found_by_nvcc(word, {profile["CICC_PATH"], profile["_HERE_"]}));
    }
    if (const std::string &here = profile["_HERE_"]; !here.empty()) {
        programs.push_back(here + "/nvcc");
        programs.push_back(as_found_by_nvcc("ptxas", {here}));
        files = {here + "/nvcc.profile", profile["NVVMIR_LIBRARY_DIR"] + "/libdevice.10.bc"};
    }
}

} // namespace hotkern::backend::cuda
