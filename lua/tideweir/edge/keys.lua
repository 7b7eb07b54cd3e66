-- The Redis keys that an edge uses. The daemon's daemon/store owns them.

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
  ANSWER = "tw:answer:",
  NODES = "tw:nodes",
  CALLS = "tw:{llm}:quotas",
}
