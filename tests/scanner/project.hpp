#pragma once

#include "common/files.hpp"
#include "scanner/inputs.hpp"
#include "support/serial.hpp"

#include <hotkern/error.hpp>

#include <gmock/gmock.h>

namespace hotkern::scanner {

inline support::Digest digest_of(const Scan &scan) {
    support::Writer writer;
    writer.list(scan.fields, [&](const support::Field &field) { writer.text(field.label).text(field.value); });
    return support::hash(writer.bytes());
}

/// The headers that are in the key, as their labels name them.
inline std::vector<std::string> headers_of(const Scan &scan) {
    std::vector<std::string> names;
    for (const support::Field &field : scan.fields)
        if (field.label.starts_with("header "))
            names.push_back(field.label.substr(7));
    return names;
}

/// The message of the Error that `action` throws; empty if it throws none.
template <class Action>
std::string refusal_of(Action action) {
    try {
        action();
    } catch (const Error &error) {
        return error.what();
    }
    return {};
}

/// A request whose text lies in a scratch folder, with "first" and "second" in there as its include folders.
struct Project : test::Scratch {
    explicit Project(const std::string &text = "") {
        request.name = path("main.cl");
        request.folder = root();
        request.include_folders = {path("first"), path("second")};
        set_main(text);
    }

    void set_main(const std::string &text) { request.text = clean_text(text, request.name); }
    Scan scanned(ScanMode mode = ScanMode::guess) const { return scan(request, mode); }
    support::Digest key() const { return digest_of(scanned()); }
    std::vector<std::string> headers(ScanMode mode = ScanMode::guess) const { return headers_of(scanned(mode)); }

    std::string refusal() const {
        return refusal_of([&] { scanned(); });
    }

    /// Scans, and adds the scan to `manifest`.
    support::Digest build() {
        const Scan result = scanned();
        manifest = add_to_manifest(manifest, result, {digest_of(result), {}});
        return digest_of(result);
    }

    std::optional<support::Digest> matched() const {
        const std::optional<ManifestMatch> result = match_manifest(manifest, request);
        return result ? std::optional(result->key.inputs) : std::nullopt;
    }

    Request request;
    std::string manifest;
};

} // namespace hotkern::scanner
