/* hotkern's interface for C99, for C++ of any age or standard library, and for other languages.
 *
 * A function that can fail returns a hotkern_status, and leaves its results as they were unless that is HOTKERN_OK.
 * No exception leaves any of them. Release each handle that you are given, once, in any order: a handle keeps alive
 * what it was made from. Releasing a null handle does nothing. Threads may share all handles but options and keys
 * that are still being filled. Text that a handle gives lasts as long as the handle does. */
#ifndef HOTKERN_H
#define HOTKERN_H

#include <hotkern/version.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** How a call ended. */
typedef enum hotkern_status {
    HOTKERN_OK = 0,
    HOTKERN_ERROR = 1,          /**< Any failure but the following, such as a file that cannot be read */
    HOTKERN_BUILD_ERROR = 2,    /**< The message holds the compiler's log */
    HOTKERN_ARGUMENT_ERROR = 3, /**< The call was refused before it reached the device */
    HOTKERN_DEVICE_ERROR = 4,   /**< No device fits, or a driver reported a failure */
    HOTKERN_OUT_OF_HOST_MEMORY = 5
} hotkern_status;

/** Says what failed in this thread's last failed call, and what to do. It lasts until the thread's next failure. */
const char *hotkern_last_error(void);

/** The driver's `cl_int` or `CUresult` for that failure; 0 if it was not a driver's. */
int hotkern_last_driver_code(void);

/** The loaded library's version, such as "0.1.0". */
const char *hotkern_version(void);

typedef struct hotkern_context hotkern_context;     /**< One or more devices, opened for work */
typedef struct hotkern_queue hotkern_queue;         /**< Runs commands on one device, in order */
typedef struct hotkern_event hotkern_event;         /**< The end of one command */
typedef struct hotkern_buffer hotkern_buffer;       /**< Device memory, with or without an element type */
typedef struct hotkern_source hotkern_source;       /**< A program's text, or the file that holds it */
typedef struct hotkern_options hotkern_options;     /**< How to build a source */
typedef struct hotkern_program hotkern_program;     /**< A source that is built and loaded */
typedef struct hotkern_kernel hotkern_kernel;       /**< A kernel of a program */
typedef struct hotkern_bundle hotkern_bundle;       /**< Cache entries in one read-only file */
typedef struct hotkern_cache_key hotkern_cache_key; /**< All that decides what another compiler's build yields */
typedef struct hotkern_bytes hotkern_bytes;         /**< What such a build yields */

/** Any handle of a driver, such as a `cl_mem`, a `CUstream` or a `CUdeviceptr`. Cast a pointer through `uintptr_t`. */
typedef uint64_t hotkern_native;

/** The APIs. */
typedef enum hotkern_api { HOTKERN_API_OPENCL = 0, HOTKERN_API_CUDA = 1 } hotkern_api;

/** The languages of sources. */
typedef enum hotkern_language {
    HOTKERN_LANGUAGE_BY_EXTENSION = -1, /**< For a file: .cl, .cu or .hk */
    HOTKERN_LANGUAGE_OPENCL = 0,
    HOTKERN_LANGUAGE_CUDA = 1,
    HOTKERN_LANGUAGE_PORTABLE = 2
} hotkern_language;

/** The kinds of numbers. HOTKERN_BYTES stands for memory or a value without a type. */
typedef enum hotkern_scalar {
    HOTKERN_BYTES = 0,
    HOTKERN_BOOL = 1,
    HOTKERN_I8 = 2,
    HOTKERN_U8 = 3,
    HOTKERN_I16 = 4,
    HOTKERN_U16 = 5,
    HOTKERN_I32 = 6,
    HOTKERN_U32 = 7,
    HOTKERN_I64 = 8,
    HOTKERN_U64 = 9,
    HOTKERN_F16 = 10,
    HOTKERN_BF16 = 11,
    HOTKERN_F32 = 12,
    HOTKERN_F64 = 13
} hotkern_scalar;

/* A struct that starts with `size` may grow at its end in a later release. Set `size` to its sizeof before the call,
 * and all else that you do not use to zero. */

/* Devices */

/** What is known of a device. Its text lasts for ever. */
typedef struct hotkern_device_info {
    size_t size;
    hotkern_api api;
    const char *id;     /**< Such as "cuda:0", as hotkern_context_create takes it */
    const char *name;   /**< As the driver gives it */
    const char *driver; /**< The driver's version */
    const char *target; /**< The architecture on CUDA, such as "sm_90"; the device's version on OpenCL */
    int is_gpu;
    int has_double;
    int has_half;
    size_t compute_units;
    size_t warp_size;
    size_t max_local_size;  /**< Work-items in a group, all dimensions together */
    size_t local_memory;    /**< The most bytes that a group can have */
    uint64_t global_memory; /**< In bytes */
    hotkern_native native;  /**< A `cl_device_id` or a `CUdevice` */
} hotkern_device_info;

/** Counts the machine's devices. It loads both drivers. */
hotkern_status hotkern_device_count(size_t *count);

/** Describes one of them. CUDA's come first. */
hotkern_status hotkern_device_get_info(size_t index, hotkern_device_info *info);

/** `choice` is such as "cuda", "opencl:1" or part of a name; null means HOTKERN_DEVICE, else the best device. */
hotkern_status hotkern_context_create(const char *choice, hotkern_context **context);

/** Borrows a `cl_context`, which is retained, or a `CUcontext`; 0 is the calling thread's current `CUcontext`. */
hotkern_status hotkern_context_adopt(hotkern_api api, hotkern_native native, hotkern_context **context);

/** Describes one of the context's devices. */
hotkern_status hotkern_context_get_device(const hotkern_context *context, size_t device, hotkern_device_info *info);

/** Lends the `cl_context` or `CUcontext` of one of its devices. */
hotkern_status hotkern_context_get_native(const hotkern_context *context, size_t device, hotkern_native *native);

void hotkern_context_release(hotkern_context *context); /**< Releases the handle. */

/* Queues and events */

/** A new queue on one of the context's devices. */
hotkern_status hotkern_queue_create(const hotkern_context *context, size_t device, hotkern_queue **queue);

/** Borrows an in-order `cl_command_queue`, which is retained, or a `CUstream`, which must outlive the handle. */
hotkern_status hotkern_queue_adopt(const hotkern_context *context, hotkern_native native, hotkern_queue **queue);

/** Lends its `cl_command_queue` or `CUstream`. */
hotkern_status hotkern_queue_get_native(const hotkern_queue *queue, hotkern_native *native);

/** Waits for all its commands. A fault on the device is reported here. */
hotkern_status hotkern_queue_finish(const hotkern_queue *queue);

/** An event for the end of all its commands so far. */
hotkern_status hotkern_queue_mark(const hotkern_queue *queue, hotkern_event **event);

/** Makes its later commands wait for the event. */
hotkern_status hotkern_queue_wait_for(const hotkern_queue *queue, const hotkern_event *event);

void hotkern_queue_release(hotkern_queue *queue); /**< Releases the handle. */

/** Waits until the event's command has ended. */
hotkern_status hotkern_event_wait(const hotkern_event *event);

void hotkern_event_release(hotkern_event *event); /**< Releases the handle. */

/* Buffers */

/** `count` uninitialised elements on the queue's device. A launch checks their type, unless it is HOTKERN_BYTES. */
hotkern_status hotkern_buffer_create(const hotkern_queue *queue, hotkern_scalar element, size_t count,
                                     hotkern_buffer **buffer);

/** Borrows a `cl_mem`, which is retained, or a CUDA device pointer, which must outlive the commands that use it. */
hotkern_status hotkern_buffer_adopt(const hotkern_queue *queue, hotkern_native native, hotkern_scalar element,
                                    size_t count, hotkern_buffer **buffer);

/** Lends its `cl_mem` or `CUdeviceptr`. */
hotkern_status hotkern_buffer_get_native(const hotkern_buffer *buffer, hotkern_native *native);

/** Copies from the host to the buffer, from its byte `offset` on, and returns when that is done. */
hotkern_status hotkern_buffer_write(const hotkern_queue *queue, const hotkern_buffer *buffer, size_t offset,
                                    const void *host, size_t bytes);

/** Copies to the host after the queue's earlier commands, and returns when that is done. */
hotkern_status hotkern_buffer_read(const hotkern_queue *queue, const hotkern_buffer *buffer, size_t offset, void *host,
                                   size_t bytes);

/** Repeats a pattern whose size divides the buffer's. It returns at once. */
hotkern_status hotkern_buffer_fill(const hotkern_queue *queue, const hotkern_buffer *buffer, const void *pattern,
                                   size_t pattern_bytes);

void hotkern_buffer_release(hotkern_buffer *buffer); /**< Releases the handle. */

/* Sources and options. All text that they are given is copied. */

/** A file, which is read at each build. */
hotkern_status hotkern_source_from_file(const char *path, hotkern_language language, hotkern_source **source);

/** A text. `name`, which may be null, stands for it in messages. */
hotkern_status hotkern_source_from_text(const char *text, hotkern_language language, const char *name,
                                        hotkern_source **source);

/** Compiled CUDA code to link, such as LTO-IR or a relocatable cubin. The bytes are copied. `name` may be null. */
hotkern_status hotkern_source_from_object(const void *bytes, size_t size, const char *name, hotkern_source **source);

void hotkern_source_release(hotkern_source *source); /**< Releases the handle. */

/** How builds use the cache. */
typedef enum hotkern_cache_mode {
    HOTKERN_CACHE_ON = 0,
    HOTKERN_CACHE_OFF = 1,
    HOTKERN_CACHE_READ_ONLY = 2,
    HOTKERN_CACHE_REQUIRE = 3 /**< A miss is an error */
} hotkern_cache_mode;

/** Options with nothing set. Wherever options are taken, null stands for such. */
hotkern_status hotkern_options_create(hotkern_options **options);

/** Defines a macro. A null `value` means 1. */
hotkern_status hotkern_options_define(hotkern_options *options, const char *name, const char *value);

/** Adds a folder to search for headers. */
hotkern_status hotkern_options_add_include_folder(hotkern_options *options, const char *path);

/** Adds a header that exists only in memory. */
hotkern_status hotkern_options_add_header(hotkern_options *options, const char *name, const char *text);

/** Adds an option for the compiler, which gets it unaltered. */
hotkern_status hotkern_options_add_option(hotkern_options *options, const char *option);

/** Adds a C++ template kernel to build, such as "scale<float, 4>". */
hotkern_status hotkern_options_add_instance(hotkern_options *options, const char *instance);

/** Trades floating-point accuracy for speed, or not. */
hotkern_status hotkern_options_set_fast_math(hotkern_options *options, int on);

/** Sets a CUDA architecture other than the device's own, such as "sm_90a". */
hotkern_status hotkern_options_set_target(hotkern_options *options, const char *target);

/** Adds a source or a ready object to link with the main source. The options keep it, so the handle may be released. */
hotkern_status hotkern_options_add_link(hotkern_options *options, const hotkern_source *source);

/** Sets whether linking optimises across the sources on CUDA. It is on by default. */
hotkern_status hotkern_options_set_lto(hotkern_options *options, int on);

/** Sets the compiler of CUDA sources: "nvrtc", which is the default, or "nvcc" for a source with host code. */
hotkern_status hotkern_options_set_compiler(hotkern_options *options, const char *compiler);

/** Sets the cache folder for builds with these options. */
hotkern_status hotkern_options_set_cache_folder(hotkern_options *options, const char *path);

/** Sets the cache's mode for builds with these options. */
hotkern_status hotkern_options_set_cache_mode(hotkern_options *options, hotkern_cache_mode mode);

void hotkern_options_release(hotkern_options *options); /**< Releases the handle. */

/* Programs and kernels */

/** Whether a result came from the cache. */
typedef enum hotkern_cache_result { HOTKERN_HIT = 0, HOTKERN_MISS = 1, HOTKERN_BYPASS = 2 } hotkern_cache_result;

/** What a build did. */
typedef struct hotkern_build_report {
    size_t size;
    hotkern_cache_result cache;
    const char *reason; /**< Why it was a miss or a bypass; empty for a hit */
    const char *key;    /**< 32 hex digits, as `hotkern cache show` takes them */
    const char *log;    /**< The compiler's warnings, on a hit too */
    double milliseconds;
} hotkern_build_report;

/** Takes the binary from the cache, or compiles and stores it, and loads it on every device of the context. */
hotkern_status hotkern_program_build(const hotkern_context *context, const hotkern_source *source,
                                     const hotkern_options *options, hotkern_program **program);

/** Tells what the build did for one of the context's devices. */
hotkern_status hotkern_program_get_report(const hotkern_program *program, size_t device, hotkern_build_report *report);

/** Lends its `cl_program` or `CUmodule`. */
hotkern_status hotkern_program_get_native(const hotkern_program *program, size_t device, hotkern_native *native);

/** Finds a kernel. If there is none of that name, the message lists those that there are. */
hotkern_status hotkern_program_get_kernel(const hotkern_program *program, const char *name, hotkern_kernel **kernel);

void hotkern_program_release(hotkern_program *program); /**< Releases the handle. */

/** How a parameter is passed. */
typedef enum hotkern_parameter_kind {
    HOTKERN_PARAMETER_VALUE = 0,
    HOTKERN_PARAMETER_BUFFER = 1,
    HOTKERN_PARAMETER_LOCAL = 2,
    HOTKERN_PARAMETER_IMAGE = 3,
    HOTKERN_PARAMETER_SAMPLER = 4
} hotkern_parameter_kind;

/** A kernel's parameter as the device compiler sees it. The type is that of the value or of the pointer's element. */
typedef struct hotkern_parameter {
    size_t size;
    const char *name;
    const char *type_name;
    hotkern_parameter_kind kind;
    int is_const;          /**< Of a buffer: the kernel only reads it */
    hotkern_scalar scalar; /**< HOTKERN_BYTES for a struct or `void` */
    unsigned lanes;        /**< 1 for a number, and more for a vector */
    size_t bytes;          /**< Of the type */
} hotkern_parameter;

/** A kernel's name, and what it needs and allows on one device. */
typedef struct hotkern_kernel_info {
    size_t size;
    const char *name;
    size_t parameter_count;
    size_t max_local_size;         /**< Work-items in a group, all dimensions together */
    size_t required_local_size[3]; /**< Zeros unless the source fixes it */
    size_t local_memory;           /**< Static local (shared) bytes of a group */
    size_t registers;              /**< 0 where the driver does not tell */
} hotkern_kernel_info;

/** Describes a kernel on one of its context's devices. */
hotkern_status hotkern_kernel_get_info(const hotkern_kernel *kernel, size_t device, hotkern_kernel_info *info);

/** Describes one of its parameters. */
hotkern_status hotkern_kernel_get_parameter(const hotkern_kernel *kernel, size_t device, size_t index,
                                            hotkern_parameter *parameter);

/** Lends a `cl_kernel` whose arguments hotkern never sets, or the `CUfunction`. */
hotkern_status hotkern_kernel_get_native(const hotkern_kernel *kernel, size_t device, hotkern_native *native);

void hotkern_kernel_release(hotkern_kernel *kernel); /**< Releases the handle. */

/* Launching */

/** What an argument holds. */
typedef enum hotkern_argument_kind {
    HOTKERN_ARGUMENT_NUMBER = 1,       /**< A number of the type `scalar`, at the start of `as` */
    HOTKERN_ARGUMENT_VALUE = 2,        /**< `as.pointer` points to `count` lanes, or to a struct of `count` bytes */
    HOTKERN_ARGUMENT_BUFFER = 3,       /**< `as.pointer` is a hotkern_buffer, or null for a null pointer */
    HOTKERN_ARGUMENT_CONST_BUFFER = 4, /**< The same, but the kernel may only read it */
    HOTKERN_ARGUMENT_NATIVE = 5, /**< `as.u64` is a `cl_mem` or a CUDA device pointer, with elements of `scalar` */
    HOTKERN_ARGUMENT_LOCAL = 6,  /**< `as.u64` elements of dynamic local memory */
    HOTKERN_ARGUMENT_IMAGE = 7,  /**< `as.u64` is an OpenCL image */
    HOTKERN_ARGUMENT_SAMPLER = 8 /**< `as.u64` is a `cl_sampler` */
} hotkern_argument_kind;

/** One argument of a launch, from the functions below. It has 16 bytes in every release, and owns nothing. */
typedef struct hotkern_argument {
    uint16_t kind;   /**< A hotkern_argument_kind */
    uint16_t scalar; /**< A hotkern_scalar */
    uint32_t count;
    union {
        uint64_t u64;
        int64_t i64;
        uint32_t u32;
        int32_t i32;
        float f32;
        double f64;
        const void *pointer;
    } as;
} hotkern_argument;

#define HOTKERN_DETAIL_ARGUMENT(KIND, SCALAR, COUNT, MEMBER, VALUE)                                                    \
    hotkern_argument made = {HOTKERN_ARGUMENT_##KIND, 0, 0, {0}};                                                      \
    made.scalar = (uint16_t)(SCALAR);                                                                                  \
    made.count = (uint32_t)(COUNT);                                                                                    \
    made.as.MEMBER = (VALUE);                                                                                          \
    return made

/** An integer, which fits any integer parameter that can hold its value. */
static inline hotkern_argument hotkern_int(int64_t value) {
    HOTKERN_DETAIL_ARGUMENT(NUMBER, HOTKERN_I64, 1, i64, value);
}

/** The same for an unsigned integer. */
static inline hotkern_argument hotkern_uint(uint64_t value) {
    HOTKERN_DETAIL_ARGUMENT(NUMBER, HOTKERN_U64, 1, u64, value);
}

/** A float, which fits a double too. */
static inline hotkern_argument hotkern_float(float value) {
    HOTKERN_DETAIL_ARGUMENT(NUMBER, HOTKERN_F32, 1, f32, value);
}

/** A double, which fits no float. */
static inline hotkern_argument hotkern_double(double value) {
    HOTKERN_DETAIL_ARGUMENT(NUMBER, HOTKERN_F64, 1, f64, value);
}

/** A number of any type, or a vector with OpenCL's layout. It is read during the launch call. */
static inline hotkern_argument hotkern_vector(hotkern_scalar scalar, unsigned lanes, const void *value) {
    HOTKERN_DETAIL_ARGUMENT(VALUE, scalar, lanes, pointer, value);
}

/** A struct by value, which is checked by its size alone. It is read during the launch call. */
static inline hotkern_argument hotkern_struct(const void *value, size_t bytes) {
    HOTKERN_DETAIL_ARGUMENT(VALUE, HOTKERN_BYTES, bytes < UINT32_MAX ? bytes : UINT32_MAX, pointer, value);
}

/** A buffer that the kernel may write. Null gives a null pointer. */
static inline hotkern_argument hotkern_writable(const hotkern_buffer *buffer) {
    HOTKERN_DETAIL_ARGUMENT(BUFFER, HOTKERN_BYTES, 0, pointer, buffer);
}

/** A buffer that fits only a pointer to const. */
static inline hotkern_argument hotkern_readable(const hotkern_buffer *buffer) {
    HOTKERN_DETAIL_ARGUMENT(CONST_BUFFER, HOTKERN_BYTES, 0, pointer, buffer);
}

/** The host's own `cl_mem` or CUDA device pointer. */
static inline hotkern_argument hotkern_native_buffer(hotkern_native memory, hotkern_scalar element) {
    HOTKERN_DETAIL_ARGUMENT(NATIVE, element, 1, u64, memory);
}

/** `count` elements of dynamic local (shared) memory. */
static inline hotkern_argument hotkern_local(hotkern_scalar element, size_t count) {
    HOTKERN_DETAIL_ARGUMENT(LOCAL, element, 1, u64, count);
}

/** What a launch's `sizes` count. */
typedef enum hotkern_sizes_mean {
    HOTKERN_GLOBAL = 0,   /**< Exactly this many work-items */
    HOTKERN_AT_LEAST = 1, /**< This many work-items, rounded up to whole groups; the kernel must skip the extra ones */
    HOTKERN_GROUPS = 2    /**< This many groups, as CUDA's grid */
} hotkern_sizes_mean;

/** The size of a launch. */
typedef struct hotkern_launch {
    size_t size;
    unsigned rank; /**< The number of dimensions, from 1 to 3 */
    hotkern_sizes_mean mean;
    size_t sizes[3]; /**< x first. A zero makes the launch empty. */
    size_t local[3]; /**< Work-items in a group; all zeros to have them chosen */
    int cooperative; /**< All groups run at once and can synchronise (CUDA) */
} hotkern_launch;

/** Checks the sizes and arguments against the device compiler's signature, launches, and returns at once. */
hotkern_status hotkern_kernel_launch(const hotkern_kernel *kernel, const hotkern_queue *queue,
                                     const hotkern_launch *launch, const hotkern_argument *arguments, size_t count);

/* Bundles and the cache */

/** Opens a bundle's file. It holds code that gets run, so take bundles only from those you trust. */
hotkern_status hotkern_bundle_open(const char *path, hotkern_bundle **bundle);

/** A bundle in memory, such as one that was broadcast. The bytes are copied. */
hotkern_status hotkern_bundle_from_bytes(const void *bytes, size_t size, hotkern_bundle **bundle);

/** Every entry that this process has hit or built so far. */
hotkern_status hotkern_bundle_of_this_run(hotkern_bundle **bundle);

/** Compiles a source for a CUDA architecture, such as "sm_90". It needs no GPU and no driver. */
hotkern_status hotkern_bundle_compile(const hotkern_source *source, const char *target, const hotkern_options *options,
                                      hotkern_bundle **bundle);

/** Writes its file, which appears whole or not at all. */
hotkern_status hotkern_bundle_save(const hotkern_bundle *bundle, const char *path);

/** Makes all later builds of the process look in the bundle too. */
hotkern_status hotkern_bundle_use(const hotkern_bundle *bundle);

void hotkern_bundle_release(hotkern_bundle *bundle); /**< Releases the handle. */

/** Waits until all that was built so far is in the cache. A normal exit does so too; `_exit` does not. */
hotkern_status hotkern_flush_cache(void);

/** An empty key. `name` says what is built, and is no part of the key. */
hotkern_status hotkern_cache_key_create(const char *name, hotkern_cache_key **key);

/** Adds any bytes, such as the compiler's version. The order of the calls counts, and labels explain a miss. */
hotkern_status hotkern_cache_key_add(hotkern_cache_key *key, const char *label, const void *bytes, size_t size);

/** Adds a file's content, as it is at each hotkern_get_or_build. */
hotkern_status hotkern_cache_key_add_file(hotkern_cache_key *key, const char *label, const char *path);

/** Adds a C-like source with its headers. Of the options, the include folders, defines and compiler options count. */
hotkern_status hotkern_cache_key_add_source(hotkern_cache_key *key, const char *path, const hotkern_options *options);

void hotkern_cache_key_release(hotkern_cache_key *key); /**< Releases the handle. */

/** Builds, gives the result to hotkern_bytes_append, and returns 0; or returns anything else if the build failed. */
typedef int (*hotkern_build_function)(void *user, hotkern_bytes *result);

/** Gives the stored result for the key, or else calls `build` and stores what it gives. Threads, processes and machines
 *  that want one key share one call. Of the options, the cache's folder and mode count. */
hotkern_status hotkern_get_or_build(const hotkern_cache_key *key, hotkern_build_function build, void *user,
                                    const hotkern_options *options, hotkern_bytes **result);

/** Adds to the result of a hotkern_build_function. If this fails, so does hotkern_get_or_build. */
hotkern_status hotkern_bytes_append(hotkern_bytes *bytes, const void *data, size_t size);

/** Gives a result's content, and whether it came from the cache. `cache` may be null. */
hotkern_status hotkern_bytes_get(const hotkern_bytes *bytes, const void **data, size_t *size,
                                 hotkern_cache_result *cache);

void hotkern_bytes_release(hotkern_bytes *bytes); /**< Releases what hotkern_get_or_build gave. */

/** Receives one message, on any thread. `is_warning` is 0 for what HOTKERN_LOG=info or debug adds. It must not call
 *  hotkern. */
typedef void (*hotkern_log_function)(void *user, int is_warning, const char *message);

/** Sends hotkern's messages to a function. Null restores standard error. */
hotkern_status hotkern_set_log_function(hotkern_log_function function, void *user);

/* One library's own settings */

/** Cache settings, bundles and a log function that hold in place of the process's. */
typedef struct hotkern_configuration hotkern_configuration;

/** Changes to the process's cache settings. What is null or zero stays as it is there. */
typedef struct hotkern_cache_settings {
    size_t size;
    const char *folder;
    const char *remote; /**< As HOTKERN_REMOTE; empty for none */
    const char *remote_secret;
    uint64_t max_size; /**< In bytes */
    int sets_mode;     /**< Whether `mode` counts */
    hotkern_cache_mode mode;
} hotkern_cache_settings;

/** `settings` may be null. */
hotkern_status hotkern_configuration_create(const hotkern_cache_settings *settings,
                                            hotkern_configuration **configuration);

/** Makes its later builds look in the bundle too. */
hotkern_status hotkern_configuration_use_bundle(const hotkern_configuration *configuration,
                                                const hotkern_bundle *bundle);

/** Sends the messages of its builds to a function. With null they go where the process's do. */
hotkern_status hotkern_configuration_set_log_function(const hotkern_configuration *configuration,
                                                      hotkern_log_function function, void *user);

/** Every entry that was hit or built under it so far. */
hotkern_status hotkern_configuration_bundle_of_this_run(const hotkern_configuration *configuration,
                                                        hotkern_bundle **bundle);

void hotkern_configuration_release(hotkern_configuration *configuration); /**< Releases the handle. */

/** The same devices and memory, but all that is built on the new context follows the configuration. */
hotkern_status hotkern_context_with(const hotkern_context *context, const hotkern_configuration *configuration,
                                    hotkern_context **configured);

/** Makes builds with these options follow the configuration. */
hotkern_status hotkern_options_set_configuration(hotkern_options *options, const hotkern_configuration *configuration);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
