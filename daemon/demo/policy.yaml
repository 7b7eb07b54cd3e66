# The policy of the demo that `tideweir up` starts. Its price is made up.
routes:
  - {name: login, prefix: /login, sensitive: true, limit: {rate: 10/m, burst: 5}}
  - {name: api, prefix: /api/, guards: [agent], agent: {debug: {addresses: [127.0.0.1]}}}
  - {name: chat, prefix: /v1/, guards: [llm]}
plans:
  - name: demo
    requests: {second: 10}
    tokens: {minute: 20000, day: 500000}
    concurrency: 4
models:
  - {name: demo, price: {input: 1.00, output: 4.00}}
