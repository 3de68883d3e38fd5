# The files in spec/tables, each with the number of the vendor's table that it comes from.
files: {arithmetic.yaml: 1, narrow-types.yaml: 2, casts.yaml: 2}

# The blocks of a report's matrix, in order. A claim goes in the last one that fits its table and interface.
# Table 0 stands for a user's spec file. A grid has few enough columns, and is full enough, to be ruled.
blocks:
  - {key: first, table: 1, title: "Table 1: arithmetic and reductions", is_grid: true}
  - {key: integers, table: 2, title: "Table 2: 8-bit integers", is_grid: true}
  - {key: duplicate, table: 2, interface: Duplicate, title: "Table 2: Duplicate"}
  - {key: cast, table: 2, interface: Cast, title: "Table 2: Cast, from each source to each destination", corner: Source}
  - {key: added, table: 0, title: Added by the spec file}

# English for the Chinese in the tables' cells, which reports show beside the original. Model-translated.
translations:
  符号位取反: inverts the sign bit
  指令串行，: "instructions in series, "
  输入half，输出float：: "half in, float out:"
  输入float，输出float：: "float in, float out:"
  结果等效于：乘累加采用高精度计算: "the result is equivalent to: multiply-accumulate at high precision"
  同比Fma: the same as Fma
  采用二叉树结构的成对累加策略: adds in pairs, as a binary tree
  （软仿）: " (software emulation)"
  "，": ", "
  、: ", "

# The words of a claim's variant, which reports explain where they appear.
variant_words:
  hw: the hardware instruction
  sw: the vendor's software routine
  0ulp: correctly rounded
  1ulp: at most one step from the correctly rounded result
  ftz: subnormals are flushed to zero
  rint: rounds to nearest, ties to even
  round: rounds to nearest, ties away from zero
  floor: rounds down
  ceil: rounds up
  trunc: rounds towards zero
  odd: rounds towards zero, then sets the last bit if anything was lost
  hybrid: as round near 1, and elsewhere by a threshold taken from the input's low bits
  sat: saturates at the largest value, and NaN becomes zero
  nosat: overflows to infinity, or wraps
  keepnan: NaN stays NaN
  masked: only some lanes are active
