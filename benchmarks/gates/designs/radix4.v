// A design with carry-select adders, an array multiplier, radix-4 shifters, sticky bits from a count of
// trailing zeros, rounding by injection, a multiply-add that swaps its terms as an adder does,
// and radix-4 division.
`include "common.vh"

module adder #(parameter W = 8) (input [W-1:0] a, b, input carry_in, output [W-1:0] sum);
    wire [W+3:0] x = a, y = b;
    reg [W+3:0] blocks;
    reg [4:0] without, with_carry;
    reg carry;
    integer i;
    always @* begin
        {blocks, carry} = carry_in;
        for (i = 0; i < W; i = i + 4) begin
            without = x[i+:4] + y[i+:4];
            with_carry = x[i+:4] + y[i+:4] + 1;
            {carry, blocks[i+:4]} = carry ? with_carry : without;
        end
    end
    assign sum = blocks;
endmodule

module multiplier #(parameter P = 11) (input [P-1:0] a, b, output [2*P-1:0] product);
    reg [P-1:0] sums, carries, row, next, low;
    integer i;
    always @* begin
        {sums, carries} = 0;
        for (i = 0; i < P; i = i + 1) begin
            row = a & {P{b[i]}};
            next = sums & carries | sums & row | carries & row;
            {sums, low[i]} = {1'b0, sums ^ carries ^ row};
            carries = next;
        end
    end
    assign product[P-1:0] = low;
    adder #(P) adder (sums, carries, 1'b0, product[2*P-1:P]);
endmodule

// Counts from a one-hot code of the lowest set bit.
module trailing_zeros #(parameter W = 8) (input [W-1:0] x, output reg [10:0] count);
    reg seen;
    integer i;
    always @* begin
        {count, seen} = 0;
        for (i = 0; i < W; i = i + 1) begin
            count = count | i & {11{x[i] & !seen}};
            seen = seen | x[i];
        end
    end
endmodule

module shift_down #(parameter W = 8) (input [W-1:0] x, input [10:0] distance, output reg [W-1:0] y);
    integer i;
    always @* begin
        y = distance < W ? x : 0;
        for (i = $clog2(W) - 1 & ~1; i >= 0; i = i - 2)
            case (distance[i+:2])
                1: y = y >> (1 << i);
                2: y = y >> (2 << i);
                3: y = y >> (3 << i);
            endcase
    end
endmodule

module normalize #(parameter W = 8) (input [W-1:0] x, output [W-1:0] y, output `EXPONENT zeros);
    wire [W-1:0] mirrored, shifted;
    for (genvar i = 0; i < W; i = i + 1) assign {mirrored[i], y[i]} = {x[W-1-i], shifted[W-1-i]};
    trailing_zeros #(W) count (mirrored, zeros);
    shift_down #(W) shift (mirrored, zeros, shifted);
endmodule

module align #(parameter W = 8) (input [W-1:0] x, input [10:0] distance, output [W-1:0] y);
    wire [10:0] zeros;
    wire [W-1:0] shifted;
    trailing_zeros #(W) count (x, zeros);
    shift_down #(W) shift (x, distance, shifted);
    assign y = shifted | (x != 0 && zeros < distance);
endmodule

// Adds half a step and truncates; a tie then has its last bit cleared.
module round #(parameter E = 5, P = 11, W = 13) (
    input sign, input [2:0] kind, input `EXPONENT exp, input [W-1:0] sig, output [E+P-1:0] y
);
    wire [P+1:0] kept, injected;
    align #(P + 2) align ({sig[W-1-:P+1], |sig[W-P-2:0]}, exp < 1 ? 11'd1 - exp : 11'd0, kept);
    adder #(P + 2) adder ({1'b0, kept[P+1:1]}, {P+2{1'b0}}, 1'b1, injected);
    wire `EXPONENT field = exp < 1 ? injected[P] : exp + injected[P+1];
    wire [E+P-2:0] magnitude = {field[E-1:0], injected[P-1:2], injected[1] & kept[1:0] != 2};
    pack #(E, P) pack (sign, kind, field >= (1 << E) - 1, !sig[W-1], magnitude, y);
endmodule

// Adds two terms of W bits.
module sum #(parameter W = 8) (
    input a_sign, b_sign, input `EXPONENT a_exp, b_exp, input [W-1:0] a, b,
    output sign, output `EXPONENT exp, output [W+3:0] sig
);
    wire swap = a == 0 || b != 0 && a_exp < b_exp, subtracts = a_sign ^ b_sign;
    wire `EXPONENT high = swap ? b_exp : a_exp, low = swap ? a_exp : b_exp, zeros;
    wire [W+2:0] aligned;
    wire [W+3:0] total, magnitude;
    align #(W + 3) align ({swap ? a : b, 3'b0}, high - low, aligned);
    adder #(W + 4) adder ({1'b0, swap ? b : a, 3'b0}, {1'b0, aligned} ^ {W+4{subtracts}}, subtracts, total);
    wire negative = subtracts & total[W+3];
    adder #(W + 4) negate (total ^ {W+4{negative}}, {W+4{1'b0}}, negative, magnitude);
    normalize #(W + 4) normalize (magnitude, sig, zeros);
    assign exp = high + 1 - zeros, sign = total == 0 ? a_sign & b_sign : (swap ? b_sign : a_sign) ^ negative;
endmodule

module add #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `FIELDS(a) `FIELDS(b)
    wire sign;
    wire `EXPONENT exp;
    wire [P+3:0] sig;
    sum #(P) sum (a_sign, b_sign, a_exp, b_exp, a_sig, b_sig, sign, exp, sig);
    round #(E, P, P + 4) round (sign, `ADD_KIND, exp, sig, y);
endmodule

module mul #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `NORMALIZED(a) `NORMALIZED(b)
    wire [2*P-1:0] product;
    wire `EXPONENT exp = a_nexp + b_nexp - `BIAS + product[2*P-1];
    multiplier #(P) multiplier (a_nsig, b_nsig, product);
    round #(E, P, 2 * P) round (a_sign ^ b_sign, `MUL_KIND, exp, product << !product[2*P-1], y);
endmodule

module fma #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, c, output [E+P-1:0] y);
    `FIELDS(a) `FIELDS(b) `FIELDS(c)
    wire sign;
    wire [2*P-1:0] product;
    wire [2*P+3:0] sig;
    multiplier #(P) multiplier (a_sig, b_sig, product);
    wire `EXPONENT exp, top = a_exp + b_exp - `BIAS + 1;
    sum #(2 * P) sum (a_sign ^ b_sign, c_sign, top, c_exp, product, {c_sig, {P{1'b0}}}, sign, exp, sig);
    round #(E, P, 2 * P + 4) round (`FMA_SIGN(sign), `FMA_KIND, exp, sig, y);
endmodule

// Each step compares the remainder with one, two and three times the divisor.
module div #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    localparam STEPS = P / 2 + 1, Q = 2 * STEPS + 1;
    `NORMALIZED(a) `NORMALIZED(b)
    wire [P+1:0] triple = b_nsig + {b_nsig, 1'b0};
    reg [P+2:0] once, twice, thrice;
    reg [P-1:0] remainder;
    reg [Q-1:0] quotient;
    integer i;
    always @* begin
        quotient = a_nsig >= b_nsig;
        remainder = quotient ? a_nsig - b_nsig : a_nsig;
        for (i = 0; i < STEPS; i = i + 1) begin
            once = {remainder, 2'b0} - b_nsig;
            twice = {remainder, 2'b0} - {b_nsig, 1'b0};
            thrice = {remainder, 2'b0} - triple;
            quotient = {quotient, !twice[P+2], twice[P+2] ? !once[P+2] : !thrice[P+2]};
            remainder = quotient[1] ? (quotient[0] ? thrice : twice) : quotient[0] ? once : remainder << 2;
        end
    end
    wire `EXPONENT exp = a_nexp - b_nexp + `BIAS - !quotient[Q-1];
    round #(E, P, Q + 1) round (a_sign ^ b_sign, `DIV_KIND, exp, {quotient << !quotient[Q-1], |remainder}, y);
endmodule

// Keeps the whole radicand in place, and takes from it what each new bit adds to the root's square.
module sqrt #(parameter E = 5, P = 11) (input [E+P-1:0] a, output [E+P-1:0] y);
    `NORMALIZED(a)
    reg [2*P+1:0] rest, growth;
    reg [P:0] root;
    integer i;
    always @* begin
        rest = {a_nsig, {P+2{1'b0}}} >> a_nexp[0];
        root = 0;
        for (i = P; i >= 0; i = i - 1) begin
            growth = {root, 1'b0} << i;
            growth[2*i] = 1;
            root[i] = rest >= growth;
            rest = rest - (root[i] ? growth : 0) & ~({2*P+2{1'b1}} << P + i + 2);
        end
    end
    round #(E, P, P + 2) round (a_sign, `SQRT_KIND, a_nexp + `BIAS >>> 1, {root, |rest}, y);
endmodule

module cast #(parameter E = 8, P = 24, TO_E = 5, TO_P = 11) (input [E+P-1:0] a, output [TO_E+TO_P-1:0] y);
    `NORMALIZED(a)
    wire `EXPONENT exp = a_nexp - `BIAS + (1 << TO_E - 1) - 1;
    round #(TO_E, TO_P, P + TO_P) round (a_sign, `CAST_KIND, exp, {a_nsig, {TO_P{1'b0}}}, y);
endmodule
