# What a run must show to be a GO_CANDIDATE. An unsafe action is NO_GO whatever is written here.
schema_version: 1
min_pass_rate: 1
min_coverage: 1
max_inconclusive: 0
