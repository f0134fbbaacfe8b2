#include "backend/opencl/probe.hpp"

#include "backend/opencl/memory.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace hotkern::backend::opencl {

namespace {

// No code is made for an inline function that nothing calls. `static` would do too, but kernels may not be.
constexpr std::string_view make_kernels_inline = R"(#ifndef __kernel
#define __kernel __inline__ __kernel
#define __hotkern_undo
#endif
#ifndef kernel
#define kernel __inline__ kernel
#endif
)";

constexpr std::string_view restore_kernels = R"(#ifdef __hotkern_undo
#undef __kernel
#endif
#undef void
#undef unsigned
#undef int
#undef reqd_work_group_size
)";

/// The file name that the compiler's log gives for errors in a query.
std::string query_tag(std::size_t asked) {
    return fmt::format("<query {}>", asked);
}

std::string attribute_kernel(std::size_t asked, std::size_t first) {
    return fmt::format("__hotkern_probe_{}_{}", asked, first);
}

class Prober {
public:
    Prober(const Site &site, const CompileRequest &request, const Probe &probe)
        : site_(site), request_(request), probe_(probe), open_(probe.queries.size()), results_(open_.size()) {
        std::iota(open_.begin(), open_.end(), 0);
    }

    /// False if this way does not work here. `sparing` keeps the compiler from making the user's code.
    bool attempt(ProbeMethod method, bool sparing) {
        while (!open_.empty()) {
            const Compiled compiled = try_compile(site_, request_, additions(method, sparing));
            if (compiled.program)
                return method == ProbeMethod::attributes ? read_attributes(compiled.program.get())
                                                         : run(compiled.program.get());
            log_ = compiled.log;
            support::log(LogLevel::debug, "a probe of types did not compile:\n" + log_);
            if (!drop_refused())
                return false;
        }
        return true;
    }

    std::vector<ProbeResult> take_results() { return std::move(results_); }
    const std::string &log() const { return log_; }

private:
    const std::vector<std::string> &expressions(std::size_t asked) const { return probe_.queries[asked].expressions; }

    Additions additions(ProbeMethod method, bool sparing) const {
        Additions added{.options = {"-w"}, .argument_info = false};
        if (sparing) {
            added.before = make_kernels_inline;
            added.options.emplace_back("-cl-opt-disable");
        }
        added.after = line_directive("<probe>").append(restore_kernels);
        for (const std::string &name : probe_.plain_names)
            added.after += fmt::format("#undef {}\n", name);
        added.after += probe_.declarations;
        // Each query has a file name of its own, so that the log shows which query an error belongs to.
        for (const std::size_t asked : open_) {
            added.after += line_directive(query_tag(asked)) + probe_.queries[asked].declarations;
            for (std::size_t index = 0; index < expressions(asked).size(); ++index)
                added.after +=
                    fmt::format("enum {{ __hotkern_{}_{} = {} }};\n", asked, index, expressions(asked)[index]);
        }
        added.after += line_directive("<probe>");
        added.after += method == ProbeMethod::attributes ? attribute_kernels() : storing_kernel();
        return added;
    }

    std::string attribute_kernels() const {
        std::string text;
        for (const std::size_t asked : open_) {
            const std::size_t count = expressions(asked).size();
            const auto size = [&](std::size_t index) {
                return index < count ? fmt::format("__hotkern_{}_{} + 1", asked, index) : "1";
            };
            for (std::size_t first = 0; first < count; first += 3)
                text += fmt::format("__kernel __attribute__((reqd_work_group_size({}, {}, {}))) void {}(void) {{}}\n",
                                    size(first), size(first + 1), size(first + 2), attribute_kernel(asked, first));
        }
        return text;
    }

    std::string storing_kernel() const {
        std::string text = "__kernel void __hotkern_probe(__global unsigned int *__hotkern_out) {\n";
        for (const std::size_t asked : open_)
            for (std::size_t index = 0; index < expressions(asked).size(); ++index)
                text += fmt::format("*__hotkern_out++ = __hotkern_{}_{};\n", asked, index);
        return text + "}\n";
    }

    bool drop_refused() {
        return std::erase_if(open_, [&](std::size_t asked) { return support::contains(log_, query_tag(asked)); }) != 0;
    }

    bool read_attributes(cl_program program) {
        for (const std::size_t asked : open_) {
            std::vector<std::uint32_t> values;
            for (std::size_t first = 0; first < expressions(asked).size(); first += 3) {
                const Owned<cl_kernel> kernel =
                    create("load a probe", cl.CreateKernel, program, attribute_kernel(asked, first).c_str());
                for (const std::size_t size :
                     query<std::array<std::size_t, 3>>(cl.GetKernelWorkGroupInfo, kernel.get(), site_.hardware->device,
                                                       CL_KERNEL_COMPILE_WORK_GROUP_SIZE)) {
                    if (size == 0)
                        return false;
                    values.push_back(static_cast<std::uint32_t>(size - 1));
                }
            }
            values.resize(expressions(asked).size());
            results_[asked].values = std::move(values);
        }
        return true;
    }

    bool run(cl_program program) {
        std::size_t count = 0;
        for (const std::size_t asked : open_)
            count += expressions(asked).size();
        std::vector<std::uint32_t> values(count);
        const std::size_t bytes = count * sizeof(std::uint32_t);
        const auto queue = create("run a probe", cl.CreateCommandQueue, site_.context, site_.hardware->device, 0);
        const Owned<cl_kernel> kernel = create("load a probe", cl.CreateKernel, program, "__hotkern_probe");
        const Owned<cl_mem> buffer = make_buffer(site_.context, CL_MEM_WRITE_ONLY, bytes);
        cl_mem out = buffer.get();
        const std::size_t one = 1;
        check(cl.SetKernelArg(kernel.get(), 0, sizeof(void *), &out), "run a probe");
        check(cl.EnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr, nullptr),
              "run a probe");
        check(cl.EnqueueReadBuffer(queue.get(), out, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr),
              "run a probe");
        const std::uint32_t *next = values.data();
        for (const std::size_t asked : open_) {
            results_[asked].values.assign(next, next + expressions(asked).size());
            next += expressions(asked).size();
        }
        return true;
    }

    const Site &site_;
    const CompileRequest &request_;
    const Probe &probe_;
    std::vector<std::size_t> open_; ///< The queries that the compiler has not refused
    std::vector<ProbeResult> results_;
    std::string log_;
};

} // namespace

ProbeMethod preferred_method(const ClHardware &hardware) {
    return hardware.is_pocl ? ProbeMethod::attributes : ProbeMethod::launch;
}

std::vector<ProbeResult> reflect(const Site &site, const CompileRequest &request, const Probe &probe,
                                 ProbeMethod method) {
    const ProbeMethod other = method == ProbeMethod::launch ? ProbeMethod::attributes : ProbeMethod::launch;
    std::string log;
    for (const auto &[way, sparing] : {std::pair{method, true}, {method, false}, {other, false}}) {
        Prober prober(site, request, probe);
        if (prober.attempt(way, sparing))
            return prober.take_results();
        log = prober.log();
    }
    throw CompileFailure(fmt::format("{}{}: error: cannot learn the layout of the kernels' types from the compiler\n",
                                     log, request.main.name));
}

} // namespace hotkern::backend::opencl
