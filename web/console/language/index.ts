import { language } from "../shell/preferences";
import { chinese } from "./chinese";
import { words } from "./words";

/** A phrase is its own English. One that has no Chinese is not a Phrase, and does not compile. */
export type Phrase = keyof typeof chinese;

type Blanks<Text> = Text extends `${string}{${infer Name}}${infer Rest}` ? Name | Blanks<Rest> : never;

type Filling<Text> = [Blanks<Text>] extends [never] ? [] : [Record<Blanks<Text>, string | number>];

export function t<Text extends Phrase>(phrase: Text, ...[filling]: Filling<Text>): string {
  const text: string = language.get() === "zh-CN" ? chinese[phrase] : phrase;
  return text.replace(/\{(\w+)\}/g, (_, name: Blanks<Text>) => String(filling?.[name]));
}

/** Translates a value of the API, such as an action or a role. One that is unknown is shown as it came. */
export function word(value: string): string {
  const known = Object.hasOwn(words, value) ? words[value] : undefined;
  return known?.[language.get() === "zh-CN" ? 1 : 0] ?? value;
}
