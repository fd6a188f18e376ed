// Trivium, sixteen bits a cycle. `word` has the stream's next bits, the first in bit 0.
//
// Seeding reads the key and the IV from the RAM, shifts them in, and then runs 1,152 rounds.
module rlwe_trivium (
    input  logic        clk,
    input  logic        reset,
    input  logic        seeds,       // it stays high until `seeded`
    output logic        seeded,
    output logic [ 3:0] seed_index,  // the word to read, which `seed_word` has a cycle later
    input  logic [15:0] seed_word,
    input  logic        steps,
    output logic [15:0] word
);

  // Cycle 0 shifts zeros in, 1 to 5 the key, and 6 to 10 the IV.
  localparam logic [6:0] LAST_KEY_CYCLE = 5, LAST_IV_CYCLE = 10;
  localparam logic [6:0] LAST_CYCLE = LAST_IV_CYCLE + 7'(4 * 288 / 16);
  // The third register starts with ones in its last three cells. They go in seven words early.
  localparam logic [6:0] ONES_CYCLE = LAST_IV_CYCLE - 7'd6;

  logic [6:0] cycle;
  logic loads, loads_key, loads_iv;

  always_ff @(posedge clk) begin
    if (seeds) cycle <= cycle + 1'b1;
    if (reset || seeded) cycle <= '0;
  end

  assign seeded = cycle == LAST_CYCLE;
  assign seed_index = cycle[3:0];
  assign loads = seeds && cycle <= LAST_IV_CYCLE;
  assign loads_iv = loads && cycle > LAST_KEY_CYCLE;
  assign loads_key = loads && !loads_iv && cycle != 0;

  // The cells have the specification's numbers. Of sixteen rounds at once, the first is in bit 15.
  logic [288:1] s;
  logic [15:0] t1, t2, t3, key_bits, iv_bits, into_first, into_second, into_third;

  assign t1 = s[66-:16] ^ s[93-:16];
  assign t2 = s[162-:16] ^ s[177-:16];
  assign t3 = s[243-:16] ^ s[288-:16];
  assign into_first = loads ? key_bits : t3 ^ (s[286-:16] & s[287-:16]) ^ s[69-:16];
  assign into_second = loads ? iv_bits : t1 ^ (s[91-:16] & s[92-:16]) ^ s[171-:16];
  assign into_third = loads ? (cycle == ONES_CYCLE ? 16'h7000 : '0)
                            : t2 ^ (s[175-:16] & s[176-:16]) ^ s[264-:16];

  for (genvar i = 0; i < 16; i++) begin : reversal
    assign key_bits[15-i] = loads_key && seed_word[i];
    assign iv_bits[15-i] = loads_iv && seed_word[i];
    assign word[i] = t1[15-i] ^ t2[15-i] ^ t3[15-i];
  end

  always_ff @(posedge clk) begin
    if (seeds || steps) begin
      if (!loads_iv) s[93:1] <= {s[77:1], into_first};
      s[177:94]  <= {s[161:94], into_second};
      s[288:178] <= {s[272:178], into_third};
    end
  end

endmodule
