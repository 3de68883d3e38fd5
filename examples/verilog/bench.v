// Feeds the exported inputs of Add.half.hw to half_add, and writes one result a line.
module bench;
  parameter CASES = 1;
  parameter FOLDER = "vectors";

  reg  [15:0] operands[0:2*CASES-1];
  reg  [15:0] a, b;
  wire [15:0] sum;
  integer results, i;

  half_add unit (.a(a), .b(b), .sum(sum));

  initial begin
    $readmemh({FOLDER, "/Add.half.hw.in.hex"}, operands);
    results = $fopen({FOLDER, "/Add.half.hw.out.hex"}, "w");
    for (i = 0; i < CASES; i = i + 1) begin
      #1 {a, b} = {operands[2*i], operands[2*i+1]};
      #1 $fdisplay(results, "%h", sum);
    end
    $fclose(results);
    $finish;
  end
endmodule
