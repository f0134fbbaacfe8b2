#include "scanner/option_table.hpp"

#include "scanner/lexer.hpp"
#include "support/text.hpp"

namespace hotkern::scanner {

namespace {

struct Spelling {
    std::string_view name;
    OptionRole role;
};

/// The options whose values the scanner needs. After a single dash, the value may follow with nothing between.
constexpr Spelling preprocessor_options[] = {
    {"-I", OptionRole::folder},
    {"--include-path", OptionRole::folder},
    {"--include-directory", OptionRole::folder},
    {"-isystem", OptionRole::late_folder},
    {"--system-include", OptionRole::late_folder},
    {"-include", OptionRole::forced_include},
    {"--include", OptionRole::forced_include},
    {"--pre-include", OptionRole::forced_include},
    {"-D", OptionRole::define},
    {"--define-macro", OptionRole::define},
    {"-U", OptionRole::undefine},
    {"--undefine-macro", OptionRole::undefine},
};

// The lists below have names without their dashes.

constexpr std::string_view nested_options = "Xptxas ptxas-options Xcompiler compiler-options Xcudafe Xfatbin";

constexpr std::string_view settings =
    // NVRTC and nvcc
    "arch gpu-architecture code gpu-code gencode generate-code std x rdc relocatable-device-code dopt Ofc "
    "Ofast-compile optimize maxrregcount ftz prec-sqrt prec-div fmad modify-stack-limit jtd jump-table-density "
    "device-stack-protector frandom-seed builtin-move-forward builtin-initializer-list opt-info optimization-info "
    "diag-error diag-suppress diag-warn diag_error diag_suppress diag_warning brief-diag brief-diagnostics "
    "split-compile split-compile-extended t threads default-stream cudart ccbin compiler-bindir machine "
    "compress-mode static-global-template-stub ftemplate-depth ftemplate-backtrace-limit sanitize Werror "
    "create-pch use-pch pch-dir pch-verbose pch-messages instantiate-templates-in-pch "
    // ptxas
    "O opt-level allow-expensive-optimizations dlcm def-load-cache dscm def-store-cache flcm force-load-cache fscm "
    "force-store-cache func-maxrregcount device-function-maxrregcount maxntid minnctapersm regUsageLevel "
    "register-usage-level gpu-name e entry entries pic position-independent-code "
    // OpenCL
    "cl-nv-maxrregcount cl-nv-opt-level cl-nv-arch "
    // GCC and Clang. What they write is not the cache's concern.
    "target o output-file MF MT MQ";

constexpr std::string_view flags =
    // NVRTC and nvcc
    "dc device-c dw device-w ewp extensible-whole-program G device-debug lineinfo generate-line-info use_fast_math "
    "use-fast-math "
    "extra-device-vectorization dlto dlink-time-opt gen-opt-lto optix-ir no-cache no-source-include w "
    "disable-warnings restrict default-device device-as-default-execution-space device-int128 device-float128 err-no "
    "display-error-number no-err-no no-display-error-number fdevice-syntax-only minimal cubin fatbin ptx ltoir "
    "pch compile debug expt-relaxed-constexpr extended-lambda expt-extended-lambda res-usage resource-usage src-in-ptx "
    "source-in-ptx keep-device-functions no-compress noeh no-exceptions allow-unsupported-compiler "
    "forward-unknown-to-host-compiler display_error_number forward-unknown-to-host-linker compress-all "
    "forward-unknown-opts device-entity-has-hidden-visibility generate-dependencies-with-compile "
    // ptxas
    "v verbose compile-only annotate compiler-annotations disable-optimizer-consts disable-optimizer-constants "
    "no-bb-merge dont-merge-basicblocks legacy-bar-warp-wide-behavior opt-fp-atomics optimize-float-atomics "
    "override-directive-values preserve-relocs ret-end return-at-end sp-bounds-check warning-as-error "
    // OpenCL
    "spir-std legacy "
    // GCC and Clang
    "c S E P MD MMD MP shared static pipe pthread ansi pedantic pedantic-errors stdlib offload-arch cuda-gpu-arch "
    "g g0 g1 g2 g3 ggdb ggdb3 gline-tables-only fPIC fpic fPIE fpie fopenmp fopenmp-simd flto ffast-math "
    "ffp-contract ffp-model ffinite-math-only fmath-errno funsafe-math-optimizations fassociative-math "
    "freciprocal-math frounding-math fsigned-zeros ftrapping-math fdenormal-fp-math fexcess-precision "
    "fcx-limited-range funroll-loops fvectorize fslp-vectorize ftree-vectorize finline finline-functions "
    "fomit-frame-pointer fstrict-aliasing fwrapv ftrapv fexceptions frtti fvisibility fvisibility-inlines-hidden "
    "ffunction-sections fdata-sections fstack-protector fstack-protector-strong fstack-protector-all "
    "fstack-clash-protection fcf-protection fasynchronous-unwind-tables fsigned-char funsigned-char fcommon fbuiltin "
    "ffreestanding fpermissive fblocks fsanitize fsyntax-only fcolor-diagnostics ferror-limit fmax-errors "
    "fmessage-length fconstexpr-depth fconstexpr-steps fbracket-depth finput-charset fexec-charset "
    "ffile-prefix-map fdebug-prefix-map fmacro-prefix-map xc xc++ s pg rdynamic nostdlib Qunused-arguments gz "
    "ggdb1 ggdb2 gsplit-dwarf fopenacc fcoroutines fconcepts fchar8_t fsized-deallocation faligned-new "
    "fms-extensions fgnu89-inline fshort-enums fpack-struct fsingle-precision-constant ffloat-store fapprox-func "
    "fpeel-loops fprefetch-loop-arrays funroll-all-loops funwind-tables fverbose-asm fveclib ftls-model "
    "ftrivial-auto-var-init fsanitize-recover ftime-report fgpu-rdc fcuda-flush-denormals-to-zero";

/// Every option that begins so is a flag, but for the exceptions.
constexpr std::string_view flag_families =
    "cl- nv- ze-opt- O0 O1 O2 O3 O4 O5 Os Oz Og Ofast W fno- fbin- fdiagnostics- gdwarf warn- suppress- "
    "m32 m64 march mtune mcpu mcmodel mfpmath mno- mprefer- msse mssse mavx mamx mfma mf16c mbmi maes mpopcnt mlzcnt "
    "falign- fstrict- ftree- fopt-info Rpass mabi madx malign- masm mcx16 mmovbe mpclmul mrdrnd mrdseed msha "
    "mcumode mwavefrontsize munsafe-fp-atomics";
constexpr std::string_view family_exceptions = "Wp, Wa, Wl,";

std::string_view value_in(std::string_view rest) {
    rest = support::trim(rest);
    return rest.substr(rest.starts_with('=') ? 1 : 0);
}

OptionRole role_of(std::string_view bare) {
    if (bare.empty())
        return OptionRole::unknown;
    if (is_listed(bare, settings))
        return OptionRole::setting;
    if (is_listed(bare, flags) ||
        (support::starts_with_one_of(bare, flag_families) && !support::starts_with_one_of(bare, family_exceptions)))
        return OptionRole::flag;
    return is_listed(bare, nested_options) ? OptionRole::nested : OptionRole::unknown;
}

} // namespace

bool is_listed(std::string_view name, std::string_view list) {
    for (std::size_t at = list.find(name); at != std::string_view::npos; at = list.find(name, at + 1))
        if ((at == 0 || list[at - 1] == ' ') && (at + name.size() == list.size() || list[at + name.size()] == ' '))
            return true;
    return false;
}

std::vector<std::string_view> split_options(std::string_view text) {
    std::vector<std::string_view> pieces;
    std::size_t begin = 0;
    bool is_quoted = text.starts_with('"');
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
        is_quoted ^= text[at] == '"' && text[at - 1] != '\\';
        const bool starts_option =
            text[at] == '@' || (text[at] == '-' && !is_blank(text[at + 1]) && !support::is_digit(text[at + 1]));
        if (!is_quoted && starts_option && (is_blank(text[at - 1]) || text[at - 1] == '\n')) {
            pieces.push_back(support::trim(text.substr(begin, at - begin)));
            begin = at;
        }
    }
    pieces.push_back(support::trim(text.substr(begin)));
    return pieces;
}

KnownOption look_up_option(std::string_view text) {
    const std::string_view name = text.substr(0, text.find_first_of("= \t\n"));
    for (const Spelling &known : preprocessor_options) {
        // A further dash makes another option of it, such as -include-pch or -I-.
        const bool has_joined_value =
            known.name[1] != '-' && name.starts_with(known.name) && !name.substr(known.name.size()).starts_with('-');
        if (name == known.name || has_joined_value)
            return {known.role, known.name, value_in(text.substr(known.name.size()))};
    }
    if (!name.starts_with('-'))
        return {};
    const OptionRole role = role_of(name.substr(name.starts_with("--") ? 2 : 1));
    const std::string_view value = value_in(text.substr(name.size()));
    // A word that is no option's value is a file to compile or link.
    const std::string_view words = role == OptionRole::flag ? text : role == OptionRole::setting ? value : "";
    if (words.find_first_of(" \t\n") != std::string_view::npos)
        return {};
    return {role, name, value};
}

} // namespace hotkern::scanner
