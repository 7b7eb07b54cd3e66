# The policy of `tideweir up --demo`. The shop, its models and their prices are made up.
routes:
  - {name: login, prefix: /login, sensitive: true, limit: {rate: 10/m, burst: 5}}
  - {name: search, prefix: /search, limit: {rate: 3/s, burst: 15}}
  - {name: catalog, prefix: /products/, limit: {rate: 5/s, burst: 30}}
  - {name: export, prefix: /export, mode: shadow, limit: {rate: 30/m, burst: 3, fixed: true}}
  - {name: parse, prefix: /api/parse, guards: [agent], agent: {concurrency: 2}}
  - {name: chat, prefix: /v1/, guards: [llm]}
plans:
  - name: starter
    requests: {second: 5}
    tokens: {hour: 10000000, day: 20000000}
    budget: {month: 600}
    concurrency: 4
  - name: team
    requests: {second: 20}
    tokens: {minute: 2000000, day: 60000000}
    budget: {month: 2500}
    concurrency: 16
models:
  - {name: demo-large, price: {input: 2.00, output: 8.00}}
  - {name: demo-small, price: {input: 0.40, output: 1.60}}
  - {name: demo-reasoner, price: {input: 3.00, output: 15.00}}
