#include "runtime/build/worker_protocol.hpp"

#include "backend/backend.hpp"
#include "cache/key.hpp"
#include "dialect/dialect.hpp"
#include "support/child_process.hpp"
#include "support/clock.hpp"
#include "support/log.hpp"

#include <hotkern/version.h>

#include <limits>

namespace hotkern::runtime {

namespace {

void write_header(support::Writer &out, const Header &header) {
    out.text(header.name).text(header.text);
}

Header read_header(support::Reader &in) {
    return {std::string(in.text()), std::string(in.text())};
}

void write_request(support::Writer &out, const backend::CompileRequest &request) {
    write_header(out, request.main);
    out.list(request.headers, [&](const Header &header) { write_header(out, header); });
    out.texts(request.include_folders).text(request.preamble);
    out.list(request.defines, [&](const Define &define) { out.text(define.name).text(define.value); });
    out.texts(request.options).number(request.fast_math ? 1 : 0).texts(request.instances);
    out.list(request.layouts, [&](const backend::LayoutQuery &query) {
        out.text(query.kernel).number(query.parameter).text(query.type_name).texts(query.members);
    });
    for (const bool flag :
         {request.is_one_of_many, request.allows_snapshot, request.has_untracked_inputs, request.includes_are_quoted})
        out.number(flag ? 1 : 0);
    out.number(static_cast<unsigned>(request.stage)).number(request.lto ? 1 : 0);
    out.list(request.objects, [&](const backend::LinkInput &input) {
        out.text(input.name).text(backend::serialise(input.object)).number(input.is_ready ? 1 : 0);
        if (out.number(input.source ? 1 : 0); input.source)
            write_request(out, *input.source);
    });
    out.number(request.is_verbatim ? 1 : 0);
}

backend::CompileRequest read_request(support::Reader &in) {
    const auto text = [&] { return std::string(in.text()); };
    const auto flag = [&] { return in.number() != 0; };
    const auto define = [&] {
        Header read = read_header(in);
        return Define(std::move(read.name), std::move(read.text));
    };
    const auto query = [&] { return backend::LayoutQuery{text(), in.number(), text(), in.texts()}; };
    const auto input = [&] {
        return backend::LinkInput{text(), backend::parse_artifact(backend::SharedBytes::of(text())), flag(),
                                  flag() ? std::make_shared<backend::CompileRequest>(read_request(in)) : nullptr};
    };
    return {read_header(in), in.list([&] { return read_header(in); }),
            in.texts(),      text(),
            in.list(define), in.texts(),
            flag(),          in.texts(),
            in.list(query),  flag(),
            flag(),          flag(),
            flag(),          in.choice(backend::Stage::link),
            flag(),          in.list(input),
            flag()};
}

std::string answer_of(WorkerAnswer answer, std::string content = {}) {
    content.push_back(static_cast<char>(answer));
    return content;
}

/// Null if this process cannot make the same one.
backend::Compiler *compiler_for(const WorkerJob &job) {
    try {
        backend::Compiler &compiler = backend::backend_of(job.api).compiler(job.recipe);
        return fingerprint(compiler.traits()) == job.compiler ? &compiler : nullptr;
    } catch (const Error &) {
        return nullptr;
    }
}

std::string result_of(backend::Compiler &compiler, const backend::CompileRequest &request) {
    try {
        return answer_of(WorkerAnswer::artifact, backend::serialise(compiler.compile(request)));
    } catch (const backend::CompileFailure &failure) {
        return answer_of(WorkerAnswer::compile_failure, failure.what());
    } catch (const std::exception &error) {
        return answer_of(WorkerAnswer::error, error.what());
    }
}

} // namespace

support::Digest fingerprint(const backend::CompilerTraits &traits) {
    // A program that links the library statically may find another release's worker.
    return cache::KeyId{support::hash(std::to_string(HOTKERN_VERSION)), cache::digest_of(traits.target),
                        cache::digest_of(traits.identity)}
        .combined();
}

std::string write_job(Api api, const backend::CompilerTraits &compiler, const backend::CompileRequest &request) {
    support::Writer out;
    out.number(static_cast<unsigned>(api)).text(compiler.recipe).digest(fingerprint(compiler));
    write_request(out, request);
    return out.take();
}

WorkerJob read_job(std::string_view message) {
    support::Reader in(message);
    return {in.choice(dialect::last_api), std::string(in.text()), in.digest(), read_request(in)};
}

} // namespace hotkern::runtime

int hotkern_worker_main() {
    using namespace hotkern;
    using runtime::WorkerAnswer;
    constexpr double never = std::numeric_limits<double>::infinity();
    const std::optional<support::Channel> parent = support::connect_to_parent();
    if (!parent) {
        support::log(LogLevel::warn, "this program compiles for the hotkern library, which starts it when needed");
        return 2;
    }
    while (const std::optional<std::string> message = parent->receive(never)) {
        const runtime::WorkerJob job = runtime::read_job(*message);
        backend::Compiler *compiler = runtime::compiler_for(job);
        parent->send(runtime::answer_of(compiler != nullptr ? WorkerAnswer::taken : WorkerAnswer::refused), never);
        if (compiler != nullptr)
            parent->send(runtime::result_of(*compiler, job.request), never);
    }
    support::sleep_seconds(5); // the thread that watches the parent cleans up and ends the process
    return 0;
}
