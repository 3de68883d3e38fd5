/* The interface between regulp and a model in a shared library (--target cmodel). It is C99 and C++. */
#ifndef REGULP_MODEL_H
#define REGULP_MODEL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One batch of cases. Later releases add fields only at the end. No string is NULL. */
typedef struct regulp_call {
    const char *claim;       /* The whole id: "Muls.half.hw.sat" */
    const char *instruction; /* The vendor's name: "Muls" */
    const char *operation;   /* What it computes: "mul" for both Mul and Muls, "cast", "reduce_max", "lt" */
    const char *source;      /* The operands' dtype: "half", "float", "int8", "complex64" */
    const char *destination; /* The result's dtype. A comparison has its operands' here, and gives 0 or 1 */
    const char *rounding;    /* A Cast's mode, such as "rint" or "floor", or else "none" */
    const char *algorithm;   /* The vendor's enumerator that selects a variant, or else "none" */
    int saturating;          /* Results that are out of range clamp */
    int keeps_nan;           /* Saturation leaves a NaN alone (CTRL[50]) */
    int flushes;             /* Subnormal operands and results count as zeros */
    int masked;              /* The last operand is a byte for each lane; an inactive lane gives zero */
    int span;                /* The lanes that go into one case: 1, but for a reduction */
    int per_register;        /* The cases in one register. A batch is whole registers, lane 0 first */

    size_t cases;
    /* An array of bit patterns for each operand and result, in the order of `regulp list --json`, and then
       NULL. An element takes 1, 2, 4 or 8 bytes; a 4-bit value has a byte to itself. A scalar is repeated
       for each case. The model must write every element of every result. */
    const void *const *operands;
    void *const *results;

    const char *reason; /* The model may set this to say why it does not return REGULP_OK */
} regulp_call;

enum { REGULP_OK = 0, REGULP_UNSUPPORTED = 1, REGULP_ERROR = 2 };

/* The model defines this. regulp calls it from one thread. */
__attribute__((visibility("default"))) int regulp_run(regulp_call *call);

/* Optional: the model's name and version, for the report. */
__attribute__((visibility("default"))) const char *regulp_describe(void);

#ifdef __cplusplus
}
#endif

#endif
