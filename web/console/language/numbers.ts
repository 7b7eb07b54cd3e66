import { language } from "../shell/preferences";
import { t } from ".";

const formats = new Map<string, Intl.NumberFormat>();

function format(value: number, options: Intl.NumberFormatOptions): string {
  const name = language.get() + JSON.stringify(options);
  const known = formats.get(name) ?? new Intl.NumberFormat(language.get(), options);
  formats.set(name, known);
  return known.format(value);
}

export const count = (value: number) => format(value, { maximumFractionDigits: 0 });

/** To three digits, as in 0.25, 12.5 or 1.25M. */
export const brief = (value: number) => format(value, { notation: "compact", maximumSignificantDigits: 3 });

export const decimal = (value: number) => format(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const percent = (share: number) => format(share, { style: "percent", maximumFractionDigits: 1 });

export function money(amount: number, currency: string): string {
  // One call often costs less than a cent.
  const digits = amount > 0 && amount < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return format(amount, { style: "currency", currency, ...digits });
}

/** Always by the second, so that rates compare at a glance. */
export function rate(perSecond: number): string {
  const text = perSecond < 1 ? format(perSecond, { maximumSignificantDigits: 2 }) : brief(perSecond);
  return t("{count}/s", { count: text });
}

/** As a policy would write it: 10/min rather than 0.17/s. */
export function limitRate(perSecond: number): string {
  if (perSecond === 0 || perSecond >= 1) return rate(perSecond);
  if (perSecond >= 1 / 60) return t("{count}/min", { count: brief(perSecond * 60) });
  return t("{count}/h", { count: brief(perSecond * 3600) });
}

export const seconds = (value: number) => format(value, { style: "unit", unit: "second", maximumSignificantDigits: 3 });

export const sum = <T>(items: readonly T[], of: (item: T) => number) =>
  items.reduce((total, item) => total + of(item), 0);
