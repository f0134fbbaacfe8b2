#pragma once

#include "cache/key.hpp"

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hotkern::cache {

/// The right to build one key among a store's users, given up when it is destroyed or its holder dies.
class Lease {
public:
    virtual ~Lease() = default;

    /// Does not wait. False only while another holds it. If locking fails, it is true, so that builds go on.
    virtual bool try_take() = 0;

    virtual bool is_awaited() = 0;
    virtual bool holder_is_suspended() { return false; }
};

/// A place that keeps encoded entries. It need not check them. A fault is a warning and then a miss, never an
/// exception. Safe to share among threads.
class Store {
public:
    virtual ~Store() = default;

    /// "disk", "bundle" or "remote"
    virtual const char *kind() const = 0;

    virtual std::optional<std::string> get(const KeyId &id) = 0;

    // The following are optional: a store that does not support one keeps the default.

    virtual void put(const KeyId &, std::string_view /*entry*/) {}
    virtual std::unique_ptr<Lease> lease(const KeyId &) { return nullptr; }

    /// The entries that match `id` in inputs and target.
    virtual std::vector<KeyId> for_any_compiler(const KeyId &) { return {}; }

    /// A few keys of that name, those with the inputs of `id` first.
    virtual std::vector<Key> keys_like(const std::string & /*name*/, const KeyId & /*id*/) { return {}; }
};

} // namespace hotkern::cache
