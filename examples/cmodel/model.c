/* A model for `regulp run --target cmodel`: float Add and Adds. docs/c-models.md says how to build it. */
#include <regulp_model.h>
#include <string.h>

int regulp_run(regulp_call *call)
{
    if (strcmp(call->operation, "add") || strcmp(call->source, "float") || call->masked)
        return REGULP_UNSUPPORTED;
    const float *a = call->operands[0], *b = call->operands[1];
    float *sum = call->results[0];
    for (size_t i = 0; i < call->cases; i++)
        sum[i] = a[i] + b[i];
    return REGULP_OK;
}
