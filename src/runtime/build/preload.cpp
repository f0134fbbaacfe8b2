#include "runtime/build/preload.hpp"

#include "runtime/build/background.hpp"
#include "runtime/build/builtins.hpp"
#include "runtime/cache/cache_for.hpp"
#include "runtime/cache/flush.hpp"
#include "runtime/device/state.hpp"
#include "support/background.hpp"
#include "support/per_process.hpp"

#include <hotkern/async.hpp>

#include <algorithm>
#include <map>
#include <mutex>

// A preload list is stored as a manifest:  list(digest(inputs) digest(target) digest(compiler) number(device's index))

namespace hotkern {

namespace {

struct ListedEntry {
    cache::KeyId id;
    std::size_t device = 0;
};

std::vector<ListedEntry> parse_preload_list(std::string_view bytes) {
    support::Reader in(bytes);
    try {
        return in.list([&] { return ListedEntry{{in.digest(), in.digest(), in.digest()}, in.number()}; });
    } catch (const support::FormatError &) {
        return {};
    }
}

} // namespace

class detail::Preloader {
public:
    Preloader(const ContextState &context, std::shared_ptr<cache::Cache> cache, const std::string &name)
        : devices_(context.opened), cache_(std::move(cache)) {
        support::Writer identity;
        identity.text("preload").text(name);
        for (const auto &device : devices_)
            identity.text(device->hardware->info.name);
        list_name_ = support::hash(identity.bytes());
        saved_ = cache_->read_manifest(list_name_);
    }

    Preloader(const Preloader &) = delete;
    Preloader &operator=(const Preloader &) = delete;

    ~Preloader() {
        if (support::drivers_usable()) // else this is a forked child's copy
            save();
    }

    std::vector<ListedEntry> earlier() {
        const std::lock_guard lock(mutex_);
        return parse_preload_list(saved_);
    }

    void load(const ListedEntry &entry) {
        std::unique_lock lock(mutex_);
        const Place place{entry.id.combined(), entry.device};
        if (entry.device >= devices_.size() || modules_.contains(place))
            return;
        lock.unlock();
        backend::Device &device = *devices_[entry.device];
        const backend::CompilerTraits &traits = device.hardware->compiler("").traits();
        const cache::FoundPointer found = cache_->prefetch(entry.id);
        // After an upgrade the list names binaries of the old driver, which the new one must not be given.
        if (!found || entry.id.target != cache::digest_of(traits.target) ||
            (entry.id.compiler != cache::digest_of(traits.identity) &&
             entry.id.compiler != cache::digest_of(runtime::identity_with_builtins(device.hardware->info.api, traits))))
            return;
        std::shared_ptr<backend::Module> module = device.load(backend::parse_artifact({found->payload, found}));
        lock.lock();
        modules_.try_emplace(place, Slot{std::move(module)});
    }

    std::shared_ptr<backend::Module> use(const backend::Device &device, const cache::KeyId &id) {
        const auto found =
            std::find_if(devices_.begin(), devices_.end(), [&](const auto &own) { return own.get() == &device; });
        if (found == devices_.end())
            return nullptr;
        const ListedEntry entry{id, static_cast<std::size_t>(found - devices_.begin())};
        const std::lock_guard lock(mutex_);
        Slot &slot = modules_[{id.combined(), entry.device}];
        if (!std::exchange(slot.is_used, true))
            used_.push_back(entry);
        return std::move(slot.module);
    }

    void save() {
        const std::lock_guard lock(mutex_);
        support::Writer out;
        out.list(used_, [&](const ListedEntry &entry) {
            out.digest(entry.id.inputs).digest(entry.id.target).digest(entry.id.compiler).number(entry.device);
        });
        if (!used_.empty() && out.bytes() != saved_)
            cache_->write_manifest(list_name_, saved_ = out.take());
    }

private:
    using Place = std::pair<support::Digest, std::size_t>;
    struct Slot {
        std::shared_ptr<backend::Module> module; ///< Until a program takes it
        bool is_used = false;
    };

    const std::vector<std::shared_ptr<backend::Device>> devices_;
    const std::shared_ptr<cache::Cache> cache_;
    support::Digest list_name_;

    std::mutex mutex_;
    std::string saved_;
    std::vector<ListedEntry> used_; ///< In the order of first use
    std::map<Place, Slot> modules_;
};

namespace {

struct Preloaders {
    std::mutex mutex;
    std::vector<std::weak_ptr<detail::Preloader>> known;
};

std::atomic<bool> anyone_preloads{false};

std::vector<std::shared_ptr<detail::Preloader>> living_preloaders() {
    std::vector<std::shared_ptr<detail::Preloader>> living;
    if (!anyone_preloads.load(std::memory_order_acquire))
        return living;
    auto &preloaders = support::per_process<Preloaders>();
    const std::lock_guard lock(preloaders.mutex);
    std::erase_if(preloaders.known, [&](const auto &known) { return !living.emplace_back(known.lock()); });
    std::erase(living, nullptr);
    return living;
}

void save_preload_lists() {
    for (const auto &preloader : living_preloaders())
        preloader->save();
}

const runtime::FlushHook flush_preload_lists(save_preload_lists);

} // namespace

std::shared_ptr<backend::Module> runtime::use_preloaded(const backend::Device &device, const cache::KeyId &id) {
    for (const auto &preloader : living_preloaders())
        if (auto module = preloader->use(device, id))
            return module;
    return nullptr;
}

std::future<void> preload(const Context &context, const std::string &name) {
    support::require_usable_drivers();
    std::shared_ptr<cache::Cache> cache = runtime::cache_for(context.configuration(), "", std::nullopt);
    std::weak_ptr<detail::Preloader> own;
    if (cache) {
        detail::ContextState &state = detail::Access::state(context);
        auto &preloaders = support::per_process<Preloaders>();
        const std::lock_guard lock(preloaders.mutex);
        if (state.preloader)
            throw ArgumentError("preload: this context has been given a name already");
        own = state.preloader = std::make_shared<detail::Preloader>(state, std::move(cache), name);
        preloaders.known.push_back(own);
        anyone_preloads = true;
        support::at_exit(support::ExitStep::save_preload_lists, save_preload_lists);
    }
    return runtime::start_in_background([own, configuration = context.configuration()] {
        const support::LogScope scope = runtime::log_scope(configuration);
        std::shared_ptr<detail::Preloader> preloader = own.lock();
        for (const ListedEntry &entry : preloader ? preloader->earlier() : std::vector<ListedEntry>()) {
            preloader.reset(); // lets the context go in the meantime
            if (support::is_exiting() || !(preloader = own.lock()))
                return;
            try {
                preloader->load(entry);
            } catch (const Error &) {
                // The build that needs this entry meets the same fault, and deals with it.
            }
        }
    });
}

} // namespace hotkern
