mode: enforce
timezone: Asia/Shanghai
allow: [192.0.2.0/24]
proxies: [198.51.100.0/24]
periods:
  - {name: peak, from: "10:00", to: "16:00", factor: 1.5}
routes:
  - name: login
    prefix: /login
    methods: [POST]
    sensitive: true
    limit: {rate: 10/m, burst: 5}
  - name: export
    prefix: /export
    limit: {rate: 5/s, burst: 10, fixed: true}
  - {name: pay-callback, prefix: /pay/notify, exempt: true}
  - {name: app, prefix: /m/, challenge: false}
  - {name: parse, prefix: /api/parse, guards: [agent]}
  - {name: chat, prefix: /v1/, guards: [llm]}
plans:
  - name: free
    requests: {second: 10}
    tokens: {minute: 20000, day: 500000}
    budget: {month: 5.00}
    concurrency: 2
    output_weight: 2.5
models:
  - {name: "gpt-4.1*", price: {input: 2.00, cached_input: 0.50, output: 8.00}}
