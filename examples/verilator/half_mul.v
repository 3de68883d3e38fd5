// A two-stage pipeline that multiplies IEEE 754 binary16 numbers: round to nearest even, subnormals kept.
module half_mul (
    input             clock,
    input             reset,
    input             in_valid,
    input      [15:0] a,
    input      [15:0] b,
    input             active,    // An inactive lane gives zero.
    input             saturate,  // Infinity becomes the largest value, and NaN becomes zero.
    output reg        out_valid,
    output reg [15:0] product
);
  localparam [14:0] INFINITY = 15'h7C00, LARGEST = 15'h7BFF;
  localparam [15:0] NAN = 16'h7E00;

  // A finite magnitude is significand * 2^(scale - 24).
  function [21:0] significand(input [14:0] x);
    significand = {11'd0, x[14:10] != 0, x[9:0]};
  endfunction

  function [6:0] scale(input [14:0] x);
    scale = x[14:10] == 0 ? 7'd0 : {2'd0, x[14:10] - 5'd1};
  endfunction

  // Stage 1: the exact product, which is `exact` * 2^(`exponent` - 48).
  reg [21:0] exact;
  reg [ 6:0] exponent;
  reg valid, sign, is_nan, is_infinite, is_active, saturates;

  wire has_infinity = a[14:0] == INFINITY || b[14:0] == INFINITY;

  always @(posedge clock) begin
    valid       <= in_valid && !reset;
    exact       <= significand(a[14:0]) * significand(b[14:0]);
    exponent    <= scale(a[14:0]) + scale(b[14:0]);
    sign        <= a[15] ^ b[15];
    is_nan      <= a[14:0] > INFINITY || b[14:0] > INFINITY || has_infinity && (a[14:0] == 0 || b[14:0] == 0);
    is_infinite <= has_infinity;
    is_active   <= active;
    saturates   <= saturate;
  end

  // Stage 2: rounding. In units of 2^-48, the last place of a subnormal result is bit 24.
  wire [81:0] fixed = {60'd0, exact} << exponent;
  reg  [81:0] lost;
  reg  [16:0] kept, code;
  reg  [ 6:0] binade;
  integer i;

  always @* begin
    binade = 0;
    for (i = 1; i < 48; i = i + 1) if (fixed[34+i]) binade = i[6:0];
    kept = 17'(fixed >> (24 + binade));
    lost = fixed << (58 - binade);
    // The leading one of `kept`, and any carry from rounding, add into the exponent field.
    code = {binade, 10'd0} + kept + {16'd0, lost[81] && (lost[80:0] != 0 || kept[0])};
  end

  always @(posedge clock) begin
    out_valid <= valid && !reset;
    if (!is_active) product <= 0;
    else if (is_nan) product <= saturates ? 16'd0 : NAN;
    else if (is_infinite || code >= {2'd0, INFINITY}) product <= {sign, saturates ? LARGEST : INFINITY};
    else product <= {sign, code[14:0]};
  end
endmodule
