// What textbook, booth and radix4 share: the fields of an operand and the choice of a special result.
// A format has E exponent bits and P significand bits, the hidden one included. Exponents are biased.
`define EXPONENT signed [10:0]
`define BIAS ((1 << E - 1) - 1)

// Declares x_sign, x_nan, x_inf, x_zero, x_exp and x_sig. A subnormal has exponent 1 and no hidden bit.
`define FIELDS(x) \
    wire x``_sign = x[E+P-1], x``_zero = ~|x[E+P-2:0], x``_normal = |x[E+P-2:P-1]; \
    wire x``_nan = &x[E+P-2:P-1] & |x[P-2:0], x``_inf = &x[E+P-2:P-1] & ~|x[P-2:0]; \
    wire `EXPONENT x``_exp = x[E+P-2:P-1] | !x``_normal; \
    wire [P-1:0] x``_sig = {x``_normal, x[P-2:0]};

// Also declares x_nexp and x_nsig, whose top bit is set, with the design's own `normalize`.
`define NORMALIZED(x) \
    `FIELDS(x) \
    wire [P-1:0] x``_nsig; \
    wire `EXPONENT x``_zeros, x``_nexp = x``_exp - x``_zeros; \
    normalize #(P) x``_normalize (x``_sig, x``_nsig, x``_zeros);

// Whether the result is NaN, whether it is infinite, and whether it is zero, from the operands alone.
`define ADD_KIND {a_nan | b_nan | a_inf & b_inf & (a_sign ^ b_sign), a_inf | b_inf, 1'b0}
`define MUL_KIND {a_nan | b_nan | a_inf & b_zero | a_zero & b_inf, a_inf | b_inf, a_zero | b_zero}
`define DIV_KIND {a_nan | b_nan | a_inf & b_inf | a_zero & b_zero, a_inf | b_zero, a_zero | b_inf}
`define SQRT_KIND {a_nan | a_sign & !a_zero, a_inf, a_zero}
`define CAST_KIND {a_nan, a_inf, a_zero}
`define FMA_KIND { \
    a_nan | b_nan | c_nan | a_inf & b_zero | a_zero & b_inf | (a_inf | b_inf) & c_inf & (a_sign ^ b_sign ^ c_sign), \
    a_inf | b_inf | c_inf, 1'b0}
`define FMA_SIGN(finite) (c_inf ? c_sign : a_inf | b_inf ? a_sign ^ b_sign : finite)

module pack #(parameter E = 5, P = 11) (
    input sign, input [2:0] kind, input overflow, zero, input [E+P-2:0] magnitude, output [E+P-1:0] y
);
    localparam [E+P-2:0] INFINITY = (1 << E) - 1 << P - 1, NAN = INFINITY | 1 << P - 2;
    assign y = kind[2] ? NAN : {sign, kind[1] ? INFINITY : kind[0] | zero ? {E+P-1{1'b0}} : overflow ? INFINITY : magnitude};
endmodule
