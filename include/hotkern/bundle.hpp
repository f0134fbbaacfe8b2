#pragma once

#include <hotkern/build_options.hpp>
#include <hotkern/cache_entry.hpp>
#include <hotkern/handle.hpp>
#include <hotkern/source.hpp>
#include <hotkern/utility.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace hotkern {

namespace detail {
struct BundleState;
}

/// Cache entries in one read-only, indexed file that works wherever it is put. It holds code that gets run, so take
/// bundles only from those you trust. Safe to share among threads. Members throw Error for damage.
class HOTKERN_API Bundle : public detail::Handle<const detail::BundleState> {
public:
    /// What bundle files are told by.
    static constexpr FileFormat format{"a bundle", "HKBUNDL"};

    /// Reads only the file's first bytes; a look-up reads a few rows of the index and one entry.
    static Bundle file(const std::string &path);

    /// From what `bytes` gave.
    static Bundle from_bytes(std::string bytes);

    /// Every entry that this process has hit or built so far. Builds that went past the cache are not in it.
    static Bundle of_this_run();

    /// Compiles each source for each CUDA architecture, such as "sm_90". Needs no GPU and no driver.
    /// Throws BuildError for a source that fails to compile, or that cannot be cached.
    static Bundle compile(const std::vector<Source> &sources, const std::vector<std::string> &targets,
                          const BuildOptions &options = {});

    /// Where several have one key, the first one's entry is taken.
    static Bundle merge(const std::vector<Bundle> &bundles);

    /// The number of entries.
    std::size_t size() const;

    /// The whole file, for example to broadcast.
    std::string bytes() const;

    /// Replaces the file as `replace_file` does, so those who use an older one at that path are not disturbed. Throws
    /// Error rather than lose a file that is no bundle, or replace a bundle that has entries by one that has none.
    void save(const std::string &path) const;

    /// Describes every entry.
    std::vector<CacheEntry> list() const;

    /// `key` may be the first digits of one.
    CacheEntryContent show(std::string_view key) const;

    /// Reads and checks everything. Damaged entries are reported; a damaged index throws.
    CacheVerification verify() const;
};

/// Makes all later builds of the process look in `bundle` too, after those of the cache settings.
HOTKERN_API void use_bundle(const Bundle &bundle);

} // namespace hotkern
