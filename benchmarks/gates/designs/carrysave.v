// A held-out design: no input family is tuned on it, and it shares no module with the others.
// It keeps sums in carry-save form for as long as it can: a tree of 4:2 compressors multiplies, and division
// and square root are radix-2 SRT. Han-Carlson adders subtract with an end-around carry while the leading
// zeros are anticipated, and all shifters are rotators.
// A format has E exponent bits and P significand bits. A "scale" is the unbiased exponent of a top bit.

// Splits a number into its fields, and with NORMALIZES brings a subnormal's leading one to the top.
module decode #(parameter E = 5, P = 11, NORMALIZES = 0) (
    input [E+P-1:0] code, output minus, nan, infinite, zero, output signed [E+2:0] scale, output [P-1:0] digits
);
    wire [E-1:0] field;
    wire [P-2:0] fraction;
    wire [$clog2(P)-1:0] places;
    wire [P-1:0] raised;
    assign {minus, field, fraction} = code;
    assign nan = &field && fraction != 0, infinite = &field && fraction == 0, zero = field == 0 && fraction == 0;
    justify #(P) justify ({fraction, 1'b0}, {fraction, 1'b0}, raised, places);
    assign digits = field != 0 ? {1'b1, fraction} : NORMALIZES ? raised : {1'b0, fraction};
    assign scale = (field != 0 ? field : NORMALIZES ? -places : 1) - (2 ** (E - 1) - 1);
endmodule

// Rotates `value` left by the number of leading zeros in `guide`, which a binary tree counts.
module justify #(parameter W = 8, L = $clog2(W)) (
    input [W-1:0] guide, value, output reg [W-1:0] rotated, output reg [L-1:0] places
);
    reg [2**L-1:0] occupied;
    reg [L*2**L-1:0] counts;
    always @* begin
        occupied = guide << 2 ** L - W;
        counts = 0;
        for (integer level = 0; level < L; level++)
            for (integer n = 0; n < 2 ** (L - 1 - level); n++) begin
                counts[L*n+:L] = occupied[2*n+1] ? counts[L*(2*n+1)+:L] : counts[L*2*n+:L] | 2 ** level;
                occupied[n] = occupied[2*n+1] | occupied[2*n];
            end
        places = counts[L-1:0];
        rotated = value;
        for (integer level = L - 1; level >= 0; level--)
            if (places[level]) rotated = {rotated, rotated} >> W - 2 ** level;
    end
endmodule

// Shifts right by rotating. The bits that wrap round are masked off, and make the sticky bit.
module lower #(parameter W = 8, D = 8) (input [W-1:0] value, input [D-1:0] places, output [W:0] with_sticky);
    reg [W-1:0] rotated, wrapped;
    always @* begin
        rotated = value;
        for (integer level = 0; 2 ** level < W; level++)
            if (places[level]) rotated = {rotated, rotated} >> 2 ** level;
        for (integer n = 0; n < W; n++) wrapped[W-1-n] = places > n;
    end
    assign with_sticky = {rotated & ~wrapped, |(rotated & wrapped)};
endmodule

// Gives u + v and u + v + 1 from one Han-Carlson tree: Kogge-Stone on the odd bits, then a level for the even.
module compound_adder #(parameter W = 8) (input [W-1:0] u, v, output [W-1:0] total, successor);
    localparam [W-1:0] ODD = {W{2'b10}};
    reg [W-1:0] makes, stops;
    always @* begin
        {makes, stops} = {u & v, ~(u | v)};
        for (integer reach = 1; reach < W; reach = reach * 2)
            {makes, stops} = {makes | ODD & ~stops & makes << reach, stops | ODD & stops << reach};
        {makes, stops} = {makes | ~ODD & ~stops & makes << 1, stops | ~ODD & stops << 1};
    end
    assign total = u ^ v ^ makes << 1, successor = u ^ v ^ ~((stops & ~makes) << 1);
endmodule

module full_adders #(parameter W = 8) (input [W-1:0] p, q, r, output [W-1:0] u, v);
    assign u = p ^ q ^ r, v = ((p ^ q) & r | ~(p ^ q) & p) << 1;
endmodule

// Reduces the partial products to two rows, four at a time. New rows join the end of the queue.
module compressor_tree #(parameter P = 11) (input [P-1:0] m, n, output [2*P-1:0] u, v);
    localparam W = 2 * P, ROWS = P + P % 2;
    reg [2*ROWS*W-1:0] queue;
    reg [W-1:0] p, q, r, s, parity, sideways;
    always @* begin
        queue = 0;
        for (integer k = 0; k < P; k++) queue[k*W+k+:P] = n[k] ? m : 0;
        for (integer k = 0; k < ROWS - 2; k = k + 2) begin
            {s, r, q, p} = queue[2*k*W+:4*W];
            parity = (p ^ q) ^ (r ^ s);
            sideways = ((p ^ q) & r | ~(p ^ q) & p) << 1;
            queue[(ROWS+k)*W+:2*W] = {(parity & sideways | ~parity & s) << 1, parity ^ sideways};
        end
    end
    assign {v, u} = queue[(2*ROWS-4)*W+:2*W];
endmodule

// Gives the normalised magnitude of u + v + differ, which must leave the top two bits for its sign.
// `differ` says that the signs of the terms differ, and that one term has been inverted.
// The place of its leading one is anticipated from u and v, and is either right or one too high.
module resolve #(parameter W = 8) (
    input [W-1:0] u, v, input differ, output below_zero, output [W-2:0] digits, output [$clog2(W):0] places
);
    wire [W-1:0] total, successor;
    compound_adder #(W) adder (u, v, total, successor);
    assign below_zero = differ & total[W-1];
    wire [W-2:0] absolute = below_zero ? ~total : differ ? successor : total, rough;
    wire [W-2:0] both = u & v, neither = ~(u | v), one_above = (u ^ v) >> 1;
    wire [W-2:0] both_below = both << 1, neither_below = {neither, !differ};
    wire [W-2:0] guide = one_above & (both & ~neither_below | neither & ~both_below)
        | ~one_above & (neither & ~neither_below | both & ~both_below);
    wire [$clog2(W-1)-1:0] anticipated;
    justify #(W - 1) justify (guide, absolute, rough, anticipated);
    assign digits = rough[W-2] ? rough : rough << 1, places = anticipated + !rough[W-2];
endmodule

// Rounds W > P normalised digits to nearest even and packs them. Digits with no leading one stand for zero.
module encode #(parameter E = 5, P = 11, W = 13, S = E + 3) (
    input minus, nan, infinite, input signed [S-1:0] scale, input [W-1:0] digits, output [E+P-1:0] code
);
    localparam signed [S-1:0] HIGHEST = 2 ** (E - 1) - 1, LOWEST = 1 - HIGHEST;
    wire [S-1:0] shortfall = LOWEST - scale;
    wire [W:0] subnormal;
    lower #(W, S) lower (digits, shortfall, subnormal);
    wire [W:0] placed = scale < LOWEST ? subnormal : {digits, 1'b0};
    wire [P-2:0] truncated = placed[W-1-:P-1];
    wire rounds_up = placed[W-P] && (truncated[0] || placed[W-P-1:0] != 0);
    wire [P-1:0] toggles;
    for (genvar n = 0; n < P; n++) assign toggles[n] = rounds_up && (~truncated & 2 ** n - 1) == 0;
    wire [E-1:0] field = placed[W] ? scale + HIGHEST : 0, next_field = field + 1;
    assign code = nan ? {1'b0, {E+P-1{1'b1}}}
        : infinite || digits[W-1] && scale > HIGHEST ? {minus, {E{1'b1}}, {P-1{1'b0}}}
        : {minus, toggles[P-1] ? next_field : field, truncated ^ toggles[P-2:0]};
endmodule

// Finds N fraction bits of a quotient or a root, from digits -1, 0 and 1 that are converted on the fly.
// The residual has four integer bits, whose sum chooses the digit.
module srt #(parameter N = 12, ROOT = 0, W = N + 4) (
    input [W-1:0] start, divisor, output [N-1:0] result, output exact
);
    for (genvar j = 0; j <= N; j++) begin : step
        localparam [W-1:0] PLACE = 2 ** (N - j);
        wire [W-1:0] u, v, value, less;  // `less` is `value` minus PLACE.
        if (j == 0) assign u = start, v = 0, value = ROOT ? PLACE : 0, less = 0;
        else begin
            wire [W-1:0] p = step[j-1].u << 1, q = step[j-1].v << 1, carried;
            wire [W-1:0] old_value = step[j-1].value, old_less = step[j-1].less;
            wire [3:0] estimate = p[W-1-:4] + q[W-1-:4];
            wire up = !estimate[3], down = estimate[3] && estimate != 4'b1111;
            wire [W-1:0] taken = ROOT ? old_value << 1 | PLACE : divisor;
            wire [W-1:0] given = ROOT ? old_less << 1 | 3 * PLACE : divisor;
            full_adders #(W) adders (p, q, {W{up}} & ~taken | {W{down}} & given, u, carried);
            assign v = carried | up;
            assign value = (down ? old_less : old_value) | (up || down ? PLACE : 0);
            assign less = (up ? old_value : old_less) | (up || down ? 0 : PLACE);
        end
    end
    wire [W-1:0] residual, unused, restored_u, restored_v;
    compound_adder #(W) adder (step[N].u, step[N].v, residual, unused);
    assign result = residual[W-1] ? step[N].less : step[N].value;
    // A quotient is also exact if its residual is minus the divisor, which needs no carry chain to see.
    full_adders #(W) restore (step[N].u, step[N].v, divisor, restored_u, restored_v);
    assign exact = residual == 0 || (restored_u ^ restored_v) == {restored_u[W-2:0] | restored_v[W-2:0], 1'b0};
endmodule

`define OPERAND(x, NORMALIZES) \
    wire x``_minus, x``_nan, x``_infinite, x``_zero; \
    wire signed [E+2:0] x``_scale; \
    wire [P-1:0] x``_digits; \
    decode #(E, P, NORMALIZES) x``_decode (x, x``_minus, x``_nan, x``_infinite, x``_zero, x``_scale, x``_digits);

module add #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `OPERAND(a, 0) `OPERAND(b, 0)
    wire [E:0] difference, next;
    compound_adder #(E + 1) compare (a_scale[E:0], ~b_scale[E:0], difference, next);
    wire b_leads = difference[E], differ = a_minus != b_minus, flips;
    wire [P+2:0] trailing;
    wire [P+3:0] digits;
    wire [$clog2(P+5):0] places;
    wire [E-1:0] slide = b_leads ? ~difference : next;
    lower #(P + 2, E) lower ({b_leads ? a_digits : b_digits, 2'b0}, slide, trailing);
    wire [P+4:0] u = {b_leads ? b_digits : a_digits, 3'b0}, v = differ ? ~trailing : trailing;
    resolve #(P + 5) resolve (u, v, differ, flips, digits, places);
    wire infinite = a_infinite || b_infinite, nan = a_nan || b_nan || a_infinite && b_infinite && differ;
    wire minus = (digits[P+3] || !differ) && (b_leads ? b_minus : a_minus) != flips;
    wire [E+2:0] scale = (b_leads ? b_scale : a_scale) + 1 - places;
    encode #(E, P, P + 4) encode (minus, nan, infinite, scale, digits, y);
endmodule

module mul #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `OPERAND(a, 0) `OPERAND(b, 0)
    wire [2*P-1:0] u, v, total, unused, digits;
    wire [$clog2(2*P)-1:0] places;
    compressor_tree #(P) tree (a_digits, b_digits, u, v);
    compound_adder #(2 * P) adder (u, v, total, unused);
    justify #(2 * P) justify (total, total, digits, places);
    wire infinite = a_infinite || b_infinite, nan = a_nan || b_nan || infinite && (a_zero || b_zero);
    wire [E+2:0] scale = a_scale + b_scale + 1 - places;
    encode #(E, P, P + 2) encode (a_minus != b_minus, nan, infinite, scale, {digits[2*P-1:P-1], |digits[P-2:0]}, y);
endmodule

// From the top, the sum has 2 sign bits, the unshifted addend, 2 spare bits, the product and 3 rounding bits.
module fma #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, c, output [E+P-1:0] y);
    localparam W = 3 * P + 7;
    `OPERAND(a, 1) `OPERAND(b, 1) `OPERAND(c, 0)
    wire product_minus = a_minus != b_minus, differ = product_minus != c_minus, flips;
    wire signed [E+2:0] window = a_scale + b_scale + P + 3, slide = window - c_scale;
    wire anchored = slide[E+2] || a_zero || b_zero;
    wire [2*P-1:0] p, q;
    wire [W-3:0] term;
    wire [W-1:0] u, v;
    wire [W-2:0] digits;
    wire [$clog2(W):0] places;
    compressor_tree #(P) tree (a_digits, b_digits, p, q);
    lower #(W - 3, E + 3) lower ({c_digits, {2*P+4{1'b0}}}, anchored ? {E+3{1'b0}} : slide, term);
    wire [W-1:0] signed_term = differ ? ~term : term;
    full_adders #(W) merge ({{P+4{1'b0}}, p, 3'b0}, {{P+4{1'b0}}, q, 3'b0}, signed_term, u, v);
    resolve #(W) resolve (u, v, differ, flips, digits, places);
    wire unbounded = a_infinite || b_infinite;
    wire nan = a_nan || b_nan || c_nan || unbounded && (a_zero || b_zero || c_infinite && differ);
    wire minus = unbounded ? product_minus : c_infinite ? c_minus : (digits[W-2] || !differ) && product_minus != flips;
    wire [E+2:0] scale = (anchored ? c_scale : window) + 1 - places;
    encode #(E, P, P + 2) encode (minus, nan, unbounded || c_infinite, scale, {digits[W-2-:P+1], |digits[W-P-3:0]}, y);
endmodule

module div #(parameter E = 5, P = 11) (input [E+P-1:0] a, b, output [E+P-1:0] y);
    `OPERAND(a, 1) `OPERAND(b, 1)
    wire [P+1:0] halved;
    wire exact;
    srt #(P + 2, 0) srt ({4'b0, a_digits, 2'b0}, {3'b0, b_digits, 3'b0}, halved, exact);
    wire nan = a_nan || b_nan || a_zero && b_zero || a_infinite && b_infinite;
    wire [P+2:0] digits = a_zero || b_infinite ? 0 : {halved[P+1] ? halved : halved << 1, !exact};
    wire [E+2:0] scale = a_scale - b_scale - !halved[P+1];
    encode #(E, P, P + 3) encode (a_minus != b_minus, nan, a_infinite || b_zero, scale, digits, y);
endmodule

// The recurrence starts from a root of 1, so its first residual is the radicand, in [1/4, 1), minus 1.
module sqrt #(parameter E = 5, P = 11) (input [E+P-1:0] a, output [E+P-1:0] y);
    `OPERAND(a, 1)
    wire [P:0] half_root;
    wire unused;
    srt #(P + 1, 1) srt ({4'b1111, a_scale[0] ? {a_digits, 1'b0} : {1'b0, a_digits}}, {P+5{1'b0}}, half_root, unused);
    // A root is never a tie, so it may always count as inexact.
    wire [P+1:0] digits = a_zero ? 0 : {half_root, 1'b1};
    encode #(E, P, P + 2) encode (a_minus, a_nan || a_minus && !a_zero, a_infinite, a_scale >>> 1, digits, y);
endmodule

module cast #(parameter E = 8, P = 24, TO_E = 5, TO_P = 11) (input [E+P-1:0] a, output [TO_E+TO_P-1:0] y);
    localparam W = P > TO_P ? P : TO_P + 1, S = (E > TO_E ? E : TO_E) + 3;
    `OPERAND(a, 1)
    wire signed [S-1:0] scale = a_scale;
    wire [W-1:0] digits = a_digits << W - P;
    encode #(TO_E, TO_P, W, S) encode (a_minus, a_nan, a_infinite, scale, digits, y);
endmodule
