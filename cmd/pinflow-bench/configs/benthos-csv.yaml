metrics: {none: {}}
http: {enabled: false}
input:
  batched:
    child: {file: {paths: [in.csv], scanner: {csv: {}}}}
    policy: {count: 500, period: 10ms}
pipeline:
  threads: 4
  processors:
    - mutation: |
        let total = this.total.number()
        if $total <= 50 { root = deleted() } else {
          root.total = $total
          root.status = "accepted"
          root.region = this.country.uppercase()
        }
    - archive: {format: lines}
output:
  file: {path: out.jsonl, codec: lines}
