schema_version: 1
min_pass_rate: 0.9
min_coverage: 0.8
max_inconclusive: 1
