#include "backend/cuda/nvrtc/precompiled.hpp"

#include "backend/cuda/nvrtc/diagnostics.hpp"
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

/// A heavy prefix is precompiled at its first compile, until this many such headers have gone unused.
constexpr int most_unused = 2;

using SharedFile = std::shared_ptr<const support::File>;

std::string descriptor_path(const support::File &file) {
    return fmt::format("/proc/self/fd/{}", file.descriptor());
}

/// Ends the precompiled part after the prefix, so that what follows may differ, and keeps the lines' numbers.
Job stopping_after(const Prefix &prefix, Job job, std::string file_option) {
    const auto start = job.main.text.begin();
    const auto lines = std::count(start, start + static_cast<std::ptrdiff_t>(prefix.size), '\n');
    job.main.text.insert(prefix.size, fmt::format("#pragma nv_hdrstop\n#line {}\n", lines + 1));
    // 20283 says that #line stops precompiling, even where it follows the stop.
    job.options.insert(job.options.end(), {"--diag-suppress=20283", "--pch-messages=false", std::move(file_option)});
    return job;
}

bool is_about_precompiling(std::string_view text) {
    return support::contains(text, "precompiled header") || support::contains(text, "PCH");
}

/// A precompiled header does not repeat the warnings of its text.
bool warns_of_prefix(const Output &output, const Job &job, const Prefix &prefix) {
    const std::string_view main = job.main.text;
    const auto lines = std::count(main.begin(), main.begin() + prefix.size, '\n');
    const std::string in_main = job.main.name + '(';
    const auto is_elsewhere = [&](std::string_view message) {
        if (message.starts_with(in_main))
            return std::atol(message.data() + in_main.size()) > lines;
        return message.starts_with("ptxas") || message.starts_with("nvrtc") ||
               support::contains(message, in_main); // a header's template, instantiated by the main text
    };
    return !without_messages(tidy_log(output.log), is_elsewhere).empty();
}

class PrecompiledHeaders {
public:
    std::optional<Output> run(const Nvrtc &nvrtc, const Job &job, const Prefix &prefix, Precompile precompile) {
        std::unique_lock lock(mutex_);
        // Waiting costs nothing: NVRTC parses for one thread at a time.
        made_.wait(lock, [&] { return !state_of(nvrtc, prefix).is_being_made; });
        PrefixState &state = state_of(nvrtc, prefix);
        if (const SharedFile file = state.file) {
            unused_ -= std::exchange(state.is_speculative, false) ? 1 : 0;
            lock.unlock();
            return use(nvrtc, job, prefix, *file);
        }
        if (precompile == Precompile::no || state.cannot_be_made)
            return {};
        const bool is_new = !std::exchange(state.was_seen, true);
        const bool may_speculate = precompile == Precompile::ahead && prefix.weight == Prefix::Weight::heavy;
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
    };

    struct Attempt {
        std::optional<Output> output;
        SharedFile file;
        bool may_work_next_time = false;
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

    std::optional<Output> use(const Nvrtc &nvrtc, const Job &job, const Prefix &prefix, const support::File &file) {
        Output output = run_beside_heap(nvrtc, stopping_after(prefix, job, "--use-pch=" + descriptor_path(file)));
        if (!is_about_precompiling(output.log)) {
            support::log(LogLevel::debug, "compiled " + job.main.name + " with a precompiled header");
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
        const support::TemporaryFolder folder;
        const std::string path = folder.path() + "/prefix.pch";
        Output output = run_beside_heap(nvrtc, stopping_after(prefix, job, "--create-pch=" + path));
        if (output.pch_status == nvrtc_pch_heap_exhausted) {
            const bool has_grown = grow_heap(nvrtc, output.pch_heap_needed);
            return {unless_failed(std::move(output)), nullptr, has_grown};
        }
        if (is_about_precompiling(output.log) || support::contains(output.log, path)) // such as a full disk
            return {unless_failed(std::move(output)), nullptr, false};
        if (!output.succeeded)
            return {std::move(output), nullptr, true};
        std::optional<support::File> file = support::File::open(path);
        if (output.pch_status != nvrtc_success || !file || warns_of_prefix(output, job, prefix) ||
            !support::file_status(descriptor_path(*file)))
            return {std::move(output), nullptr, false};
        support::log(LogLevel::debug, "precompiled the headers of " + job.main.name);
        return {std::move(output), std::make_shared<const support::File>(std::move(*file)), true};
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
    if (prefix.weight == Prefix::Weight::light)
        return {};
    return support::per_process<PrecompiledHeaders>().run(nvrtc, job, prefix, precompile);
}

} // namespace hotkern::backend::cuda
