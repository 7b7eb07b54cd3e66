-- The Redis keys that an edge uses. The daemon's daemon/store owns them, and its acl package lets edges at them.

return {
  META = "tw:{ctl}:meta",
  SNAPSHOT = "tw:{ctl}:snapshot",
  VERDICT_SET = "tw:{ctl}:verdict-set",
  VERDICT_LOG = "tw:{ctl}:verdict-log",
  RUNG_LOG = "tw:{ctl}:rung-log",
  CAPTCHAS = "tw:{ctl}:captchas",
  BUCKETS = "tw:{rate}:buckets",
  EVENTS = "tw:events",
  ACTIVITY = "tw:activity",
  ANSWER = "tw:answer:{answer}",
  NODES = "tw:nodes",
  -- These never exist. They pick the Cluster slot of a script.
  CALLS = "tw:{llm}:absent",
  RATES = "tw:{rate}:absent",
}
