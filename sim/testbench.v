// Self-checking test bench for $module. Run it in the folder that holds the .hex files:
//
//   iverilog -o bench $module.v ${module}_tb.v && vvp bench
//
// It streams the vectors, with random stalls and a reset among them, and compares every state and
// output with the model's. It ends by printing PASS, or with $$fatal.
$untried`timescale 1ns / 1ps

module ${module}_tb;
  localparam INPUTS = $inputs, OUTPUTS = $outputs, STATES = $states, NODES = $nodes;
  localparam LANES = $lanes, PATIENCE = $patience;
  localparam RESET_INPUTS = $reset_inputs, RESET_OUTPUTS = $reset_outputs, RESET_STATES = $reset_states;

  reg [$input_bits + $mark_bits - 1:0] inputs [0:INPUTS - 1];  // {tuser, tdata}
  reg [$output_bits:0] outputs [0:OUTPUTS - 1];  // {tlast, tdata}
  reg [16 * LANES - 1:0] states [0:STATES - 1];
  integer sent = 0, received = 0, checked = 0, quiet = 0, seed = 1;

  reg clk = 0, rst = 1, was_reset = 0, in_valid = 0, out_ready = 0;
  wire [$input_bits + $mark_bits - 1:0] offer = in_valid ? inputs[sent] : 0;
  wire [$output_bits:0] answer;
  wire [16 * LANES - 1:0] state;
  wire in_ready, out_valid, state_valid;

  $tested core (
      .clk(clk), .rst(rst),
      .s_axis_tvalid(in_valid), .s_axis_tready(in_ready),
      .s_axis_tdata(offer[$input_bits - 1:0]), .s_axis_tuser(offer[$input_bits +: $mark_bits]),
      .m_axis_tvalid(out_valid), .m_axis_tready(out_ready),
      .m_axis_tdata(answer[$output_bits - 1:0]), .m_axis_tlast(answer[$output_bits]),
      .state_valid(state_valid), .state_data(state)
  );

  initial begin
    $$readmemh("${module}_inputs.hex", inputs);
    $$readmemh("${module}_outputs.hex", outputs);
    $$readmemh("${module}_states.hex", states);
    if (^{inputs[INPUTS - 1], outputs[OUTPUTS - 1], states[STATES - 1]} === 1'bx)
      $$fatal(1, "FAIL: the vector files are missing or short");
    #22 rst = 0;
    wait (sent == RESET_INPUTS && received == RESET_OUTPUTS && checked == RESET_STATES && quiet > 64);
    @(negedge clk) rst = 1;
    @(negedge clk) {rst, was_reset} = 2'b01;
  end

  always #5 clk = !clk;

  always @(posedge clk) if (!rst) begin
    quiet <= quiet + 1;
    out_ready <= $$random(seed) % 4 != 0;
    if (^{in_ready, out_valid, state_valid} === 1'bx) $$fatal(1, "FAIL: a handshake is undefined");
    if (in_valid && in_ready) begin
      sent <= sent + 1;
      in_valid <= 0;
      quiet <= 0;
    end else if (sent < (was_reset ? INPUTS : RESET_INPUTS) && $$random(seed) % 4 != 0) in_valid <= 1;
    if (state_valid) begin
      if (checked >= STATES || state !== states[checked])
        $$fatal(1, "FAIL: step %0d, state %0d is %h, not %h",
               checked * LANES / NODES, checked * LANES % NODES, state, states[checked]);
      checked <= checked + 1;
      quiet <= 0;
    end
    if (out_valid && out_ready) begin
      if (received >= OUTPUTS || answer !== outputs[received])
        $$fatal(1, "FAIL: output word %0d is %h, not %h", received, answer, outputs[received]);
      received <= received + 1;
      quiet <= 0;
    end
    if (sent == INPUTS && received == OUTPUTS && checked == STATES && quiet > 64) begin
      $$display("PASS: %0d samples, %0d states, %0d output words",
               STATES * LANES / NODES, STATES * LANES, OUTPUTS);
      $$finish;
    end
    if (quiet > PATIENCE) $$fatal(1, "FAIL: the core stalled after %0d input words", sent);
  end
endmodule
