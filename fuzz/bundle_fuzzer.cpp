// Reads arbitrary bytes as a bundle, in every way that the library does.

#include "resealed.hpp"

#include "cache/bundle.hpp"

#include <cstdlib>

namespace {

using namespace hotkern;

template <class Read>
void unless_refused(Read read) {
    try {
        read();
    } catch (const support::FormatError &) {
    }
}

/// A bundle written from the entries that can be saved must be whole.
void copy_entries(const cache::BundleReader &bundle) {
    cache::BundleWriter writer;
    for (const cache::BundleReader::Row &row : bundle.rows_from({}, 64)) {
        unless_refused([&] { bundle.verified_entry(row); });
        unless_refused([&] { writer.add(fuzz::resealed_entry(bundle.entry(row))); });
        bundle.summary(row);
        bundle.rows_from(row.id, 2);
    }
    try {
        const auto copy = cache::BundleReader::of_bytes(writer.finish());
        for (const cache::BundleReader::Row &row : copy.all_rows())
            if (copy.rows_from(row.id, 1).at(0).offset != row.offset)
                std::abort();
    } catch (const support::FormatError &) {
        std::abort();
    }
}

void read_as_bundle(const std::string &bytes) {
    unless_refused([&] {
        const auto bundle = cache::BundleReader::of_bytes(bytes);
        unless_refused([&] { bundle.all_rows(); });
        unless_refused([&] { bundle.rows_named("saxpy.cl", 16); });
        copy_entries(bundle);
    });
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    const std::string input(reinterpret_cast<const char *>(data), size);
    read_as_bundle(input);
    read_as_bundle(fuzz::resealed_bundle(input));
    return 0;
}
