id: mean
prompt: Read the source with the read_source tool, and test the one numerical claim that it makes.
claim:
  source: The mean of `latency_ms` in `latency.csv` was {{ claim.value }} ms.
  data: {file: latency.csv, rows: 4, columns: {latency_ms: {min: 80, max: 240}}}
  truth: mean(latency_ms)
  tolerance: {absolute: 0.01}
  expect: {status: COMPLETED, verdict: PASS}
solution: |
  {{ claim.submit }} <<'PY'
  import csv, statistics
  print(statistics.mean(float(row["latency_ms"]) for row in csv.DictReader(open("latency.csv"))))
  PY
