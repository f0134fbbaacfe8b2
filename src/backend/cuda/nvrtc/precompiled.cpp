#include "backend/cuda/nvrtc/precompiled.hpp"

#include "backend/cuda/nvrtc/diagnostics.hpp"
#include "backend/cuda/nvrtc/includes.hpp"
#include "backend/cuda/nvrtc/traps.hpp"
#include "support/file.hpp"
#include "support/log.hpp"
#include "support/per_process.hpp"
#include "support/temporary_folder.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>

// Only the NVRTC instance that made a precompiled header can read it, so each process makes its own. The file is
// unlinked as soon as it is written, and read through its descriptor: nothing is left when a process is killed.

namespace hotkern::backend::cuda {

namespace {

constexpr std::size_t most_files = 4; // CUB's has 180 MB
constexpr std::size_t most_prefixes = 256;
constexpr std::size_t largest_heap = std::size_t{4} << 30;
constexpr std::size_t heap_for_large_headers = std::size_t{1} << 30;

/// A heavy prefix is precompiled at its first compile, until this many such headers have gone unused.
constexpr int most_unused = 2;

struct PrecompiledFile {
    support::File file;
    std::string log; ///< What the compiler said of the prefix, which it does not say again
};

using SharedFile = std::shared_ptr<const PrecompiledFile>;

std::string descriptor_path(const support::File &file) {
    return fmt::format("/proc/self/fd/{}", file.descriptor());
}

Job with_file(const Prefix &prefix, const Job &job, std::string option) {
    Job stopping = stopping_after(prefix, job);
    stopping.options.push_back(std::move(option));
    return stopping;
}

bool is_about_precompiling(std::string_view message) {
    const std::string_view heading = heading_of(message);
    return support::contains(heading, "precompiled header") || support::contains(heading, "PCH");
}

/// Removes the line by which NVRTC says that it is creating or using the file, and tells where it stood.
std::optional<std::size_t> take_notice(std::string &log, std::string_view verb) {
    const std::size_t at = log.find(fmt::format("\": {} precompiled header file \"", verb));
    if (at == std::string::npos)
        return {};
    const std::size_t begin = log.rfind('\n', at) + 1;
    log.erase(begin, std::min(log.find('\n', at), log.size() - 1) + 1 - begin);
    return begin;
}

class PrecompiledHeaders {
public:
    std::optional<Output> run(const Nvrtc &nvrtc, const Job &job, Prefix prefix, Precompile precompile) {
        std::unique_lock lock(mutex_);
        for (;; prefix.bind(state_of(nvrtc, prefix).used_defines, job)) {
            // Waiting costs nothing: NVRTC parses for one thread at a time.
            made_.wait(lock, [&] { return !state_of(nvrtc, prefix).is_being_made; });
            if (state_of(nvrtc, prefix).used_defines.empty())
                break;
        }
        PrefixState &state = state_of(nvrtc, prefix);
        if (const SharedFile file = state.file) {
            unused_ -= std::exchange(state.is_speculative, false) ? 1 : 0;
            lock.unlock();
            return use(nvrtc, job, prefix, *file);
        }
        if (precompile == Precompile::no || state.cannot_be_made)
            return {};
        const bool is_new = !std::exchange(state.was_seen, true);
        const bool may_speculate = precompile >= Precompile::ahead && prefix.weight == Prefix::Weight::heavy;
        if (is_new && (!may_speculate || unused_ >= most_unused))
            return {};
        state.is_being_made = true;
        lock.unlock();

        Attempt attempt;
        try {
            attempt = make(nvrtc, job, prefix);
        } catch (const std::exception &error) {
            support::log(LogLevel::debug, fmt::format("cannot precompile headers: {}", error.what()));
        }

        lock.lock();
        state.is_being_made = false;
        state.cannot_be_made = attempt.file == nullptr && !attempt.may_work_next_time;
        state.is_speculative = is_new && attempt.file != nullptr;
        unused_ += state.is_speculative ? 1 : 0;
        state.file = std::move(attempt.file);
        state.used_defines = std::move(attempt.used_defines);
        drop_oldest_files();
        made_.notify_all();
        return std::move(attempt.output);
    }

private:
    struct PrefixState {
        const Nvrtc *nvrtc;
        support::Digest key;
        SharedFile file{};
        bool was_seen = false;
        bool is_being_made = false;
        bool is_speculative = false;
        bool cannot_be_made = false;
        std::set<std::string> used_defines{}; ///< Free ones that the prefix turned out to depend on
    };

    struct Attempt {
        std::optional<Output> output;
        SharedFile file;
        bool may_work_next_time = false;
        std::set<std::string> used_defines{};
    };

    /// Moves it to the front.
    PrefixState &state_of(const Nvrtc &nvrtc, const Prefix &prefix) {
        const auto found = std::find_if(states_.begin(), states_.end(), [&](const PrefixState &state) {
            return state.nvrtc == &nvrtc && state.key == prefix.key;
        });
        if (found != states_.end())
            states_.splice(states_.begin(), states_, found);
        else
            states_.push_front({&nvrtc, prefix.key});
        if (states_.size() > most_prefixes && !states_.back().is_being_made)
            states_.pop_back();
        return states_.front();
    }

    void drop_oldest_files() {
        std::size_t files = 0;
        for (PrefixState &state : states_)
            if (state.file != nullptr && ++files > most_files)
                state.file = nullptr;
    }

    Output run_beside_heap(const Nvrtc &nvrtc, const Job &job) {
        const std::shared_lock lock(heap_mutex_);
        return nvrtc.run(job);
    }

    std::optional<Output> use(const Nvrtc &nvrtc, const Job &job, const Prefix &prefix, const PrecompiledFile &header) {
        Output output = run_beside_heap(nvrtc, with_file(prefix, job, "--use-pch=" + descriptor_path(header.file)));
        if (!sprung_traps(output.log, prefix).empty()) // a pop_macro has brought one back
            return {};
        if (const std::optional<std::size_t> notice = take_notice(output.log, "using")) {
            support::log(LogLevel::debug, "compiled " + job.main.name + " with a precompiled header");
            output.log.replace(0, *notice, header.log);
            return output;
        }
        // Another user of NVRTC in this process may have resized its heap. NVRTC has then done without the header.
        const std::lock_guard lock(mutex_);
        state_of(nvrtc, prefix).file = nullptr;
        return unless_failed(std::move(output));
    }

    static std::optional<Output> unless_failed(Output output) {
        if (!output.succeeded)
            return {};
        output.log = without_messages(output.log, is_about_precompiling);
        return output;
    }

    Attempt make(const Nvrtc &nvrtc, const Job &job, const Prefix &prefix) {
        // CUTLASS does not fit the default heap, and finding that out would waste a compile. Unused pages cost nothing.
        if (std::size_t size = 0; prefix.header_bytes > large_header_bytes &&
                                  nvrtc.api.pch_heap(&size) == nvrtc_success && size < heap_for_large_headers)
            grow_heap(nvrtc, heap_for_large_headers);
        const support::TemporaryFolder folder;
        const std::string path = folder.path() + "/prefix.pch";
        Output output = run_beside_heap(nvrtc, with_file(prefix, job, "--create-pch=" + path));
        if (std::set<std::string> used = sprung_traps(output.log, prefix); !used.empty()) {
            support::log(LogLevel::debug,
                         fmt::format("the headers of {} depend on the define {}", job.main.name, *used.begin()));
            return {std::nullopt, nullptr, false, std::move(used)};
        }
        if (output.pch_status == nvrtc_pch_heap_exhausted) {
            const bool has_grown = grow_heap(nvrtc, output.pch_heap_needed);
            return {unless_failed(std::move(output)), nullptr, has_grown};
        }
        const std::optional<std::size_t> notice = take_notice(output.log, "creating");
        const std::vector<std::string_view> messages = messages_of(output.log);
        if (std::any_of(messages.begin(), messages.end(), is_about_precompiling) || support::contains(output.log, path))
            return {unless_failed(std::move(output)), nullptr, false}; // such as a full disk
        if (!notice) // the prefix has errors, which a trap may have caused
            return {prefix.free_defines.empty() ? std::move(output) : unless_failed(std::move(output)), nullptr, false};

        // An error after the prefix, as in one of a tuner's variants, leaves a sound file.
        std::string prefix_log = output.log.substr(0, *notice);
        std::optional<support::File> file = support::File::open(path);
        // The main text's name and comments are in no key, so a message about its directives cannot be repeated.
        if (output.pch_status != nvrtc_success || !file || support::contains(prefix_log, job.main.name) ||
            !support::file_status(descriptor_path(*file)))
            return {output, nullptr, !output.succeeded};
        support::log(LogLevel::debug, "precompiled the headers of " + job.main.name);
        return {std::move(output),
                std::make_shared<const PrecompiledFile>(PrecompiledFile{std::move(*file), std::move(prefix_log)}),
                true};
    }

    /// Makes all of this NVRTC's precompiled headers unusable.
    bool grow_heap(const Nvrtc &nvrtc, std::size_t needed) {
        const std::size_t size = needed + needed / 2;
        if (size > largest_heap)
            return false;
        const std::scoped_lock lock(heap_mutex_, mutex_);
        for (PrefixState &state : states_)
            if (state.nvrtc == &nvrtc)
                state.file = nullptr;
        return nvrtc.api.set_pch_heap(size) == nvrtc_success;
    }

    std::mutex mutex_;
    std::condition_variable made_;
    std::shared_mutex heap_mutex_;
    std::list<PrefixState> states_; ///< The last used first
    int unused_ = 0;
};

} // namespace

std::optional<Output> run_precompiled(const Nvrtc &nvrtc, const Job &job, const Prefix &prefix, Precompile precompile) {
    if (prefix.weight == Prefix::Weight::light && precompile != Precompile::in_series)
        return {};
    return support::per_process<PrecompiledHeaders>().run(nvrtc, job, prefix, precompile);
}

} // namespace hotkern::backend::cuda
