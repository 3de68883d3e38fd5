format_version: 1
claims:
  - interface: Sqrt
    dtypes: [bfloat16]
    variant: hw
    page: Next chip, draft 3
    ulp: 0
