// Units built for speed: radix-4 Booth multipliers, Sklansky adders, a near and a far path for addition,
// shifters that gather their sticky bit stage by stage, and non-restoring division and square root.
// Only division and square root normalise their operands.
`include "common.vh"

module adder #(parameter W = 8) (input [W-1:0] a, b, input carry, output [W-1:0] sum);
    reg [W-1:0] generates, propagates;
    integer span, i;
    always @* begin
        generates = {a & b, carry};
        propagates = {a ^ b, 1'b0};
        for (span = 1; span < W; span = 2 * span)
            for (i = span; i < W; i = i + 1)
                if (i & span) begin
                    generates[i] = generates[i] | propagates[i] & generates[(i & -span)-1];
                    propagates[i] = propagates[i] & propagates[(i & -span)-1];
                end
    end
    assign sum = a ^ b ^ generates;
endmodule

// Leaves a * b as two numbers that are still to be added, modulo 2^W.
module multiplier #(parameter P = 11, W = 22) (input [P-1:0] a, b, output reg [W-1:0] sums, carries);
    wire [P+2:0] digits = {b, 1'b0};
    reg [W-1:0] row, next;
    reg [P:0] multiple;
    reg [2:0] digit;
    integer i;
    always @* begin
        // Each row has its sign bit inverted, which a constant makes up for.
        {sums, carries} = 0;
        for (i = 0; i <= P; i = i + 2) sums = sums - ({{W{1'b0}}, 1'b1} << P + 1 + i);
        for (i = 0; i <= P; i = i + 2) sums[i] = digits[i+2];
        for (i = 0; i <= P; i = i + 2) begin
            digit = digits[i+:3];
            multiple = digit[0] ^ digit[1] ? a : digit[1] ^ digit[2] ? {a, 1'b0} : 0;
            row = {{W{1'b0}}, !digit[2], multiple ^ {P+1{digit[2]}}} << i;
            next = (sums & carries | row & (sums ^ carries)) << 1;
            sums = sums ^ carries ^ row;
            carries = next;
        end
    end
endmodule

// Finds the distance by binary search, and stops early where `stop` has a bit.
module shift_up #(parameter W = 8) (input [W-1:0] x, stop, output reg [W-1:0] y, output reg `EXPONENT zeros);
    reg [W-1:0] probe;
    integer i;
    always @* begin
        {y, probe, zeros} = {x, x | stop, 11'd0};
        for (i = $clog2(W) - 1; i >= 0; i = i - 1) begin
            zeros[i] = probe >> W - (1 << i) == 0;
            if (zeros[i]) {y, probe} = {y << (1 << i), probe << (1 << i)};
        end
    end
endmodule

module normalize #(parameter W = 8) (input [W-1:0] x, output [W-1:0] y, output `EXPONENT zeros);
    shift_up #(W) shift (x, {W{1'b0}}, y, zeros);
endmodule

module align #(parameter W = 8) (input [W-1:0] x, input [10:0] distance, output reg [W-1:0] y);
    integer i;
    always @* begin
        y = x;
        for (i = 0; i < $clog2(W); i = i + 1)
            if (distance[i] || distance >> $clog2(W)) y = y >> (1 << i) | |(y << W - (1 << i));
    end
endmodule

// Rounds a significand whose top bit has exponent `exp`, and is set unless `exp` is at most 1.
module round #(parameter E = 5, P = 11, W = 13, DENORMALIZES = 1) (
    input sign, input [2:0] kind, input `EXPONENT exp, input [W-1:0] sig, output [E+P-1:0] y
);
    wire [P+1:0] kept;
    align #(P + 2) align ({sig[W-1-:P+1], |sig[W-P-2:0]}, DENORMALIZES && exp < 1 ? 11'd1 - exp : 11'd0, kept);
    wire [E+P-2:0] down = {exp[E-1:0] & {E{kept[P+1]}}, kept[P:2]}, up;
    adder #(E + P - 1) increment (down, {E+P-1{1'b0}}, 1'b1, up);
    pack #(E, P) pack (sign, kind, kept[P+1] && exp >= (1 << E) - 1, 1'b0, kept[1] & (kept[0] | kept[2]) ? up : down, y);
endmodule

// Normalises no further than exponent 1.
module settle #(parameter W = 8) (input `EXPONENT top, input [W-1:0] x, output `EXPONENT exp, output [W-1:0] sig);
    wire `EXPONENT zeros;
    wire [10:0] room = top < 1 ? 0 : top - 1;
    shift_up #(W) shift (x, {1'b1, {W-1{1'b0}}} >> room, sig, zeros);
    assign exp = top - zeros;
endmodule

module add #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `FIELDS(a) `FIELDS(b)
    wire swap = a_exp < b_exp, subtracts = a_sign ^ b_sign;
    wire `EXPONENT high = swap ? b_exp : a_exp, gap = swap ? b_exp - a_exp : a_exp - b_exp, near_exp;
    wire [P-1:0] larger = swap ? b_sig : a_sig, smaller = swap ? a_sig : b_sig;
    wire near = subtracts && gap < 2;

    wire [P+1:0] left = {1'b0, larger, 1'b0}, right = {1'b0, smaller, 1'b0} >> gap[0], forward, backward;
    adder #(P + 2) forward_adder (left, ~right, 1'b1, forward), backward_adder (right, ~left, 1'b1, backward);
    wire [P:0] near_sig;
    settle #(P + 1) settle (high, forward[P+1] ? backward[P:0] : forward[P:0], near_exp, near_sig);

    wire [P+2:0] aligned;
    wire [P+3:0] sum;
    align #(P + 3) align ({smaller, 3'b0}, gap, aligned);
    adder #(P + 4) far_adder ({1'b0, larger, 3'b0}, {1'b0, aligned} ^ {P+4{subtracts}}, subtracts, sum);
    wire [1:0] zeros = sum[P+3] ? 0 : sum[P+2] || !subtracts ? 1 : 2;

    wire sign = near && forward == 0 ? 0 : (swap ? b_sign : a_sign) ^ (near & forward[P+1]);
    wire `EXPONENT exp = near ? near_exp : high + 1 - zeros;
    round #(E, P, P + 4, 0) round (sign, `ADD_KIND, exp, near ? {near_sig, 3'b0} : sum << zeros, y);
endmodule

module mul #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `FIELDS(a) `FIELDS(b)
    wire [2*P-1:0] sums, carries, product, sig;
    wire `EXPONENT top = a_exp + b_exp - `BIAS + 1, exp;
    wire [P+1:0] unused;
    multiplier #(P, 2 * P) multiplier (a_sig, b_sig, sums, carries);
    adder #(2 * P) adder (sums, carries, 1'b0, product);
    // Unless both factors are subnormal, the leading one is in the upper half of the product.
    settle #(P + 2) settle (top, product[2*P-1-:P+2] | 1, exp, unused);
    wire [$clog2(P+2)-1:0] zeros = top - exp;
    assign sig = product << zeros;
    round #(E, P, 2 * P) round (a_sign ^ b_sign, `MUL_KIND, exp, sig, y);
endmodule

// The addend joins the product in carry-save form, and a second adder gives the negated sum.
module fma #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, c, output [E+P-1:0] y);
    localparam W = 3 * P + 5;
    `FIELDS(a) `FIELDS(b) `FIELDS(c)
    wire `EXPONENT top = a_exp + b_exp - `BIAS + P + 3, gap = top - c_exp, exp;
    wire addend_leads = a_zero | b_zero | gap < 0, subtracts = a_sign ^ b_sign ^ c_sign;
    wire [W-1:0] addend, sig;
    wire [W:0] u, v, w, sums, carries, sum, less_one;
    align #(W) align ({c_sig, {W-P{1'b0}}}, addend_leads ? 11'd0 : gap, addend);
    multiplier #(P, W - 2) multiplier (a_sig, b_sig, u[W:3], v[W:3]);
    assign {u[2:0], v[2:0]} = 0, w = {1'b0, addend} ^ {W+1{subtracts}};
    assign sums = u ^ v ^ w, carries = (u & v | w & (u ^ v)) << 1;
    adder #(W + 1) with_carry (sums, carries, subtracts, sum), without (sums, carries, 1'b0, less_one);
    settle #(W) settle (addend_leads ? c_exp : top, sum[W] ? ~less_one[W-1:0] : sum[W-1:0], exp, sig);
    wire sign = sum == 0 ? c_sign & !subtracts : a_sign ^ b_sign ^ sum[W];
    round #(E, P, W, 0) round (`FMA_SIGN(sign), `FMA_KIND, exp, sig, y);
endmodule

module div #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `NORMALIZED(a) `NORMALIZED(b)
    wire less = a_nsig < b_nsig;
    reg [P:0] quotient, remainder;
    integer i;
    always @* begin
        quotient[P] = 1;
        remainder = ({1'b0, a_nsig} << less) - b_nsig;
        for (i = P - 1; i >= 0; i = i - 1) begin
            remainder = (remainder << 1) + ({1'b0, b_nsig} ^ {P+1{quotient[i+1]}}) + quotient[i+1];
            quotient[i] = !remainder[P];
        end
    end
    wire `EXPONENT exp = a_nexp - b_nexp + `BIAS - less;
    wire [P:0] restored = remainder + (quotient[0] ? 0 : b_nsig);
    round #(E, P, P + 2) round (a_sign ^ b_sign, `DIV_KIND, exp, {quotient, |restored}, y);
endmodule

module sqrt #(parameter E = 5, P = 11) (input [E+P-1:0] a, output [E+P-1:0] y);
    `NORMALIZED(a)
    wire [2*P+1:0] radicand = {a_nsig, {P+2{1'b0}}} >> a_nexp[0];
    reg [P:0] root;
    reg [P+2:0] remainder;
    reg negative;
    integer i;
    always @* begin
        {root, remainder, negative} = 0;
        for (i = P; i >= 0; i = i - 1) begin
            remainder = {remainder, radicand[2*i+:2]} + {root ^ {P+1{!negative}}, 2'b11};
            negative = remainder[P-i+2];
            root = {root, !negative};
        end
    end
    // No root is a midpoint, so the sticky bit can be a constant.
    round #(E, P, P + 2, 0) round (a_sign, `SQRT_KIND, a_nexp + `BIAS >>> 1, {root, 1'b1}, y);
endmodule

module cast #(parameter E = 8, P = 24, TO_E = 5, TO_P = 11) (input [E+P-1:0] a, output [TO_E+TO_P-1:0] y);
    `FIELDS(a)
    wire `EXPONENT top = a_exp - `BIAS + (1 << TO_E - 1) - 1, exp;
    wire [P-1:0] sig;
    if (TO_E > E) settle #(P) settle (top, a_sig, exp, sig);
    else assign {exp, sig} = {top, a_sig};
    round #(TO_E, TO_P, P + TO_P) round (a_sign, `CAST_KIND, exp, {sig, {TO_P{1'b0}}}, y);
endmodule
