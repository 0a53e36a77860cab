// The iCE40's large RAM, for netlists. Yosys's own model takes many minutes to read in.
// Where the real one's output is undefined, this one's is wrong.
module SB_SPRAM256KA (
    input [13:0] ADDRESS,
    input [15:0] DATAIN,
    input [3:0] MASKWREN,
    input WREN, CHIPSELECT, CLOCK, STANDBY, SLEEP, POWEROFF,
    output reg [15:0] DATAOUT
);
  reg [15:0] words[0:16383];
  wire [15:0] mask = {{4{MASKWREN[3]}}, {4{MASKWREN[2]}}, {4{MASKWREN[1]}}, {4{MASKWREN[0]}}};
  // Words are stored inverted, so that one that was never written does not pass for 0.
  wire [15:0] word = ~words[ADDRESS];
  always @(posedge CLOCK)
    if (CHIPSELECT && POWEROFF && !STANDBY && !SLEEP) begin
      if (WREN) words[ADDRESS] <= ~(DATAIN & mask | word & ~mask);
      DATAOUT <= WREN ? ~DATAIN : word;
    end
endmodule
