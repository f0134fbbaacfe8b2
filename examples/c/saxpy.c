/* y += a * x from C99, on whatever device is there. It is valid C++11 too. */

#include <hotkern/hotkern.h>

#include <stdio.h>
#include <stdlib.h>

enum { n = 1000 };

static const char text[] = "KERNEL void saxpy(GLOBAL_MEM float *y, GLOBAL_MEM const float *x, float a, int n) {\n"
                           "    const int i = get_global_id(0);\n"
                           "    if (i < n)\n"
                           "        y[i] += a * x[i] + BIAS;\n"
                           "}\n";

static void check(hotkern_status status) {
    if (status != HOTKERN_OK) {
        fprintf(stderr, "%s\n", hotkern_last_error());
        exit(1);
    }
}

/* The kernel keeps alive all that it was made from. */
static hotkern_kernel *build_saxpy(const hotkern_context *context) {
    hotkern_source *source;
    hotkern_options *options;
    hotkern_program *program;
    hotkern_kernel *kernel;
    hotkern_build_report report;

    check(hotkern_source_from_text(text, HOTKERN_LANGUAGE_PORTABLE, "saxpy", &source));
    check(hotkern_options_create(&options));
    check(hotkern_options_define(options, "BIAS", "1.0f"));
    check(hotkern_program_build(context, source, options, &program));
    check(hotkern_program_get_kernel(program, "saxpy", &kernel));

    report.size = sizeof report;
    check(hotkern_program_get_report(program, 0, &report));
    printf("%s in %.1f ms\n", report.cache == HOTKERN_HIT ? "hit" : "compiled", report.milliseconds);

    hotkern_program_release(program);
    hotkern_options_release(options);
    hotkern_source_release(source);
    return kernel;
}

int main(void) {
    hotkern_context *context;
    hotkern_queue *queue;
    hotkern_buffer *x, *y;
    float host[n];
    int wrong = 0;

    check(hotkern_context_create(NULL, &context));
    check(hotkern_queue_create(context, 0, &queue));
    hotkern_kernel *saxpy = build_saxpy(context);

    for (int i = 0; i < n; ++i)
        host[i] = (float)i;
    check(hotkern_buffer_create(queue, HOTKERN_F32, n, &x));
    check(hotkern_buffer_create(queue, HOTKERN_F32, n, &y));
    check(hotkern_buffer_write(queue, x, 0, host, sizeof host));
    check(hotkern_buffer_write(queue, y, 0, host, sizeof host));

    const hotkern_launch launch = {sizeof launch, 1, HOTKERN_AT_LEAST, {n}};
    const hotkern_argument arguments[] = {hotkern_writable(y), hotkern_readable(x), hotkern_float(2), hotkern_int(n)};
    check(hotkern_kernel_launch(saxpy, queue, &launch, arguments, 4));

    check(hotkern_buffer_read(queue, y, 0, host, sizeof host));
    for (int i = 0; i < n; ++i)
        wrong += host[i] != (float)(3 * i + 1);
    printf("%d wrong\n", wrong);

    hotkern_buffer_release(x);
    hotkern_buffer_release(y);
    hotkern_kernel_release(saxpy);
    hotkern_queue_release(queue);
    hotkern_context_release(context);
    return wrong != 0;
}
