// Adds two IEEE 754 binary16 numbers: round to nearest even, subnormals kept.
module half_add (
    input      [15:0] a,
    input      [15:0] b,
    output reg [15:0] sum
);
  localparam [14:0] INFINITY = 15'h7C00;
  localparam [15:0] NAN = 16'h7E00;

  // Every finite half is a whole multiple of 2^-24, so 42 bits hold any sum exactly.
  function signed [41:0] fixed(input [15:0] x);
    begin
      fixed = x[14:10] == 0 ? x[9:0] : {32'd1, x[9:0]} << (x[14:10] - 1);
      if (x[15]) fixed = -fixed;
    end
  endfunction

  reg signed [41:0] exact;
  reg        [41:0] size, kept, lost, code;
  integer           shift;

  always @(a, b) begin
    exact = fixed(a) + fixed(b);
    size  = exact < 0 ? -exact : exact;
    shift = 0;
    while (size >> shift >= 2048) shift = shift + 1;
    kept = size >> shift;
    lost = size - (kept << shift);
    // The leading one of `kept`, and any carry from rounding, add into the exponent field.
    code = (shift << 10) + kept + (2 * lost + kept[0] > 42'd1 << shift);

    if (a[14:0] > INFINITY || b[14:0] > INFINITY) sum = NAN;
    else if (a[14:0] == INFINITY) sum = b == (a ^ 16'h8000) ? NAN : a;
    else if (b[14:0] == INFINITY) sum = b;
    else if (exact == 0) sum = {a[15] & b[15], 15'd0};
    else sum = {exact[41], code >= INFINITY ? INFINITY : code[14:0]};
  end
endmodule
