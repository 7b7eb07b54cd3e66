// Every time is shown and typed in the policy's zone, wherever the browser is.

import { language } from "../shell/preferences";
import { stored } from "../shell/stored";

export const zone = stored("UTC");

export const hour = 3_600_000;
export const day = 24 * hour;

type Moment = string | number;

let skew = 0;

/** The daemon's time. A browser's own clock may be wrong. */
export const now = () => Date.now() + skew;

export function setClock(daemon: string) {
  skew = Date.parse(daemon) - Date.now();
}

const formats = new Map<string, Intl.DateTimeFormat>();

function formatter(options: Intl.DateTimeFormatOptions, locale: string = language.get()) {
  const all: Intl.DateTimeFormatOptions = { timeZone: zone.get(), hourCycle: "h23", ...options };
  const name = locale + JSON.stringify(all);
  const known = formats.get(name) ?? new Intl.DateTimeFormat(locale, all);
  formats.set(name, known);
  return known;
}

/** As 2027-03-10T18:00:00. */
export function wallClock(at: Moment): string {
  const two = "2-digit";
  const fields = { year: "numeric", month: two, day: two, hour: two, minute: two, second: two } as const;
  const parts = formatter(fields, "en").formatToParts(new Date(at));
  const part = Object.fromEntries(parts.map(({ type, value }) => [type, value]));
  return `${part.year}-${part.month}-${part.day}T${part.hour}:${part.minute}:${part.second}`;
}

export const dateOf = (at: Moment) => wallClock(at).slice(0, 10);
export const minuteOf = (at: Moment) => wallClock(at).slice(11, 16);
export const secondOf = (at: Moment) => wallClock(at).slice(11);
export const dateAndTime = (at: Moment) => wallClock(at).replace("T", " ");
export const dateAndMinute = (at: Moment) => dateAndTime(at).slice(0, 16);

/** Turns a wall-clock time into RFC 3339. */
export function instant(wall: string): string {
  const asUTC = Date.parse(`${wall}Z`);
  const offsetAt = (at: number) => Date.parse(`${wallClock(at)}Z`) - at;
  // Twice, because the first guess may lie across a change to summer time.
  return new Date(asUTC - offsetAt(asUTC - offsetAt(asUTC))).toISOString();
}

export const startOf = (date: string) => instant(`${date}T00:00`);

export const addDays = (date: string, days: number) =>
  new Date(Date.parse(date) + days * day).toISOString().slice(0, 10);

export function addMonths(month: string, months: number): string {
  const first = new Date(`${month}-01`);
  first.setUTCMonth(first.getUTCMonth() + months);
  return first.toISOString().slice(0, 7);
}

/** Names a calendar date, which belongs to no zone. */
export const nameDate = (date: string, parts: Intl.DateTimeFormatOptions) =>
  formatter({ ...parts, timeZone: "UTC" }).format(new Date(date));

export function fromNow(at: Moment): string {
  const distance = new Date(at).getTime() - now();
  const units = [
    ["day", day],
    ["hour", hour],
    ["minute", 60_000],
  ] as const;
  const [unit, length] = units.find(([, length]) => Math.abs(distance) >= 1.5 * length) ?? ["second", 1000];
  const steps = Math.round(distance / length);
  return new Intl.RelativeTimeFormat(language.get(), { numeric: steps === 0 ? "auto" : "always" }).format(steps, unit);
}
