// One value has one colour, in tags and in charts.
const valuesByHue = {
  teal: ["allow", "normal", "working", "current", "healthy", "resolved", "low", "GET"],
  blue: ["observe", "enforce", "learned", "crawler", "admin", "POST"],
  cyan: ["delay"],
  lime: ["solved"],
  yellow: ["challenge", "alert", "behind", "medium", "near_limit", "budget_80", "PATCH"],
  orange: ["throttle", "pending", "key_anomaly", "key_spike", "tool_call_loop", "curbed", "outdated", "off", "PUT"],
  pink: ["captcha"],
  grape: ["shadow"],
  violet: ["degrade", "shed"],
  red: ["ban", "defence", "open", "failing", "silent", "high", "botnet", "budget_100", "DELETE"],
};

export const hueOf = (value: string) =>
  Object.entries(valuesByHue).find(([, values]) => values.includes(value))?.[0] ?? "gray";
