#include "cache/bundle_store.hpp"

#include "support/log.hpp"
#include "support/path.hpp"

#include <hotkern/utility.hpp>

#include <fmt/core.h>

#include <mutex>

namespace hotkern::cache {

namespace {

class BundleStore : public Store {
public:
    BundleStore(std::shared_ptr<const BundleReader> reader, std::string name)
        : name_(std::move(name)), reader_(std::move(reader)) {}

    const char *kind() const override { return "bundle"; }

    std::optional<std::string> get(const KeyId &id) override {
        std::optional<std::string> entry;
        with_reader([&](const BundleReader &reader) {
            for (const BundleReader::Row &row : reader.rows_from(id, 1))
                if (row.id == id)
                    entry = reader.entry(row);
        });
        return entry;
    }

    std::vector<KeyId> for_any_compiler(const KeyId &id) override {
        std::vector<KeyId> matches;
        with_reader([&](const BundleReader &reader) {
            for (const BundleReader::Row &row : reader.rows_from({id.inputs, id.target, {}}, few))
                if (row.id.inputs == id.inputs && row.id.target == id.target)
                    matches.push_back(row.id);
        });
        return matches;
    }

    std::vector<Key> keys_like(const std::string &name, const KeyId &id) override {
        std::vector<Key> keys;
        with_reader([&](const BundleReader &reader) {
            std::vector<BundleReader::Row> rows = reader.rows_from({id.inputs, {}, {}}, few);
            std::erase_if(rows, [&](const BundleReader::Row &row) { return row.id.inputs != id.inputs; });
            if (rows.empty())
                rows = reader.rows_named(name, few);
            for (const BundleReader::Row &row : rows)
                if (std::optional<EntrySummary> summary = reader.summary(row))
                    keys.push_back(std::move(summary->key));
        });
        return keys;
    }

private:
    static constexpr std::size_t few = 16;

    template <class Use>
    void with_reader(Use use) {
        std::string fault;
        const auto noting_faults = [&](const auto &action) {
            try {
                action();
            } catch (const Error &error) {
                fault = error.what();
            }
        };
        std::call_once(opened_, noting_faults, [&] {
            if (!reader_)
                reader_ = std::make_shared<BundleReader>(BundleReader::of_file(name_));
        });
        if (reader_)
            noting_faults([&] { use(*reader_); });
        if (!fault.empty())
            support::warn_once("bundle " + name_, fmt::format("cannot use the bundle {}: {}. Make it again, or take "
                                                              "it out of HOTKERN_BUNDLES",
                                                              name_, fault));
    }

    std::string name_;
    std::once_flag opened_;
    std::shared_ptr<const BundleReader> reader_;
};

} // namespace

std::shared_ptr<Store> bundle_store(const std::string &path) {
    return bundle_store(nullptr, support::absolute_path(expand_home(path)));
}

std::shared_ptr<Store> bundle_store(std::shared_ptr<const BundleReader> reader, std::string name) {
    return std::make_shared<BundleStore>(std::move(reader), std::move(name));
}

} // namespace hotkern::cache
