// Streams regulp's cases through half_mul, one on each clock. docs/c-models.md says how to build it.
#include <regulp_model.h>

#include <cstdint>
#include <cstring>

#include "Vhalf_mul.h"

static void tick(Vhalf_mul &unit)
{
    for (int level : {0, 1}) {
        unit.clock = level;
        unit.eval();
    }
}

int regulp_run(regulp_call *call)
{
    if (strcmp(call->operation, "mul") || strcmp(call->source, "half"))
        return REGULP_UNSUPPORTED;
    auto a = static_cast<const uint16_t *>(call->operands[0]), b = static_cast<const uint16_t *>(call->operands[1]);
    auto mask = static_cast<const uint8_t *>(call->operands[2]);
    auto products = static_cast<uint16_t *>(call->results[0]);

    static Vhalf_mul &unit = *new Vhalf_mul;
    unit.reset = 1;
    tick(unit);
    unit.reset = 0;
    unit.saturate = call->saturating;
    for (size_t sent = 0, received = 0; received < call->cases; sent++) {
        if (sent > call->cases + 100) {
            call->reason = "the pipeline lost a case: out_valid stayed low";
            return REGULP_ERROR;
        }
        unit.in_valid = sent < call->cases;
        if (unit.in_valid) {
            unit.a = a[sent];
            unit.b = b[sent];
            unit.active = !call->masked || mask[sent];
        }
        tick(unit);
        if (unit.out_valid)
            products[received++] = unit.product;
    }
    return REGULP_OK;
}
