#include "command.hpp"
#include "console.hpp"
#include "json.hpp"

#include <hotkern/device.hpp>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <set>

namespace hotkern::cli {

namespace {

Json list_of_sizes(const std::size_t (&sizes)[3]) {
    return Json::list().add(sizes[0]).add(sizes[1]).add(sizes[2]);
}

void print_device_as_json(const DeviceInfo &info, bool is_default) {
    Json line = Json::object();
    line.set("id", info.id).set("api", to_string(info.api)).set("name", info.name).set("default", is_default);
    line.set("type", to_string(info.type)).set("vendor", info.vendor).set("platform", info.platform);
    line.set("driver", info.driver).set("target", info.target);
    line.set("compute_units", info.compute_units).set("warp_size", info.warp_size);
    line.set("max_local_size", info.max_local_size).set("max_local_sizes", list_of_sizes(info.max_local_sizes));
    line.set("max_groups", list_of_sizes(info.max_groups));
    line.set("global_memory", info.global_memory).set("max_buffer_size", info.max_buffer_size);
    line.set("local_memory", info.local_memory).set("constant_memory", info.constant_memory);
    line.set("max_parameter_bytes", info.max_parameter_bytes).set("view_alignment", info.view_alignment);
    line.set("has_double", info.has_double).set("has_half", info.has_half);
    line.set("has_global_offset", info.has_global_offset).set("has_clusters", info.has_clusters);
    line.set("has_tensor_maps", info.has_tensor_maps).set("has_cooperative_launch", info.has_cooperative_launch);
    line.set("has_exact_division", info.has_exact_division);
    line.set("has_ieee_floats", info.has_ieee_floats);
    line.print();
}

void print_device(const DeviceInfo &info, bool is_default) {
    print_line(fmt::format("{:<10}{}{}", info.id, info.name, is_default ? "  (default)" : ""));
    print_line(fmt::format("{:<10}{}, driver {}, {}", "", info.platform, info.driver, info.target));
    print_line(fmt::format("{:<10}{}, {} compute units, {:.1f} GiB, {} KiB local, groups of up to {}{}{}", "",
                           to_string(info.type), info.compute_units, double(info.global_memory) / (1U << 30U),
                           info.local_memory / 1024, info.max_local_size, info.has_double ? ", double" : "",
                           info.has_half ? ", half" : ""));
}

std::set<std::string> default_device_ids() {
    std::set<std::string> ids;
    try {
        for (const Device &device : choose_devices({}))
            ids.insert(device.info().id);
    } catch (const DeviceError &error) {
        print_message(error.what()); // HOTKERN_DEVICE names none, and the list is what the user needs to mend that
    }
    return ids;
}

/// With --json, standard output has devices only.
void print_api_status(const ApiStatus &status, bool json) {
    const auto print = [&](const char *label, const std::string &text) {
        if (text.empty())
            return;
        if (json)
            print_message(fmt::format("{}: {}: {}", to_string(status.api), label, text));
        else
            print_line(fmt::format("{:<10}{}: {}", to_string(status.api), label, text));
    };
    print("no device", status.driver_problem);
    print("no compiler", status.compiler_problem);
    if (!json)
        print("compiler", status.compiler);
}

void list_devices(const Invocation &invocation) {
    const std::vector<Device> all = devices();
    const std::set<std::string> defaults = all.empty() ? std::set<std::string>() : default_device_ids();
    for (const Device &device : all)
        (invocation.json ? print_device_as_json : print_device)(device.info(), defaults.contains(device.info().id));
    for (const Api api : apis())
        print_api_status(status_of(api), invocation.json);
    if (all.empty())
        throw DeviceError("no device was found. Install a GPU's driver, or PoCL to run on the CPU");
}

} // namespace

void add_devices_command(CLI::App &app, Invocation &invocation) {
    add_command(app, invocation, "devices", "List the devices, and say why an API has none",
                "The first column is what --device and HOTKERN_DEVICE take.")
        .callback([&invocation] { list_devices(invocation); });
}

} // namespace hotkern::cli
