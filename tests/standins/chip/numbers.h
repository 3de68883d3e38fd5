// The stand-in chip's formats and rounding. A double holds every value that an instruction reads.
#pragma once
#include "standin_chip.h"

namespace standin {

int Bits(Type);
bool IsInteger(Type);

int64_t IntegerOf(Type, uint64_t code);
uint64_t IntegerCode(Type, int64_t value, bool clamps);
uint64_t RoundToInteger(Type, double value, Round, bool clamps);

double ValueOf(Type, uint64_t code);
double Flushed(Type, double value);
// Saturation turns an infinite result into the largest value, and NaN into zero.
uint64_t FloatCode(Type, double value, Round, bool saturates);
// The hybrid rule rounds up where the first `bits` bits of the lost fraction reach `threshold`.
uint64_t HybridCode(double value, int bits, uint32_t threshold, bool saturates);

// These two round to odd, so that a second rounding to a narrower format is still correct.
double StickySum(double a, double b);
double StickyValue(int64_t value);
// (a c + b d) / (c c + d d), near enough that it rounds to the same float as the exact quotient.
double QuotientPart(double a, double b, double c, double d);

}  // namespace standin
