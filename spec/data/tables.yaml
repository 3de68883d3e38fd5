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
