#include "dialect/dialect.hpp"
#include "template/builtins.hpp"

namespace hotkern::templates {

namespace {

Value three_sizes(const std::size_t (&sizes)[3]) {
    return Value::list({sizes[0], sizes[1], sizes[2]});
}

struct DeviceParameter {
    std::string_view name;
    std::string_view alias; ///< Grunnur's name, where it has another
    Value (*read)(const DeviceInfo &);
    bool needs_device = false; ///< An architecture alone does not settle it
};

template <auto Field>
Value read_field(const DeviceInfo &device) {
    if constexpr (std::is_array_v<std::remove_reference_t<decltype(device.*Field)>>)
        return three_sizes(device.*Field);
    else
        return device.*Field;
}

constexpr DeviceParameter device_parameters[] = {
    {"api", "", [](const DeviceInfo &device) -> Value { return dialect::of(device.api).name(); }},
    {"type", "",
     [](const DeviceInfo &device) -> Value {
         return device.type == DeviceType::gpu ? "gpu" : device.type == DeviceType::cpu ? "cpu" : "other";
     }},
    {"target", "", read_field<&DeviceInfo::target>},
    {"warp_size", "", read_field<&DeviceInfo::warp_size>},
    {"max_local_size", "max_total_local_size", read_field<&DeviceInfo::max_local_size>},
    {"max_local_sizes", "", read_field<&DeviceInfo::max_local_sizes>},
    {"max_groups", "max_num_groups", read_field<&DeviceInfo::max_groups>},
    {"local_memory", "local_mem_size", read_field<&DeviceInfo::local_memory>},
    {"constant_memory", "", read_field<&DeviceInfo::constant_memory>},
    {"has_double", "", read_field<&DeviceInfo::has_double>},
    {"has_half", "", read_field<&DeviceInfo::has_half>},
    {"has_clusters", "", read_field<&DeviceInfo::has_clusters>},
    {"has_tensor_maps", "", read_field<&DeviceInfo::has_tensor_maps>},
    {"name", "", read_field<&DeviceInfo::name>, true},
    {"vendor", "", read_field<&DeviceInfo::vendor>, true},
    {"compute_units", "", read_field<&DeviceInfo::compute_units>, true},
    {"global_memory", "", read_field<&DeviceInfo::global_memory>, true},
    {"max_buffer_size", "", read_field<&DeviceInfo::max_buffer_size>, true},
};

class DeviceParams final : public TemplateObject {
public:
    explicit DeviceParams(DeviceInfo device) : device_(std::move(device)) {}

    std::string description() const override { return "device_params"; }

    std::optional<Value> attribute(std::string_view name) const override {
        for (const DeviceParameter &parameter : device_parameters) {
            if (name != parameter.name && name != parameter.alias)
                continue;
            if (parameter.needs_device && device_.id.empty())
                fail("device_params.{} is not known for the target {} alone; build for a device, or pass a value", name,
                     device_.target);
            return parameter.read(device_);
        }
        return {};
    }

private:
    DeviceInfo device_; // a copy, since a host's function may keep the object
};

} // namespace

Value device_params(const DeviceInfo &device) {
    return Value(std::make_shared<const DeviceParams>(device));
}

} // namespace hotkern::templates
