#include "command.hpp"
#include "console.hpp"

#include <hotkern/log.hpp>
#include <hotkern/version.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <new>
#include <string>
#include <vector>

namespace hotkern::cli {

namespace {

constexpr int status_failed = 1;
constexpr int status_wrong_usage = 2;

constexpr const char *json_help = "Print results as JSON, one object a line";

constexpr const char *main_footer = R"(Examples:
  hotkern devices
  hotkern build kernels/*.cl -I include -D BLOCK=256
  hotkern run saxpy.cl --global 8 --print 0 f32:8 f32:8:iota 2.5 8
  hotkern exec --summary -- ./any-opencl-program

Environment:
  HOTKERN_DEVICE      cuda, opencl:1, or part of a device's name
  HOTKERN_CACHE_DIR   Where binaries are kept; default ~/.cache/hotkern
  HOTKERN_CACHE       on, off, read-only, or require (a miss is an error)
  HOTKERN_LOG         warn, info (why each build missed) or debug

Exit status: 0 success, 1 a failed build, launch or check, 2 wrong usage.
`hotkern COMMAND --help` describes a command.)";

std::string message_of(const std::exception &error) {
    return dynamic_cast<const std::bad_alloc *>(&error) != nullptr ? "out of memory" : error.what();
}

/// CLI11 takes the words in reverse. It reads -2 as a value but -.5 and -inf as flags, which a leading space prevents.
std::vector<std::string> words_for_parser(int count, char **words) {
    std::vector<std::string> reversed;
    for (int index = count - 1; index > 0; --index) {
        const std::string word = words[index];
        // --option=$FLAGS may have an empty value, for which CLI11 would take the next word.
        if (word.starts_with("--") && word.find('=') == word.size() - 1) {
            reversed.insert(reversed.end(), {"", word.substr(0, word.size() - 1)});
            continue;
        }
        const std::string first = CLI::detail::to_lower(word.substr(0, word.find_first_of(",+-", 1)));
        const bool is_infinite = (first == "-inf" || first == "-infinity" || first == "-nan");
        const bool is_flag = word.starts_with("-I") && word != "-Inf" && word != "-Infinity";
        reversed.push_back(word.starts_with("-.") || (is_infinite && !is_flag) ? " " + word : word);
    }
    return reversed;
}

int report_wrong_usage(const CLI::App &app, const std::string &message) {
    std::string command = app.get_name();
    for (const CLI::App *level = &app; !level->get_subcommands().empty();) {
        level = level->get_subcommands().front();
        command += " " + level->get_name();
    }
    print_message(fmt::format("{}\nTry `{} --help`.", message, command));
    return status_wrong_usage;
}

int run_command_line(int count, char **words) {
    Invocation invocation;
    CLI::App app{"Compiles, caches and launches GPU kernels, on OpenCL and CUDA.", "hotkern"};
    app.set_version_flag("--version", fmt::format("hotkern {}", version()));
    app.add_flag("--json", invocation.json, json_help);
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(32);

    add_devices_command(app, invocation);
    add_build_command(app, invocation);
    add_run_command(app, invocation);
    add_tune_command(app, invocation);
    add_render_command(app, invocation);
    add_cache_command(app, invocation);
    add_exec_command(app, invocation);
    app.footer(main_footer); // last, or the subcommands would inherit it

    try {
        app.parse(words_for_parser(take_program_words(count, words, invocation), words));
        if (app.get_subcommands().empty()) {
            print_message("a command is needed\n\n" + app.help());
            return status_wrong_usage;
        }
    } catch (const CLI::Success &request) {
        return app.exit(request);
    } catch (const CLI::ParseError &error) {
        return report_wrong_usage(app, error.what());
    } catch (const UsageError &error) {
        return report_wrong_usage(app, error.what());
    } catch (const std::exception &error) {
        invocation.json = invocation.json && !app.got_subcommand("devices"); // its lines are devices only
        report_failure(invocation, Json::object(), error);
    }
    return invocation.failed ? status_failed : 0;
}

} // namespace

CLI::App &add_command(CLI::App &parent, Invocation &invocation, const std::string &name, const std::string &description,
                      const std::string &footer) {
    CLI::App &command = *parent.add_subcommand(name, description);
    command.add_flag("--json", invocation.json, json_help);
    command.footer(footer);
    return command;
}

void report_failure(Invocation &invocation, Json line, const std::exception &error) {
    invocation.failed = true;
    print_message(message_of(error));
    if (invocation.json)
        line.set("error", message_of(error)).print();
}

} // namespace hotkern::cli

int main(int count, char **words) {
    using namespace hotkern;
    try {
        set_log_function([](LogLevel level, std::string_view message) {
            cli::print_message(fmt::format("{}{}", level == LogLevel::warn ? "warning: " : "", message));
        });
        return cli::run_command_line(count, words);
    } catch (const std::exception &error) {
        cli::print_message(cli::message_of(error));
        return cli::status_failed;
    }
}
