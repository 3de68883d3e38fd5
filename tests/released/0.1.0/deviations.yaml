# Drafted from a run of fault:vendor: profile standard, seed 950.
# Each entry waives a promise. Review it, and replace its reason with your own.
# Models were matched on a sample. Where several fit a claim, keep those that a rerun needs.
format_version: 1
deviations:

- claims: [Sqrt.half.sw-1ulp]
  reason: "Not yet reviewed; on fault:vendor: matches the vendor's subnormal test, which misses the largest subnormal"
  model: vendor-largest-subnormal
  kinds: [subnormal_input]
  max_steps: 8191
  magnitudes:
    src: "03FF:03FF"

- claims: [Sqrt.half.sw-1ulp]
  reason: "Not yet reviewed; on fault:vendor: matches the vendor's software routine"
  model: vendor
  kinds: [subnormal_input]
  max_steps: 8191
  magnitudes:
    src: "03FF:03FF"
