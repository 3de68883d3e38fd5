/* The check that one would write by hand: a float operation, a double reference, and a comparison in steps.
 *
 * Usage: baseline OPERATION LOG2_INPUTS. The first operand strides through all floats; the others are
 * scrambled from it. It keeps no histogram and does not settle hard cases, so it does less than regulp.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static int64_t rank(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? -(int64_t)(bits & INT32_MAX) : bits;
}

static int is_over_one_step(float got, double reference) {
    if (isnan(got) || isnan(reference)) return isnan(got) != isnan(reference);
    return llabs(rank(got) - rank((float)reference)) > 1;
}

/* `volatile` keeps the compiler from proving the two sides equal and dropping one. */
#define SWEEP(name, operation, reference)                                                    \
    if (strcmp(argv[1], name) == 0) {                                                        \
        for (uint64_t i = 0; i < inputs; i++) {                                              \
            uint32_t bits = (uint32_t)(i * stride);                                          \
            float a = from_bits(bits), b = from_bits(bits * 0x9E3779B1u + 0x3F800000u);      \
            float c = from_bits(bits * 0x85EBCA6Bu);                                         \
            volatile float got = (operation);                                                \
            failed += is_over_one_step(got, (reference));                                    \
            (void)a, (void)b, (void)c;                                                       \
        }                                                                                    \
        printf("%" PRIu64 " inputs, %" PRIu64 " failed\n", inputs, failed);                  \
        return failed != 0;                                                                  \
    }

int main(int argc, char **argv) {
    int log2_inputs = argc == 3 ? atoi(argv[2]) : 0;
    if (log2_inputs < 1 || log2_inputs > 32) {
        fputs("usage: baseline OPERATION LOG2_INPUTS\n", stderr);
        return 2;
    }
    /* An odd stride also varies the low bits. */
    uint64_t inputs = UINT64_C(1) << log2_inputs, stride = (UINT64_C(1) << (32 - log2_inputs)) | 1, failed = 0;
    SWEEP("exp", expf(a), exp(a))
    SWEEP("log", logf(a), log(a))
    SWEEP("log2", log2f(a), log2(a))
    SWEEP("sqrt", sqrtf(a), sqrt(a))
    SWEEP("add", a + b, (double)a + b)
    SWEEP("mul", a * b, (double)a * b)
    SWEEP("div", a / b, (double)a / b)
    SWEEP("fma", fmaf(a, b, c), (double)a * b + c)
    SWEEP("cast", (float)(int32_t)bits, (double)(int32_t)bits)
    fprintf(stderr, "unknown operation %s\n", argv[1]);
    return 2;
}
