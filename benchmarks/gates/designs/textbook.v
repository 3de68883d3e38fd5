// Behavioural units: Yosys chooses the adders, multiplier trees and shifters. Sticky bits come from masks,
// division and square root restore their remainder, and all but add and fma normalise their operands first.
`include "common.vh"

module normalize #(parameter W = 8) (input [W-1:0] x, output [W-1:0] y, output reg `EXPONENT zeros);
    integer i;
    always @* begin
        zeros = 0;
        for (i = 0; i < W; i = i + 1) if (x[i]) zeros = W - 1 - i;
    end
    assign y = x << zeros;
endmodule

// Shifts right by a distance of any size; the lowest bit of y collects all that reaches or passes it.
module align #(parameter W = 8) (input [W-1:0] x, input [10:0] distance, output [W-1:0] y);
    wire [$clog2(W+1)-1:0] bounded = distance > W ? W : distance;
    assign y = x >> bounded | |(x & ~({W{1'b1}} << bounded));
endmodule

// Rounds a significand of at least P + 2 bits whose top bit is set and has exponent `exp`.
module round #(parameter E = 5, P = 11, W = 13) (
    input sign, input [2:0] kind, input `EXPONENT exp, input [W-1:0] sig, output [E+P-1:0] y
);
    wire tiny = exp < 1;
    wire [P+1:0] kept;
    align #(P + 2) denormalize ({sig[W-1-:P+1], |sig[W-P-2:0]}, tiny ? 11'd1 - exp : 11'd0, kept);
    wire [E+P-2:0] magnitude = {tiny ? {E{1'b0}} : exp[E-1:0], kept[P:2]} + (kept[1] & (kept[0] | kept[2]));
    pack #(E, P) pack (sign, kind, exp >= (1 << E) - 1, !sig[W-1], magnitude, y);
endmodule

module add #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `FIELDS(a) `FIELDS(b)
    wire swap = a[E+P-2:0] < b[E+P-2:0];
    wire `EXPONENT high = swap ? b_exp : a_exp, low = swap ? a_exp : b_exp, zeros;
    wire [P+2:0] larger = {swap ? b_sig : a_sig, 3'b0}, smaller;
    align #(P + 3) align ({swap ? a_sig : b_sig, 3'b0}, high - low, smaller);
    wire [P+3:0] sum = a_sign ^ b_sign ? larger - smaller : larger + smaller, sig;
    normalize #(P + 4) normalize (sum, sig, zeros);
    wire sign = sum == 0 ? a_sign & b_sign : swap ? b_sign : a_sign;
    round #(E, P, P + 4) round (sign, `ADD_KIND, high + 11'sd1 - zeros, sig, y);
endmodule

module mul #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `NORMALIZED(a) `NORMALIZED(b)
    wire [2*P-1:0] product = a_nsig * b_nsig, sig = product[2*P-1] ? product : product << 1;
    wire `EXPONENT exp = a_nexp + b_nexp - `BIAS + product[2*P-1];
    round #(E, P, 2 * P) round (a_sign ^ b_sign, `MUL_KIND, exp, sig, y);
endmodule

// The product stays in place, and the addend slides down from just above it.
module fma #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, c, output [E+P-1:0] y);
    localparam W = 3 * P + 5;
    `FIELDS(a) `FIELDS(b) `FIELDS(c)
    wire `EXPONENT top = a_exp + b_exp - `BIAS + P + 3, gap = top - c_exp, zeros;
    wire addend_leads = a_zero | b_zero | gap < 0;
    wire [W-1:0] addend;
    align #(W) align ({c_sig, {W-P{1'b0}}}, addend_leads ? 11'd0 : gap, addend);
    wire [2*P-1:0] product = a_sig * b_sig;
    wire subtracts = a_sign ^ b_sign ^ c_sign;
    wire [W:0] sum = {product, 3'b0} + ({1'b0, addend} ^ {W+1{subtracts}}) + subtracts;
    wire [W-1:0] magnitude = sum[W] ? -sum : sum, sig;
    normalize #(W) normalize (magnitude, sig, zeros);
    wire sign = sum == 0 ? c_sign & !subtracts : a_sign ^ b_sign ^ sum[W];
    wire `EXPONENT exp = (addend_leads ? c_exp : top) - zeros;
    round #(E, P, W) round (`FMA_SIGN(sign), `FMA_KIND, exp, sig, y);
endmodule

module div #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `NORMALIZED(a) `NORMALIZED(b)
    reg [P+1:0] quotient, trial;
    reg [P:0] remainder;
    integer i;
    always @* begin
        remainder = a_nsig;
        for (i = P + 1; i >= 0; i = i - 1) begin
            trial = remainder - b_nsig;
            quotient[i] = !trial[P+1];
            remainder = (quotient[i] ? trial : remainder) << 1;
        end
    end
    wire [P+2:0] sig = {quotient[P+1] ? quotient : quotient << 1, |remainder};
    wire `EXPONENT exp = a_nexp - b_nexp + `BIAS - !quotient[P+1];
    round #(E, P, P + 3) round (a_sign ^ b_sign, `DIV_KIND, exp, sig, y);
endmodule

module sqrt #(parameter E = 5, P = 11) (input [E+P-1:0] a, output [E+P-1:0] y);
    `NORMALIZED(a)
    wire [2*P+1:0] radicand = {a_nsig, {P+2{1'b0}}} >> a_nexp[0];
    reg [P:0] root;
    reg [P+3:0] remainder, trial;
    integer i;
    always @* begin
        root = 0;
        remainder = 0;
        for (i = P; i >= 0; i = i - 1) begin
            remainder = {remainder & ~({P+4{1'b1}} << P - i + 1), radicand[2*i+:2]};
            trial = remainder - {root, 2'b01};
            root = {root, !trial[P+3]};
            if (root[0]) remainder = trial;
        end
    end
    round #(E, P, P + 2) round (a_sign, `SQRT_KIND, a_nexp + `BIAS >>> 1, {root, |remainder[P+1:0]}, y);
endmodule

module cast #(parameter E = 8, P = 24, TO_E = 5, TO_P = 11) (input [E+P-1:0] a, output [TO_E+TO_P-1:0] y);
    `NORMALIZED(a)
    wire `EXPONENT exp = a_nexp - `BIAS + (1 << TO_E - 1) - 1;
    round #(TO_E, TO_P, P + TO_P) round (a_sign, `CAST_KIND, exp, {a_nsig, {TO_P{1'b0}}}, y);
endmodule
